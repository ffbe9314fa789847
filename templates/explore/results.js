const COLUMNS = ["", "Image", "Labels", "Patient", "Split", "Status", "View", "Sex", "Age"];
const inWords = (name) => capitalised(name.replaceAll("_", " "));
const labelsOf = (tile) => tile.labels.join(", ") || "None of the findings";
const patientOf = ({ view, sex, age }) => [view, sex, age === null ? null : `${age} y`].filter(Boolean).join(" · ");

function scoreOf({ score }) {
  if (!score) return "";
  const { probability, finding, labelled, weak } = score;
  const remarks = [labelled ? "labelled present" : "labelled absent", weak && "the audit is weak here"];
  return `${probability.toFixed(2)} for ${finding} (${remarks.filter(Boolean).join("; ")})`;
}

/** A long ID by its two ends, since corpora tell theirs apart at either, so that the labels stay in view. */
const shortened = (id) => element("span", { title: id ?? "" }, id?.length > 20 ? `${id.slice(0, 7)}…${id.slice(-10)}` : (id ?? "–"));

function thumbnail(tile) {
  const absent = element("span", { className: "absent" }, "No image stored");
  if (!tile.pictured) return absent;
  const image = element("img", { alt: "", loading: "lazy", onerror: () => image.replaceWith(absent) });
  image.src = `/cases/${setup.firstKey + tile.key}/image?thumbnail=1&token=${encodeURIComponent(TOKEN)}`;
  return image;
}

function badges(tile) {
  const status = tile.status === "kept" ? [] : [element("span", { className: "badge status" }, inWords(tile.status))];
  return [...tile.checks.map((check) => element("span", { className: "badge" }, check)), ...status];
}

function opener(tile, ...children) {
  const anchor = element("a", { href: link.with({ image: tile.image_id }), className: "open" }, ...children);
  anchor.dataset.image = tile.image_id;
  return anchor;
}

function checkbox(tile) {
  const box = element("input", { type: "checkbox", tabIndex: -1, ariaLabel: `Select ${tile.image_id}` });
  box.dataset.image = tile.image_id;
  return element("label", { className: "choose" }, box);
}

function card(tile, withImage = true) {
  const picture = withImage ? [element("span", { className: "picture" }, thumbnail(tile))] : [];
  const lines = [
    element("b", { title: labelsOf(tile) }, labelsOf(tile)),
    element("span", { title: tile.image_id }, tile.image_id),
    element("span", {}, [tile.split, patientOf(tile)].filter(Boolean).join(" · ")),
    element("em", { className: tile.score?.weak ? "weak" : "" }, tile.score ? `Model: ${scoreOf(tile)}` : ""),
  ];
  const marks = element("span", { className: "marks" }, ...badges(tile));
  return element("li", { className: withImage ? "card" : "card bare" }, opener(tile, ...picture, ...lines, marks), checkbox(tile));
}

function asTable(tiles) {
  const extra = { Checks: (tile) => tile.checks.join(", "), Model: scoreOf };
  const used = Object.keys(extra).filter((title) => tiles.some(extra[title]));
  const row = (tile) => {
    const cells = [checkbox(tile), opener(tile, shortened(tile.image_id)), labelsOf(tile), shortened(tile.patient_id), tile.split];
    cells.push(inWords(tile.status), tile.view, tile.sex, tile.age, ...used.map((title) => extra[title](tile)));
    return element("tr", {}, ...cells.map((cell) => element("td", {}, cell ?? "–")));
  };
  const head = element("tr", {}, ...[...COLUMNS, ...used].map((title) => element("th", { scope: "col" }, title)));
  return element("table", {}, element("thead", {}, head), element("tbody", {}, ...tiles.map(row)));
}

function asCopies(tiles) {
  const groups = [...new Set(tiles.map(({ group }) => group))].map((group) => {
    const members = tiles.filter((tile) => tile.group === group);
    const crossed = [["split", "splits"], ["patient_id", "patients"]]
      .filter(([column]) => new Set(members.map((tile) => tile[column])).size > 1)
      .map(([, words]) => words);
    const title = crossed.length ? `Across ${crossed.join(" and ")}` : "Within one patient";
    return element("section", {}, element("h3", {}, title), element("ul", {}, ...members.map((tile) => card(tile))));
  });
  return element("div", { className: "copies" }, ...groups);
}

/** The page of rows, as a grid, a table or groups of copies. */
class Results {
  answer = { tiles: [], page: 1, pages: 1, total: 0 };

  draw(answer, asGrid) {
    const { tiles, total, page, pages } = (this.answer = answer);
    const hadFocus = byId("results").contains(document.activeElement);
    const grid = () => element("ul", { className: "grid" }, ...tiles.map((tile) => card(tile)));
    const layout = !asGrid ? asTable : answer.grouped ? asCopies : grid;
    const nothing = element("p", { className: "nothing" }, "No image passes these filters. Rows that the build left out are under Status.");
    byId("results").replaceChildren(tiles.length ? layout(tiles) : nothing);
    byId("results").scrollTop = 0;
    // Tab enters the results once; the arrows move within them.
    this.#openers().forEach((anchor, place) => (anchor.tabIndex = place ? -1 : 0));
    if (hadFocus) this.#openers()[0]?.focus();
    byId("total").textContent = `${count(total)} ${total === 1 ? "image" : "images"}`;
    byId("close-filters").textContent = `Close and show ${count(total)}`;
    const notice = ({ text, remedy, changes }) =>
      element("p", {}, `${text} `, remedy ? element("a", { href: link.with(changes) }, remedy) : "");
    byId("notices").replaceChildren(...answer.notices.map(notice));
    byId("page").textContent = `${count(page)} of ${count(pages)}`;
    document.querySelector("[data-action=previousPage]").disabled = page === 1;
    document.querySelector("[data-action=nextPage]").disabled = page === pages;
  }

  focus(imageId) {
    this.#openers().find((anchor) => anchor.dataset.image === imageId)?.focus();
  }

  /** Move the focus by one place sideways, or to the nearest in the row above or below. */
  move(right, down) {
    const openers = this.#openers();
    const place = openers.indexOf(document.activeElement);
    if (place < 0) return openers[0]?.focus();
    const from = openers[place].getBoundingClientRect();
    const distance = (anchor) => {
      const { x, y } = anchor.getBoundingClientRect();
      return (y - from.y) * down > 4 ? Math.abs(y - from.y) * 100 + Math.abs(x - from.x) : Infinity;
    };
    const beyond = openers.filter((anchor) => distance(anchor) < Infinity).sort((a, b) => distance(a) - distance(b));
    (down ? beyond[0] : openers[place + right])?.focus();
  }

  #openers() {
    return [...byId("results").querySelectorAll(".open")];
  }
}
