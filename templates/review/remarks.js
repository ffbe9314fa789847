const NO_REMARKS = { confidence: null, note: "" };
const sameRemarks = (first, second) => first.note === second.note && first.confidence === second.confidence;

/**
 * Confidences and notes: which case they are for, and those that are not stored yet.
 *
 * A verdict brings the next film, but the remarks stay with the one `justJudged` until the reader turns to the
 * new one. A remark that they gave before moving on does not stay: that reader gives it first.
 */
class Remarks {
  /** By case. An edit is replaced and never changed, so a save can tell whether it has the latest. */
  edits = new Map();
  justJudged = null;
  #staying = [];
  #givenOnScreen = new Set();
  #reading;

  constructor(reading) {
    this.#reading = reading;
  }

  stays(field) {
    return this.#staying.includes(field);
  }

  /** The case that the confidence, or the note, is for. */
  subject(field) {
    return this.stays(field) ? this.justJudged : this.#reading.item;
  }

  /** What will go with a case's verdict. */
  draft(item) {
    const { confidence, note } = { ...NO_REMARKS, ...this.#reading.verdictOn(item), ...this.edits.get(item) };
    return { confidence, note };
  }

  shown(field) {
    return this.draft(this.subject(field))[field];
  }

  edit(field, value, { beforeMovingOn }) {
    const item = this.subject(field);
    this.edits.set(item, { ...this.edits.get(item), [field]: value });
    if (item !== this.#reading.item) return;
    this.turnToScreen();
    if (beforeMovingOn) this.#givenOnScreen.add(field);
  }

  turnToScreen() {
    [this.justJudged, this.#staying] = [null, []];
  }

  /** Another film has come, after a verdict on `judged` if there is one. */
  moved(judged) {
    const stays = (field) => !this.#givenOnScreen.has(field) || document.activeElement === byId(field);
    this.#staying = judged ? Object.keys(NO_REMARKS).filter(stays) : [];
    this.justJudged = this.#staying.length ? judged : null;
    this.#givenOnScreen.clear();
  }
}
