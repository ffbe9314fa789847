/** The chosen images. The browser keeps them over a restart and a prune, and shares them between tabs. */
class Selection {
  #key;
  #ids = new Set();
  #onlyInMemory = false;

  constructor({ dataset, fingerprint }) {
    this.#key = `curate-explore:${dataset}`;
    // Where release 0.2 kept it.
    if (!kept.read(this.#key)) kept.write(this.#key, kept.read(`${this.#key}:${fingerprint}`) ?? []);
    this.#load();
    addEventListener("storage", (event) => event.key === this.#key && this.#load());
    addEventListener("beforeunload", (event) => this.#onlyInMemory && event.preventDefault());
  }

  has(id) {
    return this.#ids.has(id);
  }

  list() {
    return [...this.#ids];
  }

  set(ids, chosen) {
    for (const id of ids) this.#ids[chosen ? "add" : "delete"](id);
    byId("status").textContent = "";
    this.#onlyInMemory = !kept.write(this.#key, this.list());
    this.draw();
  }

  draw() {
    for (const box of document.querySelectorAll("input[data-image]")) box.checked = this.has(box.dataset.image);
    byId("selected").textContent = `${count(this.#ids.size)} selected`;
    const showing = link.read().has("selected");
    byId("selected").setAttribute("aria-pressed", showing);
    byId("selected").disabled = !this.#ids.size && !showing;
    for (const action of ["save", "deselect"]) document.querySelector(`[data-action=${action}]`).disabled = !this.#ids.size;
  }

  #load() {
    this.#ids = new Set(kept.read(this.#key));
    this.draw();
  }
}
