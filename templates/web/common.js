"use strict";

const TOKEN = new URLSearchParams(location.search).get("token");
/** Longer than the server waits for its database, so that a request that was given up is not stored later. */
const PATIENCE_MS = 90_000;
const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

/** Names, notes and reports reach a page only through this, as text nodes. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A key's name in lower case. Under a layout without Latin letters, the one at that place on a US keyboard. */
function keyOf({ key = "", code = "" }) {
  const place = code.match(/^(?:Key|Digit)(.)$/)?.[1];
  return (place && key.length === 1 && !/[ -~]/.test(key) ? place : key).toLowerCase();
}

/** What the browser keeps between visits, if it is allowed to. `write` returns whether it was. */
const kept = {
  read(key) {
    try {
      return JSON.parse(localStorage.getItem(key));
    } catch {
      return null;
    }
  },

  write(key, value) {
    try {
      localStorage.setItem(key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  },
};

/** A thing is missing or damaged, as against a request for it that did not get through. */
class Unavailable extends Error {}

function notAnswering() {
  throw new Error("The server is not answering. Try again, or start the command again and open its link; what was saved is kept.");
}

/** Ask the server, with `sent` as JSON if there is any. An error's message is meant for the user. */
async function request(path, sent, options = {}) {
  const headers = { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json" };
  const post = sent && { method: "POST", body: JSON.stringify(sent) };
  const response = await fetch(path, { ...post, ...options, headers, signal: AbortSignal.timeout(PATIENCE_MS) }).catch(notAnswering);
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const detail = isJson ? (await response.json()).detail : await response.text();
  const Kind = [404, 409].includes(response.status) ? Unavailable : Error;
  const message = Array.isArray(detail) ? detail[0].msg : detail || `The server answered with error ${response.status}.`;
  throw Object.assign(new Kind(message), { status: response.status });
}

async function servedPicture(key) {
  const response = await request(`/cases/${key}/image`);
  const url = URL.createObjectURL(await response.blob().catch(notAnswering));
  return { url, original: response.headers.get("X-Original") === "1" };
}

/** A picture that is ready for the viewer. */
async function decoded({ url, original }) {
  const image = Object.assign(new Image(), { src: url, alt: "Chest radiograph" });
  try {
    await image.decode();
  } catch {
    throw new Unavailable("This image could not be opened. If it came in a zip file, extract all of that first.");
  } finally {
    if (url.startsWith("blob:")) URL.revokeObjectURL(url);
  }
  return { image, original, width: image.naturalWidth, height: image.naturalHeight };
}

function saveFile(name, blob) {
  element("a", { href: URL.createObjectURL(blob), download: name }).click();
  return name;
}

function showProblem(message) {
  Object.assign(byId("problem"), { textContent: message, hidden: !message });
}

/**
 * Make a double click, or a double tap, one action. Its second half would land on whatever the first put
 * under the pointer. Only a control whose action `repeats` may be hit twice.
 */
function ignoreSecondClicks(repeats) {
  let last = null;
  let pressedWith = null;
  addEventListener("pointerdown", (event) => (pressedWith = event.pointerType), true);
  addEventListener("click", (event) => {
    if (!event.detail || !pressedWith) return; // From the keyboard, or passed on by a label.
    const touched = pressedWith !== "mouse";
    pressedWith = null;
    const control = event.target.closest("[data-action]");
    // Not every touch screen counts taps.
    const near = last && Math.hypot(event.clientX - last.x, event.clientY - last.y) < 24;
    const second = event.detail > 1 || (touched && near && event.timeStamp - last.time < 350);
    const again = control && control === last?.control && repeats(control.dataset.action);
    last = { x: event.clientX, y: event.clientY, time: event.timeStamp, control: second && !again ? null : control };
    // Enter should not press this button again.
    control?.blur();
    if (second && !again) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, true);
}
