/* Keys and buttons name the same actions. */

const STEPPING = ["previous", "next"];
const FILE_ACTIONS = ["download", "load"];
const each = (names, act) => Object.fromEntries([...names].map((name) => [name, () => act(name)]));

class Controls {
  /** A shortcut's `letter` that may yet prove to begin a word in `field`, which held the text `before`. */
  lastKey = null;
  #backend;
  #viewer;
  #pace;

  constructor(reading, backend, viewer, pace) {
    this.reading = reading;
    this.#backend = backend;
    this.#viewer = viewer;
    this.#pace = pace;
    this.shortcuts = new Shortcuts(this, pace);
    /** Actions that store nothing. They work at any time, and repeat while their key is held. */
    this.view = {
      ...viewer.actions,
      scrollUp: () => byId("report").scrollBy(0, -60),
      scrollDown: () => byId("report").scrollBy(0, 60),
      help: () => byId("help").showModal(),
    };
  }

  offers(action) {
    return action in { ...this.view, ...this.#atOnce(), ...this.#steps() };
  }

  perform(action, repeated = false) {
    if (action in this.#viewer.actions) this.handledFilm();
    if (action in this.view) return this.view[action]();
    if (repeated && !STEPPING.includes(action)) return;
    const marksFinding = this.reading.mode === "correct" && /^\d+$/.test(action);
    if (!CONFIDENCES.includes(action) && !marksFinding) writing.end();
    this.lastKey = null;
    if (action in this.#atOnce()) return this.#atOnce()[action]();
    if (!(action in this.#steps())) return;
    if (this.#pace.is("settling") && ANSWERS.includes(action) && !this.#pace.is("working")) {
      return say("Too quick: no verdict was given");
    }
    const notice = ANSWERS.includes(action) && !this.#pace.is("working") && this.reading.claimConfidence();
    // Looked up again, as a step before it may have changed the mode.
    this.run(() => this.#steps()[action]?.(), { onThisFilm: !FILE_ACTIONS.includes(action) });
    if (notice) showProblem(notice);
  }

  run(step, { onThisFilm = true } = {}) {
    if (onThisFilm && !this.#pace.is("working")) this.reading.turnToScreen();
    this.#pace.exclusively(() => this.reading.inTurn(step));
  }

  saveRemarks() {
    this.#pace.inBackground(() => this.reading.inTurn(() => this.reading.saveRemarks()));
  }

  /** Zooming or dragging a film is beginning on it, unless a note is under way. */
  handledFilm() {
    if (writing.field === byId("note")) this.saveRemarks();
    else if (this.reading.picture) this.reading.turnToScreen();
  }

  /** These do not wait for a save: a remark must not be dropped, and the letter after N or O must be text. */
  #atOnce() {
    const { reading } = this;
    const mayMark = reading.picture && !this.#pace.is("working");
    const beginMarking = (full) => {
      const notice = reading.claimConfidence();
      showProblem(notice);
      reading.beginCorrection(full);
      if (notice) this.saveRemarks();
    };
    const write = (name) => {
      if (name === "other" && reading.mode !== "correct") beginMarking(false);
      byId(name).focus();
      this.lastKey = { letter: name[0], field: byId(name), before: byId(name).value };
    };
    const mark = (full) => (this.#pace.is("settling") ? say("Too quick: no verdict was given") : beginMarking(full));
    const setConfidence = (level) => {
      const earlier = reading.remarks.shown("confidence");
      const takeBack = () => {
        reading.remark("confidence", earlier);
        this.saveRemarks();
      };
      reading.setConfidence(level);
      this.saveRemarks();
      if (!writing.field) this.lastKey = { letter: level[0], field: byId("other"), before: byId("other").value, takeBack };
    };
    return {
      ...each(CONFIDENCES, setConfidence),
      ...each(mayMark ? ["note", "other"] : ["note"], write),
      ...(mayMark && reading.mode === "judge" && { disagree: () => mark(false), full: () => mark(true) }),
      ...(reading.remarks.justJudged && each(["cancel", "thisCase"], () => reading.turnToScreen())),
    };
  }

  /** What can be done to the reading in its present mode, one step at a time. */
  #steps() {
    const { reading } = this;
    const always = {
      previous: () => reading.go(reading.index - 1),
      next: () => reading.go(reading.index + 1),
      unread: () => reading.goToUnread(),
      conflict: () => reading.goToConflict(),
      undo: () => reading.undo(),
    };
    const files = this.#backend.download && {
      download: async () => {
        await reading.saveRemarks();
        say(`Saved as ${this.#backend.download()}`);
      },
      load: () => byId("file").click(),
    };
    const answers = reading.picture ? ["agree", "unsure", "unreadable"] : reading.damaged ? ["unreadable"] : [];
    const places = [...(reading.correction?.buttons ?? []), ...reading.findings.offered].map((_, index) => index + 1);
    const byMode = {
      judge: {
        ...each(answers, (answer) => reading.answer(answer)),
        ...(!reading.picture && { retry: () => reading.loadAgain() }),
      },
      correct: {
        ...each(places, (place) => {
          reading.correction.toggle(place);
          reading.correctionChanged();
        }),
        confirm: () => reading.confirmCorrection(),
        ...each(["cancel", "undo"], () => reading.judgeAgain()),
      },
      report: { ...each("123", (digit) => reading.classReport(digit)), revise: () => reading.judgeAgain() },
    };
    return { ...always, ...files, ...byMode[reading.mode] };
  }
}
