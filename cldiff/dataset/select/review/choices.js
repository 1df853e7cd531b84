// The include and exclude lists in three states: applied by the last run, saved in params.yaml, and as chosen here.
// Only the changes are kept and sent, so that saving never undoes an edit made elsewhere.
const LISTS = ["include", "exclude"];

class Choices {
  constructor(applied, images) {
    this.images = Map.groupBy(images.flatMap(image => image.names.map(name => ({ name, image }))), pair => pair.name);
    this.applied = Choices.sets(applied);
    this.store = `cldiff-review:${location.pathname}`;
    // For each list, entries to add (true) and to remove (false).
    this.changes = JSON.parse(localStorage.getItem(this.store)) ?? { include: {}, exclude: {} };
    this.setSaved(applied);
  }

  static sets(lists) {
    return Object.fromEntries(LISTS.map(list => [list, new Set(lists[list])]));
  }

  setSaved(lists) {
    this.saved = Choices.sets(lists);
    this.update();
  }

  update() {
    this.chosen = Choices.sets(this.saved);
    for (const list of LISTS) {
      for (const [entry, listed] of Object.entries(this.changes[list])) {
        if (this.saved[list].has(entry) === listed && !this.sending) delete this.changes[list][entry];
        this.chosen[list][listed ? "add" : "delete"](entry);
      }
    }
    localStorage.setItem(this.store, JSON.stringify(this.changes));
  }

  get unsaved() {
    return LISTS.some(list => Object.keys(this.changes[list]).length);
  }

  named(entry) {
    return (this.images.get(entry) ?? []).map(pair => pair.image);
  }

  // "include", "exclude" or "". Including wins.
  of(image, lists = this.chosen) {
    return (image.pin && LISTS.find(list => image.names.some(name => lists[list].has(name)))) || "";
  }

  stale() {
    return LISTS.flatMap(list => [...this.chosen[list]].filter(entry => !this.images.has(entry)).map(entry => [list, entry]));
  }

  remove(list, entry) {
    this.changes[list][entry] = false;
    this.update();
  }

  choose(image, choice) {
    for (const list of LISTS.filter(list => list !== choice)) {
      for (const entry of image.names.filter(name => this.chosen[list].has(name))) {
        const others = this.named(entry).filter(other => other !== image && other.pin);
        if (choice === "include" && others.length) continue;
        // The other images of a listed work keep their choice, each by an entry of its own.
        this.changes[list][entry] = false;
        for (const other of others) this.changes[list][other.pin] = true;
      }
    }
    this.update();
    if (this.of(image) !== choice) this.changes[choice][image.pin] = true;
    this.update();
  }

  file() {
    return JSON.stringify({ format: 1, ...this.changes });
  }

  // Sends the changes to `cldiff review`, which answers with the saved lists.
  async send() {
    let body, reply;
    this.sending = true;
    try {
      do {
        reply = await fetch("choices", { method: "POST", body: body = this.file() });
        if (!reply.ok) throw new Error(reply.status === 409 ? await reply.text() : "");
        reply = await reply.json();
      } while (body !== this.file());
    } finally {
      this.sending = false;
    }
    this.setSaved(reply);
  }
}
