const ENTRY_KINDS = ["verdicts", "undos", "report_checks"];
const timeOf = (entry) => Date.parse(entry.at) || 0;

/** A reader's work. Entries are only ever added, and adding one twice changes nothing. */
class Journal {
  verdicts = [];
  undos = [];
  report_checks = [];

  merge(entries) {
    for (const kind of ENTRY_KINDS) {
      const known = new Set(this[kind].map((entry) => entry.id));
      this[kind].push(...(entries[kind] ?? []).filter((entry) => !known.has(entry.id)));
    }
    return this;
  }

  /** Files are resumed from in any order, so a pack goes by the reader's clock. */
  inOrderGiven() {
    for (const kind of ENTRY_KINDS) this[kind].sort((first, second) => timeOf(first) - timeOf(second));
    return this;
  }

  entries() {
    return ENTRY_KINDS.flatMap((kind) => this[kind]);
  }

  /** It is dated after all that is here, even on a computer whose clock is behind. */
  newEntry(fields) {
    const bytes = crypto.getRandomValues(new Uint8Array(16));
    const id = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    const time = this.entries().reduce((latest, entry) => Math.max(latest, timeOf(entry) + 1), Date.now());
    return { ...fields, id, at: new Date(time).toISOString() };
  }

  /** Verdicts that have not been undone, oldest first. */
  live() {
    const undone = new Set(this.undos.map((undo) => undo.verdict_id));
    return this.verdicts.filter((verdict) => !undone.has(verdict.id));
  }

  /** The verdict that stands for each case, by the case's key. */
  standing() {
    return new Map(this.live().map((verdict) => [verdict.case, verdict]));
  }

  /** The verdicts that Undo takes back, among the cases `here`: the last, or all the saves of one note. */
  lastStep(here) {
    const live = this.live().filter((verdict) => here(verdict.case));
    const before = (place) => live.slice(0, place).findLast((verdict) => verdict.case === live[place].case);
    const isNote = (place) => live[place]?.case === live.at(-1).case && stepBetween(before(place), live[place]) === "note";
    let first = live.length - 1;
    while (first > 0 && isNote(first) && isNote(first - 1)) first -= 1;
    return live.slice(first);
  }

  supports(verdict) {
    return this.report_checks.findLast((check) => check.verdict_id === verdict.id)?.supports;
  }
}

function sameOpinion(first, second) {
  const opinion = ({ answer, reading, other_findings }) =>
    JSON.stringify([answer, Object.entries(reading ?? {}).filter(([, seen]) => seen).sort(), [...other_findings].sort()]);
  return opinion(first) === opinion(second);
}

/** What the later of two verdicts on a case changed: the "verdict" itself, the "confidence" or at most the "note". */
function stepBetween(earlier, later) {
  const coversMore = () => Object.keys(later.reading ?? {}).some((name) => !Object.hasOwn(earlier.reading, name));
  if (!earlier || !sameOpinion(earlier, later) || coversMore()) return "verdict";
  return earlier.confidence === later.confidence ? "note" : "confidence";
}
