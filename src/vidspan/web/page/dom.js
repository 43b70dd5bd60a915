// Small helpers. Text reaches the page only as text nodes and attributes, never as HTML.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function clock(seconds, decimals = 2) {
  const scale = 10 ** decimals;
  const units = Math.round(seconds * scale);
  const minutes = Math.floor(units / (60 * scale));
  const rest = ((units % (60 * scale)) / scale).toFixed(decimals);
  const lead = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`;
  return `${lead}:${rest.padStart(decimals ? decimals + 3 : 2, "0")}`;
}

const two = (number) => String(number).padStart(2, "0");

export const counted = (count, thing) => `${count.toLocaleString()} ${thing}${count === 1 ? "" : "s"}`;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Sets a select's [value, text] options, and keeps the selection if it is still there. */
export function fill(select, options) {
  const now = [...select.options].map((option) => [option.value, option.text]);
  if (JSON.stringify(now) === JSON.stringify(options)) return; // an open list would close
  const chosen = select.value;
  select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  if (options.some(([value]) => value === chosen)) select.value = chosen;
}

let toastTimer;

/** Shows a message. With 0 seconds, it stays until the next one. */
export function toast(text, seconds = 2.5, className = "") {
  Object.assign(byId("toast"), { textContent: text, className });
  clearTimeout(toastTimer);
  if (seconds) toastTimer = setTimeout(() => (byId("toast").textContent = ""), 1000 * seconds);
}

/** Wraps an event handler so that its errors are shown as a toast. */
export const reporting =
  (action) =>
  async (...given) => {
    try {
      await action(...given);
    } catch (error) {
      toast(error.message, 8, "bad");
    }
  };
