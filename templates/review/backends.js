/* Where the work goes and the images come from. `save` resolves only once the entries are stored. */

class ServerBackend {
  savedMessage = "Saved";

  async load() {
    return (await request("/journal")).json();
  }

  async save(entries) {
    // The request outlives the page, so a note is kept if the reader closes it at once.
    await request("/journal", entries, { keepalive: true });
  }

  async conflicts() {
    return (await request("/conflicts")).json();
  }

  picture(item) {
    return servedPicture(item.key);
  }

  async report(item) {
    return (await request(`/cases/${item.key}/report`)).json();
  }
}

class PackBackend {
  savedMessage = "Kept in this browser";
  #setup;
  #reader;
  #storageKey;
  #journal = new Journal();
  #onlyInMemory = false;
  #lastDownload = 0;

  constructor(setup, reader) {
    this.#setup = setup;
    this.#reader = reader;
    this.#storageKey = `curate-review:${setup.pack.name}:${reader.toLowerCase()}`;
    addEventListener("beforeunload", (event) => this.#onlyInMemory && event.preventDefault());
  }

  async load() {
    return this.#journal.merge(this.#setup.pack.journal).merge(this.#stored()).inOrderGiven();
  }

  async save(entries) {
    // Reading first keeps what another tab has added meanwhile.
    this.#journal.merge(this.#stored()).merge(entries);
    if (kept.write(this.#storageKey, this.#journal)) return;
    this.#onlyInMemory = true;
    this.savedMessage = "Not kept by this browser";
    showProblem("This browser cannot keep your work. Press Save verdicts before you close the page.");
  }

  async conflicts() {
    return this.#setup.pack.conflicts;
  }

  async picture(item) {
    return { url: item.image, original: item.original };
  }

  async report(item) {
    return item.report;
  }

  download() {
    const { format, dataset, pack, simulated } = this.#setup;
    const journal = this.#journal.merge(this.#stored()).inOrderGiven();
    const saved = { kind: "curate-verdicts", format, dataset, pack: pack.name, reader: this.#reader, simulated, journal };
    // Given a name twice, a browser keeps the first file under it and renames the second.
    this.#lastDownload = Math.max(Date.now(), this.#lastDownload + 1000);
    const local = new Date(this.#lastDownload - new Date().getTimezoneOffset() * 60_000);
    const time = local.toISOString().slice(0, 19).replace("T", "-").replaceAll(":", "");
    const name = `${simulated ? "simulated-" : ""}verdicts-${this.#reader.replace(/[^\p{L}\p{N}]+/gu, "-")}-${time}.json`;
    this.#onlyInMemory = false;
    return saveFile(name, new Blob([JSON.stringify(saved, null, 1)], { type: "application/json" }));
  }

  async entriesIn(file) {
    const saved = await new Response(file).json().catch(() => null);
    if (saved?.pack !== this.#setup.pack.name) throw new Error(`${file.name} was not saved from this pack.`);
    if (saved.reader.toLowerCase() !== this.#reader.toLowerCase()) {
      throw new Error(`${file.name} holds another reader's verdicts, those of ${saved.reader}.`);
    }
    return saved.journal;
  }

  #stored() {
    return kept.read(this.#storageKey) ?? {};
  }
}

/** Decoded images near the current case, so that the next one appears at once. */
class PictureCache {
  #backend;
  #pictures = new Map();

  constructor(backend) {
    this.#backend = backend;
  }

  get(item) {
    if (!this.#pictures.has(item)) {
      const picture = this.#backend.picture(item).then(decoded);
      picture.catch(() => this.#pictures.delete(item));
      this.#pictures.set(item, picture);
    }
    return this.#pictures.get(item);
  }

  keepOnly(items) {
    for (const item of this.#pictures.keys()) {
      if (!items.includes(item)) this.#pictures.delete(item);
    }
    items.forEach((item) => this.get(item));
  }
}
