const LOOK_AGAIN_MS = 2000;

/**
 * One reader's way through the cases.
 *
 * `mode` is "loading" until a case's image is on screen, so no verdict can be given on an unseen image;
 * then "judge", "correct" while findings are being marked, and "report" after a verdict on a case with one.
 * A case without a `picture` can be tried again, and marked unreadable if the file itself is `damaged`.
 */
class Reading {
  mode = "loading";
  index = 0;
  picture = null;
  damaged = false;
  correction = null;
  remarks = new Remarks(this);
  #setup;
  #backend;
  #viewer;
  #pace;
  #keeper;
  #panel;
  #pictures;
  #shownAt = Infinity;
  #turn = Promise.resolve();
  #timesOvertaken = 0;
  #lookingAgain;
  /** By the case's key, what this reader said of each finding on which another differs. */
  #conflicts = {};
  #settlingConflicts = false;

  constructor(setup, backend, viewer, pace) {
    this.#setup = setup;
    this.#backend = backend;
    this.#viewer = viewer;
    this.#pace = pace;
    this.#keeper = new Keeper(backend, () => this.#lookAgainSoon());
    this.findings = new Findings(setup);
    this.search = new Search(this);
    this.#panel = new Panel(setup, this.findings);
    this.#pictures = new PictureCache(backend);
  }

  get journal() {
    return this.#keeper.journal;
  }

  get item() {
    return this.#setup.cases[this.index];
  }

  get verdict() {
    return this.verdictOn(this.item);
  }

  verdictOn(item) {
    return this.journal.standing().get(item.key);
  }

  /** The findings of a case on which the reader still differs from another. */
  disputed(item) {
    const stillHeld = ([name, seen]) => !this.verdictOn(item) || this.verdictOn(item).reading?.[name] === seen;
    return Object.entries(this.#conflicts[item.key] ?? {}).filter(stillHeld).map(([name]) => name);
  }

  /** Whether closing the page would lose marks, or a note that has no verdict to carry it or cannot be saved. */
  get wouldLoseWork() {
    const lost = ([item, { note }]) => (this.verdictOn(item) ? this.#keeper.failed : note);
    return [...this.remarks.edits].some(lost) || (this.mode === "correct" && this.correction.changed);
  }

  /** Run a step once earlier ones are done, unless those found this case changed in another tab. */
  inTurn(step) {
    const overtaken = this.#timesOvertaken;
    const done = this.#turn.then(() => overtaken === this.#timesOvertaken && step());
    this.#turn = done.catch(() => {});
    return done;
  }

  async start() {
    await this.#keeper.catchUp({ beforeSaving: false });
    await this.#resume();
    this.#askForConflicts();
  }

  async restore(entries) {
    await this.#leave();
    await this.#keeper.save(entries);
    await this.start();
  }

  /** Show what was stored unawares, by another tab or by a save whose reply was lost, and save what remarks wait. */
  async refresh() {
    // Asked out of turn first, so that a server that hangs does not keep a verdict from saying "Saving".
    await this.#backend.load();
    await this.inTurn(async () => {
      const { failed } = this.#keeper;
      await this.#catchUp(false);
      await this.storeRemarks();
      if (failed && !this.#keeper.failed) showProblem("");
      if (this.#unreadFrom(0) === undefined) this.#askForConflicts();
    });
  }

  async go(index) {
    if (!(index in this.#setup.cases)) return;
    await this.#leave();
    this.#settlingConflicts = false;
    await this.#open(index);
  }

  async goToUnread() {
    await this.go(this.#unreadFrom(this.index + 1) ?? this.index);
    if (this.#unreadFrom(0) === undefined) this.#enter("judge");
  }

  async goToConflict() {
    await this.go(this.#firstFrom(this.index + 1, (item) => this.disputed(item).length) ?? this.index);
    this.#settlingConflicts = true;
  }

  async loadAgain() {
    await this.#open(this.index);
  }

  async answer(answer) {
    const reading = answer === "agree" ? this.item.labels : null;
    await this.#give({ answer, other_findings: [], ...this.findings.covered(this.item, reading) });
  }

  /** A `full` reading is of every finding of the dataset. One that was full stays so when it is changed. */
  beginCorrection(full = false) {
    const earlier = this.verdict?.reading ? this.verdict : null;
    full ||= this.findings.readBeyondAsking(this.item, earlier);
    this.correction = new Correction(this.findings, this.item, earlier, full);
    this.remarks.turnToScreen();
    this.#enter("correct");
  }

  correctionChanged() {
    this.correction.clearNormalIfIll();
    this.#enter("correct");
  }

  async confirmCorrection() {
    await this.#give(this.correction.confirmed(this.#setup.longestName, (words) => this.search.ask(words)));
  }

  judgeAgain() {
    this.#enter("judge");
  }

  async classReport(digit) {
    const supports = supportChoices(this.verdict)[digit];
    if (!supports || !(await this.#catchUp()) || !this.verdict) return;
    await this.storeRemarks();
    if (this.journal.supports(this.verdict) !== supports) {
      await this.#keeper.save({ report_checks: [this.#keeper.entry({ verdict_id: this.verdict.id, supports })] });
    }
    this.#sayStored(this.item);
    await this.#moveOn();
  }

  /** Pressing a level again clears it, unless that press is a second try at saving it. */
  setConfidence(level) {
    const { remarks } = this;
    const turnedBack = remarks.pressConfidence(level, this.#timeOnScreen);
    const retry = this.#keeper.failed && remarks.edits.has(remarks.subject("confidence"));
    this.remark("confidence", remarks.shown("confidence") === level && !retry && !turnedBack ? null : level);
  }

  /** A verdict begins. If that takes a confidence from the film before, returns the words that say so. */
  claimConfidence() {
    const from = this.remarks.claimConfidence();
    if (!from) return "";
    const [here, there] = [this.index + 1, this.#placeOf(from.key) + 1];
    return `Your confidence came just before your verdict on case ${here}, so it is for that case and not for case ${there}.`;
  }

  get #timeOnScreen() {
    return performance.now() - this.#shownAt;
  }

  remark(field, value) {
    const working = this.#pace.is("working");
    this.remarks.edit(field, value, { beforeMovingOn: !working });
    if (!working) say(this.verdictOn(this.remarks.subject(field)) ? "Not saved yet" : "Not saved until you give a verdict");
    this.#panel.drawRemarks(this);
  }

  /** The reader has begun on the film on screen, so remarks are now about that. */
  turnToScreen() {
    this.remarks.turnToScreen();
    this.#panel.drawRemarks(this);
  }

  async saveRemarks() {
    if (!this.#remarked().length) return;
    await this.#catchUp();
    await this.storeRemarks();
  }

  /** A confidence or note changed after the verdict is stored as a new verdict with the same opinion. */
  async storeRemarks(items = this.#remarked()) {
    for (const item of items) await this.#saveVerdict(item, this.verdictOn(item));
  }

  /** Take back the last step: a verdict, a confidence or a note. */
  async undo() {
    const { elsewhere, undoneHere } = await this.#keeper.catchUp({ beforeSaving: true });
    const taken = this.journal.lastStep((key) => this.#placeOf(key) >= 0);
    const last = taken.at(-1);
    if (elsewhere.size) {
      say("Nothing undone");
      await this.#open(last ? this.#placeOf(last.case) : this.index);
      throw new Error("You went on in another tab, so nothing was undone. Your last verdict is on this case.");
    }
    if (undoneHere) return this.#showUndone(undoneHere);
    if (!last) return say("Nothing to undo");
    const restored = this.journal.live().findLast((verdict) => verdict.case === last.case && !taken.includes(verdict));
    const supports = restored && sameOpinion(restored, last) && this.journal.supports(last);
    const item = this.#setup.cases[this.#placeOf(last.case)];
    if (restored) this.remarks.edits.delete(item);
    await this.#keeper.save({
      undos: taken.map(({ id }) => this.#keeper.entry({ verdict_id: id })),
      report_checks: supports ? [this.#keeper.entry({ verdict_id: restored.id, supports })] : [],
    });
    await this.#showUndone(last.case);
  }

  async #showUndone(key) {
    const item = this.#setup.cases[this.#placeOf(key)];
    const taken = this.journal.verdicts.find(({ id }) => id === this.journal.undos.at(-1).verdict_id);
    const restored = this.verdictOn(item);
    // With no earlier verdict to return to, the reader keeps the note that they wrote.
    if (!restored) this.remarks.edits.set(item, { confidence: taken.confidence, note: taken.note, ...this.remarks.edits.get(item) });
    this.#keeper.saySaved();
    say(`${capitalised(stepBetween(restored, taken))} undone`);
    await this.#open(this.#placeOf(key));
  }

  /** Take in what is stored. Returns whether this case is as the reader saw it. */
  async #catchUp(beforeSaving = true) {
    const { elsewhere, savedHere, undoneHere } = await this.#keeper.catchUp({ beforeSaving });
    if (this.mode === "loading") return false;
    if (savedHere && !beforeSaving) this.#sayStored(this.#setup.cases[this.#placeOf(undoneHere ?? savedHere)]);
    // A verdict that has gone takes its report with it.
    this.#enter(this.mode === "report" && !this.verdict ? "judge" : this.mode);
    if (!elsewhere.has(this.item.key)) return true;
    this.#timesOvertaken += 1;
    this.#pace.settle();
    if (this.mode !== "correct") this.#enter("judge");
    this.#sayStored(this.item);
    showProblem(`This case was changed in another tab. ${this.#panel.describe(this.item, this.verdict)} Answer again to change that.`);
    return false;
  }

  /** A save that failed may have been stored all the same, so the page asks until it knows. */
  #lookAgainSoon() {
    clearTimeout(this.#lookingAgain);
    const look = () => this.refresh().catch(() => this.#lookAgainSoon());
    this.#lookingAgain = setTimeout(() => this.#pace.inBackground(look), LOOK_AGAIN_MS);
  }

  /** Asked at the start and the end only: a hint after each verdict would teach the reader another's habits. */
  #askForConflicts() {
    this.#pace.inBackground(async () => {
      this.#conflicts = await this.#backend.conflicts().catch(() => this.#conflicts);
      this.#panel.draw(this);
    });
  }

  #remarked() {
    return [...this.remarks.edits.keys()].filter((item) => this.verdictOn(item));
  }

  async #leave() {
    if (this.mode === "correct" && this.correction.changed) {
      throw new Error("These marks are not saved. Save them, or cancel, before you move on.");
    }
    await this.saveRemarks();
  }

  async #give(opinion) {
    if (!(await this.#catchUp())) return;
    const { item } = this;
    await this.storeRemarks(this.#remarked().filter((other) => other !== item));
    const { width = null, height = null, original = null } = this.picture ?? {};
    const first = this.journal.verdicts.find((verdict) => verdict.case === item.key);
    await this.#saveVerdict(item, {
      case: item.key,
      ...opinion,
      width,
      height,
      full_resolution: original,
      seconds: Math.round(this.#timeOnScreen / 100) / 10,
      after_report: Boolean(item.hasReport && first && !sameOpinion(first, opinion)),
    });
    this.#enter("judge");
    await (item.hasReport && this.picture ? this.#showReport() : this.#moveOn());
  }

  async #saveVerdict(item, opinion) {
    const [earlier, edits] = [this.verdictOn(item), this.remarks.edits.get(item)];
    const held = earlier && stepBetween(earlier, opinion) !== "verdict";
    const fields = { ...(held ? earlier : opinion), ...this.remarks.draft(item) };
    if (!held || !sameRemarks(earlier, fields)) {
      const verdict = this.#keeper.entry(fields);
      const supports = earlier && sameOpinion(earlier, fields) && this.journal.supports(earlier);
      const report_checks = supports ? [this.#keeper.entry({ verdict_id: verdict.id, supports })] : [];
      await this.#keeper.save({ verdicts: [verdict], report_checks });
    }
    this.#sayStored(item);
    // The reader may have typed on while this was on its way.
    if (this.remarks.edits.get(item) === edits) this.remarks.edits.delete(item);
    else say("Not saved yet");
  }

  #sayStored(item) {
    const { answer = "unread", confidence, note } = this.verdictOn(item) ?? {};
    const parts = [answer, confidence && `${confidence} confidence`, note && "with a note"].filter(Boolean);
    this.#keeper.saySaved(`Case ${this.#placeOf(item.key) + 1}: ${parts.join(", ")}. `);
  }

  /** After a verdict: to the next conflict if the reader is going through those, or else the next unread case. */
  async #moveOn() {
    await this.#leave();
    const conflict = this.#setup.cases.findIndex((item, place) => place > this.index && this.disputed(item).length);
    this.#settlingConflicts &&= conflict >= 0;
    const next = this.#settlingConflicts ? conflict : this.#unreadFrom(this.index + 1);
    if (next !== undefined) return this.#open(next, this.item);
    this.#enter("judge");
    this.#askForConflicts();
  }

  async #resume() {
    const last = this.journal.live().at(-1);
    const unclassed = this.#setup.cases.findIndex(
      (item) => item.key === last?.case && item.hasReport && last.width && !this.journal.supports(last),
    );
    await this.#open(unclassed >= 0 ? unclassed : (this.#unreadFrom(0) ?? 0));
    if (unclassed < 0) this.#enter("judge");
  }

  async #open(index, justJudged = null) {
    const moved = index !== this.index;
    this.index = index;
    if (moved) this.remarks.moved(justJudged);
    if (moved || !this.picture) await this.#showPicture();
    if (moved && !this.verdict && this.remarks.draft(this.item).note) byId("status").append(". This note needs a verdict");
    this.#enter("judge");
    if (this.verdict && this.item.hasReport && this.picture) await this.#showReport();
  }

  async #showPicture() {
    const { index } = this;
    this.picture = null;
    this.#shownAt = Infinity;
    this.#viewer.show(null);
    this.#enter("loading");
    try {
      this.picture = await this.#pictures.get(this.item);
      this.#viewer.show(this.picture);
    } catch (error) {
      this.damaged = error instanceof Unavailable;
      this.#viewer.explain(this.damaged ? `${error.message} You can mark this case unreadable and go on.` : error.message);
    }
    this.#shownAt = performance.now();
    this.#pace.settle();
    const nearby = [index, this.#unreadFrom(index + 1), index + 1, index + 2, index - 1];
    this.#pictures.keepOnly(nearby.map((position) => this.#setup.cases[position]).filter(Boolean));
  }

  async #showReport() {
    const report = await this.#backend.report(this.item);
    this.#enter("report");
    this.#panel.showReport(report);
  }

  #placeOf(key) {
    return this.#setup.cases.findIndex((item) => item.key === key);
  }

  #unreadFrom(start) {
    const standing = this.journal.standing();
    return this.#firstFrom(start, (item) => !standing.has(item.key));
  }

  /** The place of the first wanted case from `start` on, going round past the end. */
  #firstFrom(start, wanted) {
    const { cases } = this.#setup;
    return cases.map((_, step) => (start + step) % cases.length).find((index) => wanted(cases[index]));
  }

  #enter(mode) {
    this.mode = mode;
    this.#panel.draw(this);
  }
}
