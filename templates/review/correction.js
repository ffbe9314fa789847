const tidyWords = (words) => words.toLowerCase().trim().replace(/\s+/g, " ");

/**
 * The findings that a reader is marking: on buttons, and in words in the field `other`.
 * A `full` reading is of every finding of the dataset, whether or not this image has a label for it.
 */
class Correction {
  #findings;
  #case;
  #atFirst;

  constructor(findings, item, earlier, full) {
    this.#findings = findings;
    this.#case = item;
    this.full = full;
    const every = findings.all.map(({ name }) => name);
    /** The case, with a label for each finding that can be marked. */
    this.item = full ? { labels: Object.fromEntries(every.map((name) => [name, item.labels[name] ?? 0])) } : item;
    const named = earlier?.other_findings ?? [];
    const offered = (name) => findings.offered.includes(name);
    this.reading = { ...this.item.labels };
    for (const [name, seen] of Object.entries(earlier?.reading ?? {})) {
      if (Object.hasOwn(this.reading, name)) this.reading[name] = seen;
    }
    this.buttons = [...new Set([...findings.buttons(item, this.reading), ...(full ? every : [])])];
    this.others = new Set(named.filter(offered));
    /** Words that the reader chose to keep, though they resemble a known finding. */
    this.ownWords = new Set(named);
    byId("other").value = named.filter((name) => !offered(name)).map((name) => `${name}, `).join("");
    this.#atFirst = this.#opinion();
  }

  get changed() {
    return !sameOpinion(this.#atFirst, this.#opinion());
  }

  /** Mark or clear the finding on a button, counted from 1. */
  toggle(place) {
    if (place <= this.buttons.length) return this.toggleFinding(this.buttons[place - 1]);
    const name = this.#findings.offered[place - this.buttons.length - 1];
    if (!this.others.delete(name)) this.others.add(name);
  }

  /** The normal class and the diseases exclude each other. A device may go with either. */
  toggleFinding(name) {
    const { reading, buttons, others } = this;
    if (!Object.hasOwn(reading, name)) return;
    this.#takeWordsAsMarks();
    if (!buttons.includes(name)) buttons.push(name);
    reading[name] = this.marks[name];
    if (name === this.#findings.normal && !reading[name]) {
      for (const finding in reading) if (this.#findings.isDisease(finding)) reading[finding] = 0;
      others.clear();
      byId("other").value = "";
    }
    reading[name] ^= 1;
  }

  mark(name) {
    if (!this.marks[name]) this.toggleFinding(name);
  }

  /** What Save would store. Typed words show in it but change no button, since they may be half typed. */
  get marks() {
    return this.#opinion().reading;
  }

  clearNormalIfIll() {
    const findings = this.#findings;
    const ill = this.others.size || findings.present(this.reading).some(({ name }) => findings.isDisease(name));
    if (ill && this.reading[findings.normal]) this.reading[findings.normal] = 0;
  }

  /** What is marked, or an error that says why it cannot be saved. `ask` offers known findings for some words. */
  confirmed(longestName, ask) {
    const findings = this.#findings;
    const opinion = this.#opinion();
    const { reading, other_findings } = opinion;
    const normal = Object.hasOwn(reading, findings.normal) && findings.get(findings.normal).title;
    if (other_findings.some((name) => name.length > longestName) || other_findings.length > 20) {
      throw new Error("Name other findings in a few words each, and put the rest in the note.");
    }
    if (other_findings.some((name) => findings.meaningOf(name) === findings.normal)) {
      throw new Error(`For a normal image, ${normal ? `mark ${normal}` : "leave every disease unmarked"}.`);
    }
    for (const words of other_findings.filter((name) => !this.ownWords.has(name) && !this.others.has(name))) {
      const [named, resembled] = [findings.namedIn(this.item, words), findings.matching(this.item, words)];
      if (named.length && /\b(no|not|without)\b/.test(words)) {
        throw new Error(`Name only what you see. To rule out ${named[0].title}, leave it unmarked.`);
      }
      // Every finding that the words name would otherwise be stored as absent.
      const unmarked = [...(resembled.some(({ name }) => reading[name]) ? [] : resembled), ...named.filter(({ name }) => !reading[name])];
      if (unmarked.length) {
        ask(words);
        throw new Error(`Is “${words}” ${unmarked[0].title}? Choose it from the list, or choose your own words.`);
      }
    }
    if (normal && !Object.values(reading).some(Boolean) && !other_findings.length) {
      throw new Error(`Mark what you see, or ${normal} if the image is normal.`);
    }
    const { labels } = this.#case;
    const agrees = !other_findings.length && Object.keys(labels).every((name) => reading[name] === labels[name]);
    if (this.full) return { ...opinion, labels, answer: agrees ? "agree" : "disagree" };
    if (agrees) throw new Error("These are the dataset's own labels. Change one, or cancel and agree.");
    return { ...opinion, ...findings.covered(this.#case, reading) };
  }

  #typed() {
    return byId("other").value.split(/[,;|]/).map(tidyWords).filter(Boolean);
  }

  /** Move the findings that are typed onto their buttons, so that a press can clear them. */
  #takeWordsAsMarks() {
    const meant = (words) => this.#findings.meantBy(this.item, words);
    const typed = this.#typed();
    for (const name of typed.flatMap(meant)) {
      this.reading[name] = 1;
      if (!this.buttons.includes(name)) this.buttons.push(name);
    }
    const rest = typed.filter((words) => !meant(words).length);
    if (rest.length < typed.length) byId("other").value = rest.map((words) => `${words}, `).join("");
  }

  #opinion() {
    const findings = this.#findings;
    const reading = { ...this.reading };
    const others = new Set(this.others);
    for (const words of this.#typed()) {
      const meant = findings.meantBy(this.item, words);
      for (const name of meant) reading[name] = 1;
      if (!meant.length) others.add(words);
    }
    const abnormal = others.size || findings.present(reading).some(({ name }) => findings.isDisease(name));
    if (abnormal && reading[findings.normal]) reading[findings.normal] = 0;
    return { answer: "disagree", reading, other_findings: [...others] };
  }
}
