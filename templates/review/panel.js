/* Draws the state of a `Reading`. */

const ANSWERS = ["agree", "disagree", "unsure", "unreadable"];
const CONFIDENCES = ["low", "medium", "high"];
const SUPPORT_TITLES = { reader: "Me", dataset: "The dataset", both: "Both of us", neither: "Neither" };
const control = (action) => document.querySelector(`[data-action=${action}]`);

/** The sides that a report can take after a verdict, each under the digit that chooses it. */
function supportChoices(verdict) {
  if (verdict.answer === "disagree") return { 1: "reader", 2: "dataset", 3: "neither" };
  return verdict.answer === "agree" ? { 1: "both", 3: "neither" } : { 2: "dataset", 3: "neither" };
}

class Panel {
  #setup;
  #findings;

  constructor(setup, findings) {
    this.#setup = setup;
    this.#findings = findings;
    const ticks = setup.cases.map((_, index) => element("i", { title: `Case ${index + 1}` }));
    byId("strip").append(...ticks);
    byId("strip").classList.toggle("dense", ticks.length > 300);
  }

  draw(reading) {
    const { item, verdict, mode } = reading;
    const layoutOf = (name) => (name === "loading" ? "judge" : name);
    // On a phone, a panel that stayed scrolled would offer Agree with the new case's labels out of sight.
    const newCase = mode === "loading" && !writing.field;
    if (newCase || layoutOf(document.body.dataset.mode) !== layoutOf(mode)) document.querySelector("aside").scrollTop = 0;
    document.body.dataset.mode = mode;
    this.#drawProgress(reading);
    byId("patient").textContent = [item.view, item.sex, item.age === null ? null : `${item.age} y`]
      .filter(Boolean)
      .join(" · ");
    this.#drawClaim(item);
    Object.assign(byId("given"), {
      hidden: !verdict,
      className: this.#findings.readBeyondAsking(item, verdict) ? "" : (verdict?.answer ?? ""),
      textContent: verdict ? this.describe(item, verdict) : "",
    });
    for (const action of ANSWERS) control(action).setAttribute("aria-pressed", action === verdict?.answer);
    for (const action of [...ANSWERS, "full"]) {
      control(action).disabled = !reading.picture && !(action === "unreadable" && reading.damaged);
    }
    control("retry").hidden = mode === "loading" || Boolean(reading.picture);
    this.drawRemarks(reading);
    this.#drawConflicts(reading);
    if (mode === "correct") this.#drawCorrection(reading.correction);
    if (mode === "report") this.#drawSupports(verdict, reading.journal.supports(verdict));
    else byId("report").replaceChildren();
  }

  drawRemarks({ remarks }) {
    const judged = `case ${this.#setup.cases.indexOf(remarks.justJudged) + 1}`;
    const [confidence, note] = [remarks.stays("confidence"), remarks.stays("note")];
    const staying = confidence ? `${note ? "and note " : ""}for ${judged}` : `here, but note for ${judged}`;
    byId("remarks-for").textContent = remarks.justJudged ? staying : "optional";
    byId("remarks").classList.toggle("staying", Boolean(remarks.justJudged));
    for (const level of CONFIDENCES) control(level).setAttribute("aria-pressed", level === remarks.shown("confidence"));
    byId("note").placeholder = note ? `Note for ${judged}, just judged` : "Note";
    // Setting it anew would move the cursor.
    if (byId("note").value !== remarks.shown("note")) byId("note").value = remarks.shown("note");
  }

  #drawConflicts(reading) {
    const open = this.#setup.cases.filter((item) => reading.disputed(item).length).length;
    const titles = reading.disputed(reading.item).map((name) => this.#findings.get(name).title);
    control("conflict").hidden = !open;
    control("conflict").firstChild.textContent = `Conflicts: ${open}`;
    byId("disputed").hidden = !titles.length;
    byId("disputed").textContent = `Your reading of ${titles.join(", ")} is in conflict with another. Change it or keep it.`;
  }

  /** Lay a report out by section, scrolled to its findings, which follow the history and technique. */
  showReport(text) {
    const sections = text.trim().split(/\n\s*\n|\n(?=\s*(?:[A-Z][A-Z ]+:|\d+\.\s))/);
    const paragraphs = sections.map((section) => {
      const [, heading = "", rest] = section.trim().match(/^([A-Z][A-Z ]+:)?(.*)$/s);
      return element("p", {}, element("b", {}, heading), rest);
    });
    byId("report").replaceChildren(...paragraphs);
    const findings = paragraphs.find((paragraph) => /^(FINDINGS|IMPRESSION)/.test(paragraph.textContent));
    byId("report").scrollTop = findings ? findings.offsetTop - 8 : 0;
  }

  #drawClaim({ labels, listed = Object.keys(labels) }) {
    const present = this.#findings.present(labels).map(({ title, meaning }) =>
      element("li", {}, title, ...(meaning ? [element("small", { textContent: meaning })] : [])),
    );
    byId("labels").replaceChildren(...(present.length ? present : [element("li", {}, "None of the findings")]));
    byId("labels").classList.toggle("crowded", this.#findings.many && present.length > 3);
    const absent = listed
      .filter((name) => labels[name] === 0 && name !== this.#findings.normal)
      .map((name) => this.#findings.get(name))
      .map(({ title, meaning }) => (meaning ? `${title} (${meaning})` : title));
    const unlisted = Object.keys(labels).length - listed.length;
    byId("absent").replaceChildren(
      absent.length ? `Absent: ${absent.join(", ")}` : "",
      unlisted ? element("small", {}, `Not asked: ${unlisted} more. Disagree to add any.`) : "",
    );
  }

  #drawProgress({ index, journal }) {
    const { cases } = this.#setup;
    const standing = journal.standing();
    const read = cases.filter((item) => standing.has(item.key)).length;
    byId("position").textContent = `Case ${index + 1} of ${cases.length}`;
    byId("progress").textContent = `${read} read · ${cases.length - read} to go`;
    byId("finished").hidden = read < cases.length;
    cases.forEach((item, position) => {
      const answer = standing.get(item.key)?.answer ?? "";
      byId("strip").children[position].className = position === index ? `${answer} current` : answer;
    });
    control("previous").disabled = index === 0;
    control("next").disabled = index === cases.length - 1;
    control("undo").disabled = read === 0;
    document.querySelector("footer [data-action=unread]").disabled = read === cases.length;
  }

  #drawCorrection({ marks, buttons, others, full }) {
    byId("correct").classList.toggle("full", full);
    byId("correct-title").textContent = full ? "Mark all that is present. The rest is absent." : "Mark all that you see";
    const findings = buttons.map((name) => this.#findings.get(name));
    const own = findings.map(({ name, title, meaning }, position) =>
      Object.assign(this.#choice(position + 1, title, marks[name] === 1), {
        disabled: !Object.hasOwn(marks, name),
        title: meaning || title,
      }),
    );
    const more = this.#findings.offered.map((name, position) =>
      this.#choice(buttons.length + position + 1, capitalised(name), others.has(name)),
    );
    this.#replaceChoices("findings", own);
    this.#replaceChoices("others", more);
    const explained = findings.slice(0, this.#findings.digits).filter(({ meaning }) => meaning);
    byId("meanings").textContent = explained.map(({ title, meaning }) => `${title}: ${meaning}.`).join("\n");
  }

  #drawSupports(verdict, chosen) {
    const sides = Object.entries(supportChoices(verdict));
    this.#replaceChoices(
      "supports",
      sides.map(([digit, side]) => this.#choice(digit, SUPPORT_TITLES[side], side === chosen)),
    );
  }

  #choice(digit, text, pressed) {
    const button = element("button", { type: "button" }, element("span", {}, text));
    if (digit <= this.#findings.digits) button.append(element("kbd", {}, `${digit}`));
    button.dataset.action = digit;
    button.setAttribute("aria-pressed", pressed);
    return button;
  }

  #replaceChoices(id, buttons) {
    const shown = [...byId(id).children];
    // A button that is replaced between a press and its release gets no click.
    if (shown.length === buttons.length && shown.every((button, place) => button.isEqualNode(buttons[place]))) return;
    const focused = shown.indexOf(document.activeElement);
    byId(id).replaceChildren(...buttons);
    buttons[focused]?.focus();
  }

  describe(item, verdict) {
    if (!verdict) return "It is unread.";
    const { answer, reading, other_findings } = verdict;
    const marking = this.#setup.simulated ? " (simulated)" : "";
    const full = this.#findings.readBeyondAsking(item, verdict);
    if (answer !== "disagree" && !full) {
      const words = { agree: "You agreed", unsure: "You were unsure", unreadable: "You found it unreadable" };
      return `${words[answer]}${marking}.`;
    }
    const seen = [...this.#findings.present(reading).map(({ title }) => title), ...other_findings.map(capitalised)];
    return `You read it ${full ? "in full " : ""}as ${seen.join(", ") || "none of the findings"}${marking}.`;
  }
}
