const SETTINGS = ["q", "patient", "selected", "order", "about", "layout", "page", "image"];

/** The whole view lives in the address after `#`, so that each has a link and Back works. */
const link = {
  read: () => new URLSearchParams(location.hash.slice(1)),

  /** The present link with some keys set to a value, a list of them, or null. A new filter goes to page 1, and leaves the selection's view. */
  with(changes) {
    const next = link.read();
    if (Object.keys(changes).some((key) => !["image", "layout"].includes(key))) next.delete("page");
    if (Object.keys(changes).some((key) => !SETTINGS.includes(key) || ["q", "patient"].includes(key))) next.delete("selected");
    for (const [key, values] of Object.entries(changes)) {
      next.delete(key);
      for (const value of [values ?? []].flat()) next.append(key, value);
    }
    return `#${next}`;
  },

  go: (changes, options) => link.open(link.with(changes), options),

  open(address, { replace = false } = {}) {
    history[replace ? "replaceState" : "pushState"](null, "", address);
    dispatchEvent(new Event("hashchange"));
  },

  /** Into the selection's view and out again. `selected` holds the page to come back to. */
  toggledSelection() {
    const given = link.read();
    if (!given.has("selected")) return link.with({ selected: given.get("page") ?? 1 });
    return link.with({ selected: null, page: given.get("selected") === "1" ? null : given.get("selected") });
  },

  filterKeys: () => [...new Set(link.read().keys())].filter((key) => !SETTINGS.includes(key)),

  /** The view as the server takes it. */
  view(selection) {
    const given = link.read();
    return {
      filters: Object.fromEntries(link.filterKeys().map((key) => [key, given.getAll(key)])),
      text: given.get("q") ?? "",
      patient: given.get("patient"),
      only: given.has("selected") ? selection.list() : null,
      order: given.get("order") ?? "",
      about: given.get("about") ?? "",
      page: parseInt(given.get("page")) || 1,
    };
  },
};
