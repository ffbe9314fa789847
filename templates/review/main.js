const KEYS = {
  a: "agree", d: "disagree", u: "unsure", x: "unreadable", e: "full", v: "revise", z: "undo",
  l: "low", m: "medium", h: "high", n: "note", o: "other", enter: "confirm", escape: "cancel",
  arrowleft: "previous", arrowright: "next", j: "unread", k: "conflict", arrowup: "scrollUp", arrowdown: "scrollDown",
  t: "retry", s: "download", "?": "help", ...VIEW_KEYS,
};
const SHIFTED_KEYS = { o: "load", ...SHIFTED_VIEW_KEYS };
const NOTE_PAUSE_MS = 2000;

function listenToKeys(controls, pace) {
  const { reading, shortcuts } = controls;

  function inField(event, key) {
    // In a note, Enter starts a new line.
    const enters = key === "enter" && !event.repeat && (event.target.id !== "note" || event.ctrlKey || event.metaKey);
    if (key !== "escape" && !enters) return;
    event.preventDefault();
    writing.end();
    if (enters && event.target.id === "other") controls.perform("confirm");
  }

  addEventListener("keydown", (event) => {
    const { target } = event;
    const key = keyOf(event);
    const pressesButton = target.matches("button") && (key === "enter" || key === " ");
    if (pressesButton && (event.repeat || pace.is("typing"))) event.preventDefault();
    if ((pressesButton && !(key === " " && shortcuts.amidWords)) || document.querySelector("dialog[open]") || event.isComposing) return;
    if (target.matches("input, textarea")) return inField(event, key);
    const withControl = event.ctrlKey || event.metaKey;
    if (event.altKey || (withControl && (key !== "z" || event.shiftKey))) return;
    if (writing.field && key === "escape") return writing.end();
    // The browser gives the key to whatever has the cursor once this handler is done.
    if (writing.field && (key.length === 1 || key === "backspace")) return writing.field.focus();
    const isDigit = /^\d$/.test(key);
    const action = (event.shiftKey && SHIFTED_KEYS[key]) || KEYS[key] || (isDigit ? key : undefined);
    const isText = /^[\p{L} ,.']$/u.test(key) || (isDigit && reading.mode === "report") || (key.length === 1 && pace.is("typing"));
    if (isText && !withControl && !event.repeat) {
      event.preventDefault();
      // While findings are marked, a letter that does nothing there begins a word.
      shortcuts.letter(event.key, reading.mode !== "correct" || controls.offers(action) ? action : undefined);
    } else if (action && !(isText && pace.is("typing"))) {
      if (!event.repeat || action in controls.view) shortcuts.act();
      if (controls.offers(action)) event.preventDefault();
      controls.perform(action, event.repeat);
    }
  });
}

function listenToPointers(controls, viewer) {
  const { reading, shortcuts } = controls;
  ignoreSecondClicks((action) => action in viewer.actions || STEPPING.includes(action));
  addEventListener("pointerdown", () => shortcuts.act(), true);
  // A closer look at the film leaves the cursor, and so a touch screen's keyboard, where it is.
  byId("viewer").addEventListener("mousedown", (event) => document.activeElement === writing.field && event.preventDefault());
  for (const type of ["pointerdown", "wheel"]) byId("stage").addEventListener(type, () => controls.handledFilm());
  addEventListener("click", ({ target }) => {
    const button = target.closest("[data-action]");
    if (button) controls.perform(button.dataset.action);
    const tick = [...byId("strip").children].indexOf(target);
    if (tick < 0) return;
    writing.end();
    controls.run(() => reading.go(tick));
  });
}

function listenToFields(controls) {
  const { reading } = controls;
  let pause;
  byId("note").addEventListener("blur", () => controls.saveRemarks());
  byId("note").addEventListener("input", ({ target }) => {
    reading.remark("note", target.value);
    clearTimeout(pause);
    pause = setTimeout(() => controls.saveRemarks(), NOTE_PAUSE_MS);
  });
  for (const field of [byId("note"), byId("other")]) {
    field.addEventListener("focus", () => writing.begin(field));
    field.addEventListener("blur", () => (controls.lastKey = null));
    // "nodule", "opacity" and "mass" begin with keys that may have acted before the rest was typed.
    field.addEventListener("input", () => {
      if (reading.mode !== "correct" || controls.lastKey?.field !== field) return;
      const { letter, before, takeBack } = controls.lastKey;
      const words = letter + field.value.slice(before.length);
      if (words.length !== 4 || !field.value.startsWith(before) || !reading.findings.begunBy(words)) return;
      controls.lastKey = null;
      takeBack?.();
      setText(field, before);
      byId("other").focus();
      setText(byId("other"), byId("other").value + words);
    });
  }
}

function listenToTheWindow(controls, backend) {
  const { reading } = controls;
  // A page that is closing has no time to wait its turn.
  addEventListener("pagehide", () => reading.storeRemarks().catch(() => {}));
  addEventListener("beforeunload", (event) => {
    if (reading.wouldLoseWork) event.preventDefault();
    reading.storeRemarks().catch(() => {});
  });
  // If the server has gone, the next save says so.
  addEventListener("focus", () => reading.refresh().catch(() => {}));
  byId("file")?.addEventListener("change", ({ target }) => {
    const [file] = target.files;
    if (file) controls.run(async () => reading.restore(await backend.entriesIn(file)));
    target.value = "";
  });
}

/** The last name is offered but not assumed, since readers may share a computer. */
async function askName(pack) {
  const [dialog, storageKey] = [byId("sign-in"), `curate-reader:${pack.name}`];
  const name = () => byId("name").value.normalize().trim().replace(/\s+/g, " ");
  byId("name").value = kept.read(storageKey) ?? "";
  do {
    dialog.showModal();
    byId("name").select();
    await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  } while (!name());
  byId("name").blur();
  kept.write(storageKey, name());
  return name();
}

async function main() {
  const setup = JSON.parse(byId("setup").textContent);
  const reader = setup.reader ?? (await askName(setup.pack));
  const backend = setup.pack ? new PackBackend(setup, reader) : new ServerBackend();
  const viewer = new Viewer();
  const pace = new Pace();
  const reading = new Reading(setup, backend, viewer, pace);
  const controls = new Controls(reading, backend, viewer, pace);
  byId("reader").textContent = reader;
  listenToKeys(controls, pace);
  listenToPointers(controls, viewer);
  listenToFields(controls);
  listenToTheWindow(controls, backend);
  await pace.exclusively(() => reading.inTurn(() => reading.start()));
  if (reading.mode === "judge" && !reading.journal.verdicts.length) byId("help").showModal();
}

main();
