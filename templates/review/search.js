const MOST_SUGGESTED = 6;

/** Suggests findings for the words being typed, which are those after the field's last comma. */
class Search {
  #field = byId("other");
  #list = byId("suggestions");
  #reading;
  #options = [];
  #active = 0;

  constructor(reading) {
    this.#reading = reading;
    this.#field.addEventListener("input", () => {
      reading.correctionChanged();
      this.#suggest();
    });
    this.#field.addEventListener("blur", () => this.#show([]));
    this.#field.addEventListener("keydown", (event) => this.#onKey(event));
    // Keeps the focus, and so a touch screen's keyboard, in the field.
    this.#list.addEventListener("mousedown", (event) => event.preventDefault());
  }

  /** Bring some of the field's words to its end, and suggest findings for them. */
  ask(words) {
    const rest = this.#field.value.split(/[,;|]/).map(tidyWords).filter((other) => other && other !== words);
    this.#field.value = [...rest, words].join(", ");
    this.#field.focus();
    this.#suggest();
  }

  #split() {
    const [, before, typed] = this.#field.value.match(/^(.*[,;|])?(.*)$/s);
    return { before: before ? `${before} ` : "", typed: typed.trim() };
  }

  #suggest() {
    const { findings, correction } = this.#reading;
    const { item } = correction;
    const { typed } = this.#split();
    const meant = findings.meantBy(item, tidyWords(typed));
    const exact = Object.hasOwn(item.labels, findings.meaningOf(typed));
    // Several words that are understood already show on the buttons.
    if ((meant.length && !exact) || (exact && !findings.many)) return this.#show([]);
    const matching = findings.matching(item, typed);
    const named = findings.namedIn(item, typed).filter((finding) => !matching.includes(finding) && !correction.reading[finding.name]);
    const options = [...matching, ...named]
      .slice(0, MOST_SUGGESTED)
      .map(({ name, title }) => ({ name, title, hint: correction.reading[name] ? "already marked" : "" }));
    if (!findings.many && !options.length) return this.#show([]);
    const hint = `in your own words${named.length ? `, without ${named.map(({ title }) => title).join(" or ")}` : ""}`;
    const own = typed && !exact ? [{ title: `“${typed}”`, hint }] : [];
    // Enter must not turn "pericardial effusion" into a pleural one, so such a suggestion waits to be chosen.
    this.#show([...options, ...own], options.length && !matching.length ? -1 : 0);
  }

  #show(options, active = 0) {
    [this.#options, this.#active] = [options, active];
    const items = options.map((option, place) => {
      const properties = { id: `suggestion-${place}`, onclick: () => this.#pick(option) };
      const item = element("li", properties, option.title, element("small", { className: "quiet" }, option.hint));
      item.setAttribute("role", "option");
      item.setAttribute("aria-selected", place === active);
      return item;
    });
    this.#list.replaceChildren(...items);
    this.#field.setAttribute("aria-expanded", items.length > 0);
    this.#field.setAttribute("aria-activedescendant", items[active]?.id ?? "");
  }

  #onKey(event) {
    const count = this.#options.length;
    const step = { ArrowDown: 1, ArrowUp: this.#active < 0 ? count : count - 1, Enter: 0 }[event.key];
    if (!count || step === undefined || event.isComposing || (!step && (this.#active < 0 || event.repeat))) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "Enter") this.#pick(this.#options[this.#active]);
    else this.#show(this.#options, (this.#active + step) % count);
  }

  /** Choosing a finding marks it and never clears it. Words that name another as well stay, to be chosen from again. */
  #pick({ name }) {
    const { findings, correction } = this.#reading;
    const { before, typed } = this.#split();
    const isLeft = (finding) => finding.name !== name && !correction.reading[finding.name];
    const namesMore = name && !findings.matching(correction.item, typed).length && findings.namedIn(correction.item, typed).some(isLeft);
    this.#field.value = name ? before : `${before}${typed}, `;
    if (name) correction.mark(name);
    else correction.ownWords.add(tidyWords(typed));
    if (namesMore) this.#field.value += typed;
    showProblem("");
    this.#reading.correctionChanged();
    this.#suggest();
  }
}
