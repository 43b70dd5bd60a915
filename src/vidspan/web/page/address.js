// The page's state lives in its address, so reloading, Back and a pasted link all work.
// Components change the address, and redraw when it changes.

import { encode } from "./api.js";

/** The open moment. `item` is the card that it came from, and `label` the label that it edits. */
export const NO_MOMENT = { video: "", start: "", end: "", sentence: "", item: "", label: "" };

const read = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const listeners = [];
export let address = read();

export function go(changes, { replace = false } = {}) {
  const hash = encode({ ...address, ...changes });
  if (hash === encode(address)) return;
  try {
    history[replace ? "replaceState" : "pushState"](null, "", `#${hash}`);
  } catch {
    // Safari allows only so many changes a minute. The next one catches up.
  }
  adopt(Object.fromEntries(new URLSearchParams(hash)));
}

/** Calls the listener whenever one of these keys changes. */
export function watch(keys, listener) {
  listeners.push([keys, listener]);
}

export const pick = (keys) => Object.fromEntries(keys.map((key) => [key, address[key]]));

/** Calls every listener, as the page starts. */
export function start() {
  addEventListener("popstate", () => adopt(read()));
  for (const [, listener] of listeners) listener();
}

function adopt(next) {
  const before = address;
  address = next;
  for (const [keys, listener] of listeners) if (keys.some((key) => before[key] !== next[key])) listener();
}
