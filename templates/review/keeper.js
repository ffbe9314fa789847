const say = (words) => (byId("status").textContent = words);

/** Holds the journal as it is stored, though other tabs add to it and replies get lost. */
class Keeper {
  journal = new Journal();
  /** Whether the last attempt to save went wrong. */
  failed = false;
  #backend;
  #onFailure;
  #madeHere = new Set();
  /** Entries that were sent without an answer, by what they say. */
  #unconfirmed = new Map();

  constructor(backend, onFailure) {
    this.#backend = backend;
    this.#onFailure = onFailure;
  }

  /** A new entry; or, if the same was sent and never confirmed, that one, so that a retry cannot count twice. */
  entry(fields) {
    const { id, at, seconds, ...content } = fields;
    const key = JSON.stringify(content);
    if (!this.#unconfirmed.has(key)) this.#unconfirmed.set(key, this.journal.newEntry(fields));
    this.#madeHere.add(this.#unconfirmed.get(key).id);
    return this.#unconfirmed.get(key);
  }

  async save(entries) {
    await this.#saving(this.#backend.save(entries));
    this.journal.merge(entries);
    this.#unconfirmed.clear();
    this.saySaved();
  }

  saySaved(what = "") {
    this.failed = false;
    say(`${what}${this.#backend.savedMessage}`);
  }

  /**
   * Take in what is stored. Returns the keys of the cases that were changed `elsewhere`, and of those on which
   * a verdict was `savedHere` or `undoneHere` though the reply was lost.
   */
  async catchUp({ beforeSaving }) {
    const loading = this.#backend.load();
    const stored = new Journal().merge(await (beforeSaving ? this.#saving(loading) : loading));
    const known = new Set(this.journal.entries().map(({ id }) => id));
    const news = stored.entries().filter(({ id }) => !known.has(id));
    this.journal = stored.merge(this.journal);
    for (const [key, entry] of this.#unconfirmed) {
      if (news.some(({ id }) => id === entry.id)) this.#unconfirmed.delete(key);
    }
    const caseOf = (entry) => entry && (entry.case ?? stored.verdicts.find(({ id }) => id === entry.verdict_id)?.case);
    const own = news.filter(({ id }) => this.#madeHere.has(id));
    return {
      elsewhere: new Set(news.filter((entry) => !own.includes(entry)).map(caseOf)),
      savedHere: caseOf(own.at(-1)),
      undoneHere: caseOf(own.find((entry) => stored.undos.includes(entry))),
    };
  }

  async #saving(attempt) {
    say("Saving…");
    try {
      return await attempt;
    } catch (error) {
      this.failed = true;
      say("Not saved");
      this.#onFailure();
      throw new Error(`Not saved. ${error.message}`);
    }
  }
}
