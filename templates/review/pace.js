const SETTLING_MS = 400;

/**
 * What the page is waiting for. A case takes no answer until it has been on screen through a short pause.
 * The body's `data-busy` lists the states that hold, and is absent when there are none.
 */
class Pace {
  #states = new Set();
  #timers = {};
  #inBackground = 0;

  is(state) {
    return this.#states.has(state);
  }

  settle() {
    this.hold("settling", SETTLING_MS);
  }

  /** Be in a state until so long after the last call. */
  hold(state, milliseconds, afterwards = () => {}) {
    clearTimeout(this.#timers[state]);
    this.#timers[state] = setTimeout(() => {
      this.release(state);
      afterwards();
    }, milliseconds);
    this.#set(state, true);
  }

  release(state) {
    clearTimeout(this.#timers[state]);
    this.#set(state, false);
  }

  /** Run one step at a time. A key pressed meanwhile is dropped: queued, it would judge the next image unseen. */
  async exclusively(step) {
    if (this.is("working")) return;
    showProblem("");
    this.#set("working", true);
    await step().catch((error) => showProblem(error.message));
    this.#set("working", false);
  }

  /** Run a step that the reader need not wait for. */
  async inBackground(step) {
    this.#set("pending", ++this.#inBackground > 0);
    await step().catch((error) => showProblem(error.message));
    this.#set("pending", --this.#inBackground > 0);
  }

  #set(state, holds) {
    this.#states[holds ? "add" : "delete"](state);
    if (this.#states.size) document.body.dataset.busy = [...this.#states].join(" ");
    else delete document.body.dataset.busy;
  }
}
