const VALUES_AT_FIRST = 10;
const OPEN_AT_FIRST = ["finding", "check", "split", "status"];
/** Without it, unticking the last status would bring back the default ones. */
const NO_STATUS = "none";
const count = (number) => number.toLocaleString("en");

/** One filter. Its rows are kept from one answer to the next, so that the focus stays where it is. */
class Facet {
  #key;
  #values = [];
  #rows = new Map();
  #all = false;
  #list = element("ul");
  #find = element("input", { type: "search", oninput: () => this.#drawRows() });
  #more = element("button", { type: "button", className: "plain", onclick: () => this.#showAll() });

  constructor({ key, title, values }) {
    this.#key = key;
    const open = OPEN_AT_FIRST.includes(key) || values.some(({ chosen }) => chosen);
    const many = values.length > 2 * VALUES_AT_FIRST;
    Object.assign(this.#find, { hidden: !many, placeholder: `Find among ${values.length}`, ariaLabel: `Find: ${title}` });
    this.section = element("details", { open }, element("summary", {}, title), this.#find, this.#list, this.#more);
    this.section.dataset.facet = key;
  }

  draw({ values }) {
    this.#values = values;
    this.#drawRows();
  }

  #showAll() {
    this.#all = !this.#all;
    this.#drawRows();
  }

  #drawRows() {
    const typed = this.#find.value.trim().toLowerCase();
    let shown = this.#values.filter(({ title }) => title.toLowerCase().includes(typed));
    const long = !this.#find.hidden && shown.length > VALUES_AT_FIRST;
    Object.assign(this.#more, { hidden: !long, textContent: this.#all ? "Show fewer" : `Show all ${shown.length}` });
    if (long) shown.sort((first, second) => second.count - first.count);
    if (long && !this.#all) shown = shown.filter(({ chosen }, place) => chosen || place < VALUES_AT_FIRST);
    const focused = document.activeElement;
    this.#list.replaceChildren(...shown.map((value) => this.#row(value)));
    if (this.#list.contains(focused)) focused.focus({ preventScroll: true });
  }

  #row({ value, title, count: rows, chosen }) {
    if (!this.#rows.has(value)) {
      const box = element("input", { type: "checkbox", value, onchange: () => this.#choose(value, box.checked) });
      this.#rows.set(value, element("li", {}, element("label", {}, box, element("span", {}, title), element("output"))));
    }
    const row = this.#rows.get(value);
    row.querySelector("input").checked = chosen;
    row.querySelector("output").value = count(rows);
    row.classList.toggle("empty", !rows && !chosen);
    return row;
  }

  #choose(value, chosen) {
    // The link is ahead of the last answer after quick clicks, but does not spell out the default statuses.
    const ticked = this.#values.filter((each) => each.chosen).map((each) => each.value);
    const before = this.#key !== "status" || link.read().has("status") ? link.read().getAll(this.#key) : ticked;
    const isStatus = this.#key === "status";
    const after = [...before.filter((other) => other !== value && !(isStatus && other === NO_STATUS)), ...(chosen ? [value] : [])];
    link.go({ [this.#key]: isStatus && !after.length ? NO_STATUS : after });
  }
}

class Filters {
  #facets = new Map();

  draw(facets) {
    for (const facet of facets) {
      if (!this.#facets.has(facet.key)) {
        this.#facets.set(facet.key, new Facet(facet));
        byId("facets").append(this.#facets.get(facet.key).section);
      }
      this.#facets.get(facet.key).draw(facet);
    }
    this.#drawChips(facets);
  }

  /** What narrows the view, each with a way to remove it. */
  #drawChips(facets) {
    const given = link.read();
    const chips = [];
    const add = (text, changes) => chips.push(element("a", { href: link.with(changes), title: "Remove" }, `${text} ×`));
    for (const key of link.filterKeys()) {
      const facet = facets.find((each) => each.key === key);
      for (const value of given.getAll(key)) {
        const title = facet?.values.find((each) => each.value === value)?.title ?? value;
        add(`${facet?.title ?? key}: ${title}`, { [key]: given.getAll(key).filter((other) => other !== value) });
      }
    }
    if (given.has("patient")) add(`Patient ${given.get("patient")}`, { patient: null });
    if (given.has("selected")) {
      for (const chip of chips) chip.className = "set-aside";
      chips.unshift(element("a", { href: link.toggledSelection(), title: "Back to the filters" }, "Selected ×"));
    }
    byId("chips").replaceChildren(...chips);
  }
}
