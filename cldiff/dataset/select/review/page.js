const GROUPS_AT_ONCE = 200;
const SEARCHED = ["key", "title", "artist", "date", "work", "reason", "rights", "credit", "facts"];
const $ = selector => document.querySelector(selector);
const images = works.flatMap(work => work.groups.flat());
const choices = new Choices(applied, images);
const FILTERS = {
  all: () => true,
  ...Object.fromEntries(["kept", "merged", "dropped", "skipped"].map(verdict => [verdict, image => image.verdict === verdict])),
  albums: (image, work) => work.groups.length > 1,
  chosen: image => choices.of(image),
};
const cards = new Map();
let shown = "all", waiting = [], served = false, downloaded = "", fault = "";

// Museum text is only ever appended as text nodes.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

const code = text => make("code", {}, text);
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const unapplied = image => choices.of(image) !== choices.of(image, choices.applied);

function menu(image) {
  const texts = { "": "Follow the rules", include: "Always include", exclude: "Exclude, with its copies" };
  const onchange = ({ target }) => {
    choices.choose(image, target.value);
    changed();
  };
  const options = Object.entries(texts).map(([value, text]) => new Option(text, value));
  return make("select", { ariaLabel: `Choice for ${image.key}`, onchange }, ...options);
}

function card(image) {
  const title = image.title || image.key;
  const line = (tag, ...parts) => parts.some(Boolean) && make(tag, {}, parts.filter(Boolean).join(" · "));
  const article = make("article", {},
    image.thumbnail && make("img", { src: image.thumbnail, alt: title, loading: "lazy" }),
    make("p", {},
      make("span", { className: "verdict", style: `--colour: var(--${image.verdict})` }, image.verdict), " ",
      image.verdict === "kept" && make("b", {}, `${image.split} `), image.reason),
    make("h2", {}, /^https?:\/\//i.test(image.page_url) ? make("a", { href: image.page_url, rel: "noreferrer" }, title) : title),
    line("p", image.artist, image.date), line("small", image.facts), line("small", image.title && image.key),
    line("small", image.work && image.work.replace(":", "/") !== image.key && `Work: ${image.work}`), line("small", image.rights, image.credit),
    image.pin && menu(image));
  if (image.pin) cards.set(image, article);
  return article;
}

function frame({ work, groups }) {
  const name = work.groups[0][0].work;
  const heading = work.groups.length > 1 &&
    make("p", {}, make("b", {}, name), `: one work of ${work.groups.length} pictures, ${work.tie}`);
  return make("section", {}, heading, make("div", {}, ...groups.flat().map(card)));
}

function nextStep() {
  const left = images.filter(unapplied).length;
  if (choices.sending) return ["Saving…"];
  if (choices.unsaved && downloaded) {
    return ["Next, in the workspace, run ", code(`cldiff review ~/Downloads/${downloaded}`), " and then ", code("dvc repro"), "."];
  }
  if (choices.unsaved) return [`Not saved yet. ${fault}`];
  if (left) return [`Saved in params.yaml. Next, run `, code("dvc repro"), ` to apply ${count(left, "change")}.`];
  return served ? ["Each choice is saved as you make it."] : ["Run ", code("cldiff review"), " to have each choice saved as you make it."];
}

function showChoices() {
  const [included, excluded] = LISTS.map(list => images.filter(image => choices.of(image) === list).length);
  const total = included + excluded;
  $("[role=status]").replaceChildren(
    make("b", {}, total ? `${count(total, "choice")}: ${included} included, ${excluded} excluded. ` : "No choices. "), ...nextStep());
  $("#status").classList.toggle("waiting", choices.unsaved || images.some(unapplied));
  $("#save").hidden = !choices.unsaved || choices.sending;
  $("button[value=chosen]").textContent = `chosen ${total}`;
  for (const [image, article] of cards) {
    article.querySelector("select").value = choices.of(image);
    article.classList.toggle("waiting", unapplied(image));
  }
  $("#stale").replaceChildren(...choices.stale().map(([list, entry]) => make("li", {},
    `dedupe.${list}: `, code(entry), " names no image, so it has no effect. ",
    make("button", { onclick: () => { choices.remove(list, entry); changed(); } }, "Remove"))));
}

async function send() {
  if (choices.sending) return;
  try {
    const sent = choices.send();
    showChoices();
    await sent;
    [served, fault] = [true, ""];
  } catch (error) {
    fault = error instanceof TypeError ? "cldiff review has stopped." : error.message;
  }
  showChoices();
}

async function changed() {
  downloaded = "";
  if (location.protocol === "http:") await send();
  else showChoices();
}

async function save() {
  await changed();
  if (!choices.unsaved) return;
  downloaded = `cldiff-choices-${Date.now()}.json`; // A browser would rename a second file of one name.
  make("a", { href: `data:application/json,${encodeURIComponent(choices.file())}`, download: downloaded }).click();
  showChoices();
}

function showMore() {
  for (let room = GROUPS_AT_ONCE; room > 0 && waiting.length; room -= waiting.shift().groups.length) $("main").append(frame(waiting[0]));
  Object.assign($("#more"), { hidden: !waiting.length, textContent: `Show more (${waiting.length} left)` });
  showChoices();
}

function filter() {
  const words = $("nav input").value.toLowerCase(), side = $("nav select").value;
  const matches = (image, work) => FILTERS[shown](image, work) && (!side || image.split === side) &&
    SEARCHED.some(name => image[name]?.toLowerCase().includes(words));
  waiting = works
    .map(work => ({ work, groups: work.groups.filter(group => group.some(image => matches(image, work))) }))
    .filter(({ groups }) => groups.length);
  for (const button of $("nav").querySelectorAll("button")) button.ariaPressed = button.value === shown;
  cards.clear();
  $("main").replaceChildren(waiting.length ? "" : "Nothing matches.");
  showMore();
}

$("nav").prepend(...Object.entries(FILTERS).map(([value, passes]) => {
  const number = works.reduce((sum, work) => sum + work.groups.flat().filter(image => passes(image, work)).length, 0);
  return make("button", { value, onclick: () => { shown = value; filter(); } }, `${value === "albums" ? "in albums" : value} ${number}`);
}));
$("#notices").append(...notices.map(notice => make("li", {}, notice)));
$("nav input").oninput = $("nav select").onchange = filter;
$("#more").onclick = showMore;
$("#save").onclick = save;
filter();
changed();
