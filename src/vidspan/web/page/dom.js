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

export const button = (text, action, properties = {}) =>
  element("button", { type: "button", onclick: reporting(action), ...properties }, text);

/** Sets a select's [value, text] options. A value that it lacks is added, so that none is in force unseen. */
export function fill(select, options, value, otherwise = value) {
  if (!options.some(([offered]) => offered === value)) options = [...options, [value, otherwise]];
  const now = [...select.options].map((option) => [option.value, option.textContent]);
  const isSame = JSON.stringify(now) === JSON.stringify(options); // if so, an open list stays open
  if (!isSame) select.replaceChildren(...options.map(([offered, text]) => new Option(text, offered)));
  select.value = value;
}

/** Asks in a dialog. `fields` are [label, input] pairs. Resolves to whether the answer was yes. */
export function ask(title, yes, ...fields) {
  const dialog = byId("ask");
  byId("ask-title").textContent = title;
  byId("ask-fields").replaceChildren(...fields.map(([text, input]) => element("label", { className: input.className }, text, input)));
  dialog.querySelector(".primary").textContent = yes;
  return answerTo(dialog);
}

export function answerTo(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(Boolean(dialog.returnValue))));
}

export const save = (href) => element("a", { href, download: "" }).click();

/** The server's messages quote commands as Markdown does. */
export const plain = (text) => text.replaceAll("`", "");

let toastTimer;

export function toast(text, seconds = 2.5, className = "") {
  Object.assign(byId("toast"), { textContent: plain(text), className });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), 1000 * seconds);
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
