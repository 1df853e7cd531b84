// The panel that saves. The server works out the size and the command, as `cldiff upscale` would.
const INCHES = { mm: 1 / 25.4, cm: 1 / 2.54, in: 1 };

class Saving {
  fields = $("#saving").elements;
  #turn = 0;

  // `current` gives the open picture with the scale and texture that are shown, or null.
  constructor(stage, current) {
    const { fields } = this;
    this.current = current;
    this.region = new Region(stage, (box) => {
      $("#region").hidden = !box;
      fields.what.value = box ? "region" : "whole";
      if (box) for (const edge of ["left", "top", "width", "height"]) fields[edge].value = box[edge];
      this.refresh();
    });
    $("#this-view").onclick = () => this.region.set(stage.view);
    $("#region").onchange = () => {
      const [left, top, width, height] = ["left", "top", "width", "height"].map((edge) => +fields[edge].value);
      this.region.set(new Box(left, top, left + width, top + height));
    };
    $("#saving").oninput = ({ target }) => {
      if (target.name === "what") {
        const { left, top, right, bottom, width, height } = stage.view;
        const middle = new Box(left + width / 5, top + height / 5, right - width / 5, bottom - height / 5);
        this.region.set(target.value === "region" ? middle : null);
      }
      if (["by", "unit"].includes(target.name)) this.#suggest(stage.whole);
      this.refresh();
    };
    $("#save").onclick = () => this.#follow(ask(`${current().path}/save`, this.#query(), { method: "POST" }), true);
    $("#cancel").onclick = async () => {
      $("#cancel").disabled = true;
      await ask("save", {}, { method: "DELETE" }).catch(() => {}); // The next look at the progress tells what happened.
    };
    $("#copy").onclick = () => navigator.clipboard.writeText($("code").textContent).then(() => say($("#copy"), "copied"));
    this.#follow(ask("save"));
  }

  // Plans again, once the typing or dragging has paused.
  refresh() {
    const turn = ++this.#turn, { by, unit } = this.fields;
    $("#length").hidden = by.value === "scale";
    $("#dpi").hidden = by.value === "scale" || unit.value === "px";
    $("#save").disabled = true;
    setTimeout(() => turn === this.#turn && this.#plan(turn), 150);
  }

  async #plan(turn) {
    const picture = this.current();
    const plan = picture && (await ask(`${picture.path}/save`, this.#query()).catch((error) => error));
    if (turn !== this.#turn) return;
    const refused = plan instanceof Error;
    $("#planned").hidden = !plan;
    $("#planned").classList.toggle("refused", refused);
    $("#save").disabled = $("#command").hidden = !plan || refused;
    if (refused) return explain($("#planned"), plan);
    if (!plan) return;
    say($("#planned"), "planned", { ...plan, command: "", texture: picture.texture });
    say($("#copy"), "copy");
    $("code").textContent = plan.command;
    $("#command-note").hidden = !picture.dropped && picture.pages === 1;
    say($("#command-note"), picture.pages > 1 ? "command_pages" : "command_dropped");
  }

  #query() {
    const { by, amount, unit, dpi, format, uncertainty, compare } = this.fields, { scale, texture } = this.current();
    const size = by.value === "scale" ? { scale } : { [by.value]: amount.value + unit.value };
    if (!$("#dpi").hidden) size.dpi = dpi.value;
    if (this.region.box) size.region = this.region.box;
    return { ...size, texture, format: format.value, uncertainty: uncertainty.checked, compare: compare.checked };
  }

  // The length that the scale above would give.
  #suggest(whole) {
    const { by, amount, unit, dpi } = this.fields, pixels = (this.region.box ?? whole)[by.value] * this.current().scale;
    amount.value = unit.value === "px" ? Math.round(pixels) : +(pixels / dpi.value / INCHES[unit.value]).toFixed(1);
  }

  // A save goes on when the page is reloaded, so this is also called at the start.
  async #follow(first, watched = false) {
    const line = $("#outcome p"), list = $("#outcome ul"), item = () => list.appendChild(document.createElement("li"));
    list.replaceChildren();
    line.classList.remove("refused");
    try {
      let status = await first;
      $("#cancel").disabled = false;
      for (; status.state === "running"; status = await ask("save")) {
        watched = true;
        this.#progress(status);
        await new Promise((resolve) => setTimeout(resolve, 400));
      }
      $("#outcome").hidden = status.state === "idle";
      if (status.state === "failed") throw new Error(status.reason);
      if (status.state !== "idle") say(line, status.state);
      for (const [number, name] of (status.files ?? []).entries()) {
        const link = Object.assign(document.createElement("a"), { href: `save/${number}`, download: name, textContent: name });
        item().append(link);
        if (watched) link.click();
      }
      for (const remark of status.remarks ?? []) explain(item(), new Error(remark));
    } catch (error) {
      $("#outcome").hidden = false;
      line.classList.add("refused");
      explain(line, error);
    }
    $("#progress").hidden = true;
    $("#save").hidden = false;
  }

  #progress({ share, seconds }) {
    const percent = Math.floor(100 * share), left = (seconds * (1 - share)) / share;
    $("#progress").hidden = $("#outcome").hidden = false;
    $("#save").hidden = true;
    $("progress").value = share;
    if (!share || seconds < 3) say($("#outcome p"), "saving", { percent });
    else if (left < 90) say($("#outcome p"), "saving_seconds", { percent, left: 5 * Math.ceil(left / 5) });
    else say($("#outcome p"), "saving_minutes", { percent, left: Math.round(left / 60) });
  }
}
