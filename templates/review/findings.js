const lettersOf = (words) => words.normalize("NFKC").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const unaccented = (words) => words.normalize("NFD").replace(/\p{M}/gu, "");
/** Words that say where or how much, and leave a finding what it is. "Pericardial" and "no" are not among them. */
const QUALIFIERS = /\b(an?|left|right|bilateral|sided|apical|basal|tiny|small|mild|moderate|large|severe|new)\b/g;

/** The dataset's findings: which a reader is offered, how words find them, and what a verdict covers. */
class Findings {
  #byName;
  #words;
  #spellings;

  constructor({ findings, normal, otherFindings, knownFindings, findingWords, digits }) {
    this.digits = digits;
    this.all = findings;
    this.normal = normal;
    this.many = findings.length > digits;
    this.offered = otherFindings.slice(0, Math.max(0, digits - findings.length));
    this.#byName = new Map(findings.map((finding) => [finding.name, finding]));
    this.#words = new Map(Object.entries(findingWords));
    this.#spellings = [...this.#words.keys(), ...[...otherFindings, ...knownFindings].map(lettersOf)];
  }

  get(name) {
    return this.#byName.get(name);
  }

  isDisease(name) {
    return name !== this.normal && Boolean(this.get(name)?.disease);
  }

  present(labels) {
    return this.all.filter(({ name }) => labels[name] === 1);
  }

  meaningOf(words) {
    return this.#words.get(lettersOf(words));
  }

  begunBy(letters) {
    return this.#spellings.some((spelling) => spelling.startsWith(letters.toLowerCase()));
  }

  /** The case's findings that the words stand for, as in "left effusion with small pneumothorax"; or none, if they say more. */
  meantBy(item, words) {
    const named = (part) => this.meaningOf(part) ?? this.meaningOf(part.trim().replace(/s$/, ""));
    const parts = words.split(/\b(?:with|and|plus)\b|[+&]/).map((part) => named(part) ?? named(part.replace(QUALIFIERS, "")));
    const names = named(words) ? [named(words)] : parts;
    return !words.includes("?") && names.every((name) => name !== this.normal && Object.hasOwn(item.labels, name)) ? names : [];
  }

  /** Whether a verdict is a full reading that covers more than the case's listed labels do. */
  readBeyondAsking(item, verdict) {
    const reading = verdict?.reading ?? {};
    const asked = this.covered(item, { ...item.labels, ...reading }).reading;
    const wasAsked = ({ name }) => Object.hasOwn(item.labels, name) && Object.hasOwn(asked, name);
    return this.all.every(({ name }) => Object.hasOwn(reading, name)) && !this.all.every(wasAsked);
  }

  /** The names that get a button. Of many: the normal class, the case's own labels, then the commonest. */
  buttons(item, reading) {
    if (!this.many) return this.all.map(({ name }) => name);
    const listed = item.listed ?? Object.keys(item.labels);
    const needed = [...this.present(item.labels), ...this.present(reading)].map(({ name }) => name);
    const names = new Set([...listed.filter((name) => name === this.normal), ...needed]);
    for (const name of [...listed].sort((a, b) => this.get(b).positives - this.get(a).positives)) {
      if (names.size < this.digits) names.add(name);
    }
    return [...names];
  }

  /** The case's findings with a name, title or synonym that holds every typed word, best first. */
  matching(item, typed) {
    const parts = unaccented(typed).split(/[^\p{L}\p{N}]+/u).map(lettersOf).filter(Boolean);
    const whole = parts.join("");
    const ranks = new Map();
    for (const [spelling, name] of this.#words) {
      const word = unaccented(spelling);
      if (!whole || !Object.hasOwn(item.labels, name) || !parts.every((part) => word.includes(part))) continue;
      const rank = word === whole ? 0 : word.startsWith(whole) ? 1 : 2;
      ranks.set(name, Math.min(rank, ranks.get(name) ?? rank));
    }
    return [...ranks.keys()]
      .map((name) => this.get(name))
      .sort((a, b) => ranks.get(a.name) - ranks.get(b.name) || b.positives - a.positives);
  }

  /** The case's findings that are named among other words, as in "small left pleural effusions". Longest first. */
  namedIn(item, typed) {
    const parts = typed.split(/[^\p{L}\p{N}]+/u).filter(Boolean).slice(0, 20);
    const names = new Set();
    for (let length = parts.length; length; length--) {
      for (let start = 0; start + length <= parts.length; start++) {
        const words = parts.slice(start, start + length).join("");
        names.add(this.meaningOf(words) ?? this.meaningOf(words.replace(/s$/i, "")));
      }
    }
    return [...names].filter((name) => name !== this.normal && Object.hasOwn(item.labels, name)).map((name) => this.get(name));
  }

  /**
   * The labels that a verdict speaks for, and the reading of those: what was listed and what was marked.
   * Only calling the image normal says anything of a disease that the reader never saw named.
   */
  covered(item, reading) {
    if (!item.listed) return { reading };
    const covers = (name) =>
      item.listed.includes(name) || reading?.[name] === 1 || (reading?.[this.normal] === 1 && this.isDisease(name));
    const part = (labels) => Object.fromEntries(Object.entries(labels).filter(([name]) => covers(name)));
    return { labels: part(item.labels), reading: reading && part(reading) };
  }
}
