const NO_REMARKS = { confidence: null, note: "" };
/** Nobody is sure of a film that they have seen for less than the first of these, and they may be after the second. */
const GLIMPSE_MS = 800;
const LOOK_MS = 2000;
const sameRemarks = (first, second) => first.note === second.note && first.confidence === second.confidence;

/**
 * Confidences and notes: which case they are for, and those that are not stored yet.
 *
 * A verdict brings the next film, but the remarks stay with the one `justJudged` until the reader turns to the
 * new one. A remark that they gave before moving on does not stay: that reader gives it first.
 * Where the timing says otherwise, a confidence goes with the verdict that it was much nearer to.
 */
class Remarks {
  /** By case. An edit is replaced and never changed, so a save can tell whether it has the latest. */
  edits = new Map();
  justJudged = null;
  #staying = [];
  #givenOnScreen = new Set();
  /** The case whose verdict brought the film on screen. */
  #judgedBefore = null;
  /** A `level` that went to the film just judged after a `look` at the next one, and what it `replaced`. */
  #late = null;
  #editedAt = -Infinity;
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
    this.#set(item, field, value);
    this.#editedAt = performance.now();
    // A confidence that a note follows is for the same film as the note.
    if (field === "note") this.#late = null;
    if (item !== this.#reading.item) return;
    this.turnToScreen();
    if (beforeMovingOn) this.#givenOnScreen.add(field);
  }

  /** A level is pressed. Returns whether it came so soon that it is for the film before, against the reader's habit. */
  pressConfidence(level, seenFor) {
    const turnsBack = Boolean(this.#judgedBefore) && seenFor < GLIMPSE_MS && !this.stays("confidence");
    if (turnsBack) [this.justJudged, this.#staying] = [this.#judgedBefore, [...this.#staying, "confidence"]];
    // Time spent on remarks about the film before is no look at this one.
    const look = Math.min(seenFor, performance.now() - this.#editedAt);
    if (this.stays("confidence") && look >= LOOK_MS) this.#late = { look, replaced: this.shown("confidence") };
    if (this.#late) this.#late.level = level;
    return turnsBack;
  }

  /** Give the film on screen a late confidence that its verdict follows closely. Returns the case that loses it. */
  claimConfidence() {
    const [late, from] = [this.#late, this.justJudged];
    if (!late || performance.now() - this.#editedAt > late.look / 2) return null;
    this.#set(from, "confidence", late.replaced);
    this.turnToScreen();
    this.edit("confidence", late.level, { beforeMovingOn: true });
    return from;
  }

  turnToScreen() {
    [this.justJudged, this.#staying, this.#judgedBefore, this.#late] = [null, [], null, null];
  }

  /** Another film has come, after a verdict on `judged` if there is one. */
  moved(judged) {
    const stays = (field) => !this.#givenOnScreen.has(field) || writing.field?.id === field;
    this.#staying = judged ? Object.keys(NO_REMARKS).filter(stays) : [];
    this.justJudged = this.#staying.length ? judged : null;
    [this.#judgedBefore, this.#late] = [judged, null];
    this.#givenOnScreen.clear();
  }

  #set(item, field, value) {
    this.edits.set(item, { ...this.edits.get(item), [field]: value });
  }
}
