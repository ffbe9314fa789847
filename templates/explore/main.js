/* Keys and buttons name the same actions. Each changes the link or the selection, and the page follows. */

const KEYS = {
  arrowleft: "left", arrowright: "right", arrowup: "up", arrowdown: "down", " ": "toggle", x: "toggle",
  "[": "previousPage", "]": "nextPage", p: "previousPage", n: "nextPage",
  "/": "search", a: "selectAll", s: "save", t: "layout", "?": "help", escape: "closeFilters",
};
const DETAIL_KEYS = { arrowleft: "previous", arrowright: "next", " ": "toggle", x: "toggle", s: "save", "?": "help", ...VIEW_KEYS };
const SEARCH_PAUSE_MS = 200;

const setup = JSON.parse(byId("setup").textContent);
const selection = new Selection(setup);
const [filters, results, detail] = [new Filters(), new Results(), new Detail(setup.images)];
const asGrid = () => setup.images && link.read().get("layout") !== "table";
let shownLink = null;
let drawing = Promise.resolve();
let waiting = 0;
/** The image of the view that was last opened. A look at a copy or another study leaves it as it is. */
let place = null;
let searchPause = null;

/** Run a step, showing its error if it has one. The body is `data-busy` until all are done. */
async function attempt(step) {
  waiting += 1;
  document.body.dataset.busy = "working";
  try {
    await step();
  } catch (error) {
    byId("detail").close();
    showProblem(error.message);
  } finally {
    if (!--waiting) delete document.body.dataset.busy;
  }
}

async function drawRows(wanted) {
  const given = link.read();
  if (document.activeElement !== byId("search")) byId("search").value = given.get("q") ?? "";
  byId("order").value = given.get("order") ?? "";
  byId("about-finding").value = given.get("about") ?? "";
  for (const select of document.querySelectorAll("select")) select.selectedIndex = Math.max(0, select.selectedIndex);
  byId("about-finding").parentElement.hidden = !/^(doubt|error:)/.test(byId("order").value);
  const answer = await request("/rows", link.view(selection)).then((response) => response.json(), (error) => {
    shownLink = null;
    throw error;
  });
  if (wanted !== shownLink || !requireCurrent(answer)) return;
  showProblem(answer.problems.join(" "));
  results.draw(answer, asGrid());
  filters.draw(answer.facets);
  document.querySelector("[data-action=layout]")?.setAttribute("aria-pressed", !asGrid());
}

async function follow() {
  const rowsLink = link.with({ image: null });
  if (rowsLink !== shownLink) drawing = drawRows((shownLink = rowsLink));
  await drawing;
  const [left, imageId] = [detail.imageId, link.read().get("image")];
  if (left === null && imageId !== null) place = imageId;
  selection.draw();
  await detail.show(imageId);
  if (left !== null && imageId === null) results.focus(place);
  selection.draw();
}

/** Open the next or previous image of the view, on another page if need be. */
async function step(direction) {
  const { tiles, page, pages } = results.answer;
  const at = tiles.findIndex((tile) => tile.image_id === place);
  let next = tiles[at < 0 ? 0 : at + direction];
  if (!next && page + direction >= 1 && page + direction <= pages) {
    link.go({ page: page + direction }, { replace: true });
    await drawing;
    next = results.answer.tiles.at(direction > 0 ? 0 : -1);
  }
  if (next) link.go({ image: (place = next.image_id) }, { replace: true });
}

function turn(direction) {
  const { page, pages } = results.answer;
  link.go({ page: clamp(page + direction, 1, pages) });
}

/** Put what has been typed into the link now, so that the next key or click acts on it. */
function applySearch() {
  if (searchPause === null) return;
  clearTimeout(searchPause);
  searchPause = null;
  link.go({ q: byId("search").value || null }, { replace: link.read().has("q") });
}

function showFilters(shown) {
  document.body.classList.toggle("filtering", shown);
  document.querySelector("[data-action=filters]").setAttribute("aria-pressed", shown);
}

async function selectAll() {
  applySearch();
  const ids = await (await request("/image-ids", { ...link.view(selection), selected: selection.list() })).json();
  selection.set(ids, true);
  if (results.answer.grouped) byId("status").textContent = "One image of each group is left out, so that pruning keeps it.";
}

async function save() {
  if (!selection.list().length) return;
  const table = await request("/table", { only: selection.list() });
  saveFile(`${setup.dataset}-selection.csv`, await table.blob());
  // A browser renames a second file of the same name.
  byId("status").textContent = "Saved as your newest download. To remove these: curate prune DATASET --list FILE";
  const whole = Number(table.headers.get("X-Whole-Groups"));
  if (whole) showProblem(`Groups of copies that are selected whole: ${count(whole)}. Pruning would leave no image of them.`);
}

const actions = {
  ...detail.viewer.actions,
  left: () => results.move(-1, 0),
  right: () => results.move(1, 0),
  up: () => results.move(0, -1),
  down: () => results.move(0, 1),
  previous: () => step(-1),
  next: () => step(1),
  previousPage: () => turn(-1),
  nextPage: () => turn(1),
  close: () => byId("detail").close(),
  search: () => byId("search").select(),
  help: () => byId("help").showModal(),
  filters: () => showFilters(!document.body.classList.contains("filtering")),
  closeFilters: () => showFilters(false),
  layout: () => link.go({ layout: asGrid() ? "table" : null }),
  toggle: () => {
    const imageId = document.activeElement.dataset.image ?? detail.imageId;
    if (imageId) selection.set([imageId], !selection.has(imageId));
  },
  selectAll,
  deselect: () => {
    const chosen = selection.list();
    if (chosen.length > 1 && !confirm(`Deselect all ${count(chosen.length)} images?`)) return;
    selection.set(chosen, false);
    if (link.read().has("selected")) link.open(link.toggledSelection(), { replace: true });
  },
  selected: () => link.open(link.toggledSelection()),
  save,
};

addEventListener("hashchange", () => attempt(follow));
byId("detail").addEventListener("close", () => !byId("detail").open && link.read().has("image") && link.go({ image: null }));
byId("order").addEventListener("change", ({ target }) => link.go({ order: target.value || null }));
byId("about-finding").addEventListener("change", ({ target }) => link.go({ about: target.value || null }));
byId("search").addEventListener("blur", applySearch);
byId("search").addEventListener("input", () => {
  clearTimeout(searchPause);
  searchPause = setTimeout(applySearch, SEARCH_PAUSE_MS);
});

addEventListener("keydown", (event) => {
  const { target } = event;
  const key = keyOf(event);
  if (target.id === "search" && key === "enter") return target.blur();
  const pressesControl = key === " " && target.matches("button, summary, input");
  if (pressesControl || target.matches("select, [type=search]") || byId("help").open) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const action = byId("detail").open ? (event.shiftKey && SHIFTED_VIEW_KEYS[key]) || DETAIL_KEYS[key] : KEYS[key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || !["toggle", "save", "selectAll", "layout"].includes(action)) attempt(actions[action]);
});

let lastTicked = null;
ignoreSecondClicks((action) => action in detail.viewer.actions || /^(previous|next)/.test(action));
addEventListener("click", (event) => {
  const { target } = event;
  const action = target.closest("[data-action]")?.dataset.action;
  if (action) attempt(actions[action]);
  if (!target.matches("input[data-image]")) return;
  // With Shift, everything since the last box that was clicked.
  const shown = results.answer.tiles.map((tile) => tile.image_id);
  const ends = [lastTicked, target.dataset.image].map((id) => shown.indexOf(id)).sort((a, b) => a - b);
  lastTicked = target.dataset.image;
  selection.set(event.shiftKey && ends[0] >= 0 ? shown.slice(ends[0], ends[1] + 1) : [lastTicked], target.checked);
});

resumeTheView();
watchTheServer();
attempt(follow);
