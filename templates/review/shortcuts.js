const NEXT_LETTER_MS = 250;
const NEXT_LETTER_WHILE_MARKING_MS = 600;
const TYPING_MS = 900;
/** These store nothing, and what is typed after them belongs to what they open. */
const OPENERS = ["note", "other", "disagree"];

/**
 * Tells shortcuts from words that are typed outside a field. A letter acts only once no other has followed it.
 * Words go among the findings while those are being marked, and are ignored otherwise.
 */
class Shortcuts {
  #controls;
  #pace;
  #held = [];

  constructor(controls, pace) {
    this.#controls = controls;
    this.#pace = pace;
  }

  get amidWords() {
    return this.#held.length > 0 || this.#pace.is("typing");
  }

  /** A key that could be part of a word, with the action that it has, if any. */
  letter(text, action) {
    if (this.#pace.is("typing")) return this.#ignore(true);
    const actions = [...this.#held.map((key) => key.action), action];
    const [first, second] = actions;
    const opens = second ? second === "note" && CONFIDENCES.includes(first) : OPENERS.includes(first);
    const repeats = first && actions.every((each) => each === first);
    const withConfidence = actions.length === 2 && first && second && actions.some((each) => CONFIDENCES.includes(each));
    this.#held.push({ text, action });
    if (!repeats && !withConfidence) return this.#asWords();
    if (opens || (repeats && second in this.#controls.view)) return this.act();
    this.#pace.hold("listening", this.#field() ? NEXT_LETTER_WHILE_MARKING_MS : NEXT_LETTER_MS, () => this.act());
  }

  /** Take the letters that are waiting as shortcuts. */
  act() {
    const actions = this.#held.splice(0).map(({ action }) => action);
    this.#pace.release("listening");
    // A key that bounces is one press, but each press adjusts the view.
    const once = actions.filter((action, place) => action in this.#controls.view || actions.indexOf(action) === place);
    once.forEach((action) => this.#controls.perform(action));
  }

  #field() {
    return this.#controls.reading.mode === "correct" ? byId("other") : null;
  }

  #asWords() {
    const [field, words] = [this.#field(), this.#held.splice(0).map(({ text }) => text)];
    this.#pace.release("listening");
    if (!field) return this.#ignore(words.length > 1);
    field.focus();
    setText(field, field.value + words.join(""));
  }

  #ignore(saySo) {
    if (saySo) showProblem("That looks like typing, so the keys were ignored. Press N for a note, or O for a finding.");
    this.#pace.hold("typing", TYPING_MS);
  }
}

/**
 * The field that the reader is writing in. Losing the cursor, to a click or to Tab, does not end that: only
 * Escape or a step away does. So a letter is text however long the pause after it.
 */
const writing = {
  get field() {
    // A window in the background may get no focus events.
    return document.activeElement.closest("#note, #other") ?? document.querySelector(".writing");
  },

  begin(field) {
    for (const id of ["note", "other"]) byId(id).classList.toggle("writing", byId(id) === field);
  },

  end() {
    writing.field?.blur();
    writing.begin(null);
  },
};

function setText(field, text) {
  field.value = text.slice(0, field.maxLength);
  field.dispatchEvent(new Event("input"));
}
