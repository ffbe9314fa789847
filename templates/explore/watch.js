const WATCH_MS = 3000;

/** Load the page anew if an answer came from another reading of the dataset. The link and the selection stay. */
function requireCurrent({ version }) {
  if (version !== setup.version) location.reload();
  return version === setup.version;
}

/** Notice a prune, or a restart of the server, without waiting for a click. */
function watchTheServer() {
  const look = async () => {
    try {
      requireCurrent({ version: await (await request("/version")).json() });
    } catch (error) {
      // A new server refuses the old token, but sends the page's own address on to the new one.
      if (error.status === 403) location.reload();
      else if (error.status) showProblem(error.message);
    }
  };
  const lookNowAndThen = () => setTimeout(() => (document.hidden ? Promise.resolve() : look()).then(lookNowAndThen), WATCH_MS);
  lookNowAndThen();
  addEventListener("focus", look);
}

/** The first time that a new start's bare link is opened, it shows the view that was left. */
function resumeTheView() {
  const storageKey = `curate-explore-view:${setup.dataset}`;
  const left = kept.read(storageKey);
  if (left && left.start !== setup.start && !location.hash) history.replaceState(null, "", left.view);
  const keep = () => kept.write(storageKey, { start: setup.start, view: link.with({ image: null }) });
  keep();
  addEventListener("hashchange", keep);
}
