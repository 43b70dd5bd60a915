// The page's state lives in its address, so reloading, Back and a pasted link all work.
// Components change the address, and redraw when it changes.

/** @import { Parameters } from "./types.js" */
import { encode } from "./api.js";

export const NO_MOMENT = { video: "", start: "", end: "", sentence: "", item: "", label: "" };

/** @type {[string[], () => unknown][]} */
const listeners = [];
/** @type {Record<string, string | undefined>} */
export let address = {};

/** @param {Parameters} changes */
export function go(changes, { replace = false } = {}) {
  const hash = encode({ ...address, ...changes });
  if (hash === encode(address)) return;
  try {
    history[replace ? "replaceState" : "pushState"](null, "", `#${hash}`);
  } catch {
    // Safari allows only so many changes a minute. The next one catches up.
  }
  adopt(hash);
}

/**
 * Calls the listener whenever one of these keys changes.
 * @param {string[]} keys
 * @param {() => unknown} listener
 */
export function watch(keys, listener) {
  listeners.push([keys, listener]);
}

/** @param {string[]} keys */
export const pick = (keys) => Object.fromEntries(keys.map((key) => [key, address[key]]));

export function readAddress() {
  adopt(location.hash.slice(1));
}

/** Calls every listener, as the page starts. */
export function start() {
  addEventListener("popstate", readAddress);
  for (const [, listener] of listeners) listener();
}

/** @param {string} hash */
function adopt(hash) {
  const before = address;
  const next = Object.fromEntries(new URLSearchParams(hash));
  address = next;
  for (const [keys, listener] of listeners) {
    if (keys.some((key) => before[key] !== next[key])) listener();
  }
}
