// Small helpers. Text reaches the page only as text nodes and attributes, never as HTML.

/** @import { Offer } from "./types.js" */
import { plain } from "./text.js";

/** @typedef {Node | string | false | 0 | null | undefined} Child */

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 */
export function one(selector, type, within = document) {
  const found = within.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`The page has no ${selector}.`);
}

/** @param {string} id */
export const byId = (id) => one(`#${id}`, HTMLElement);
/** @param {string} id */
export const inputById = (id) => one(`#${id}`, HTMLInputElement);
/** @param {string} id */
export const selectById = (id) => one(`#${id}`, HTMLSelectElement);
/** @param {string} id */
export const dialogById = (id) => one(`#${id}`, HTMLDialogElement);
export const videoElement = () => one("#video", HTMLVideoElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {Child[]} children Those that are empty are left out.
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) made.append(child);
  return made;
}

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * @param {string} text
 * @param {(event: MouseEvent) => unknown} action
 * @param {Partial<HTMLButtonElement>} [properties]
 */
export const button = (text, action, properties = {}) =>
  element("button", { type: "button", onclick: reporting(action), ...properties }, text);

/**
 * Whether this is the second click of a double click, which most buttons must not act on.
 * @param {Event} event
 */
export const isSecondClick = (event) => event instanceof MouseEvent && event.detail > 1;

/**
 * Sets a select's options. A value that it lacks is added, so that none is in force unseen.
 * @param {HTMLSelectElement} select
 * @param {string[][]} options Each is a value and its text.
 * @param {string} value
 */
export function fill(select, options, value, otherwise = value) {
  if (!options.some(([offered]) => offered === value)) options = [...options, [value, otherwise]];
  const now = [...select.options].map((option) => [option.value, option.textContent]);
  const isSame = JSON.stringify(now) === JSON.stringify(options); // if so, an open list stays open
  if (!isSame) select.replaceChildren(...options.map(([key, text]) => new Option(text, key)));
  select.value = value;
}

/**
 * Asks in a dialog, and resolves to whether the answer was yes.
 * @param {string} title
 * @param {string} yes
 * @param {object} [more]
 * @param {string} [more.text]
 * @param {[string, HTMLElement][]} [more.fields] Each is a label and its control.
 * @param {() => unknown} [more.save] If it fails, the dialog stays, with what was typed.
 */
export function ask(title, yes, { text = "", fields = [], save = () => {} } = {}) {
  const dialog = dialogById("ask");
  const confirm = one(".primary", HTMLButtonElement, dialog);
  const labels = fields.map(([name, control]) =>
    element("label", { className: control.className }, name, control),
  );
  byId("ask-title").textContent = title;
  byId("ask-text").textContent = text;
  byId("ask-problem").textContent = "";
  byId("ask-fields").replaceChildren(...labels);
  confirm.textContent = yes;
  one("form", HTMLFormElement, dialog).onsubmit = async (event) => {
    if (event.submitter !== confirm) return;
    event.preventDefault();
    confirm.disabled = true;
    try {
      await save();
      dialog.close("yes");
    } catch (error) {
      byId("ask-problem").textContent = plain(messageOf(error));
    }
    confirm.disabled = false;
  };
  return answerTo(dialog);
}

/**
 * @param {HTMLDialogElement} dialog
 * @returns {Promise<boolean>}
 */
export function answerTo(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(Boolean(dialog.returnValue))));
}

/** @param {string} href */
export const save = (href) => element("a", { href, download: "" }).click();

let toastTimer = 0;

/**
 * @param {string} text
 * @param {{ seconds?: number, className?: string, offer?: Offer }} [how]
 */
export function toast(text, { seconds = 2.5, className = "", offer } = {}) {
  const box = byId("toast");
  box.className = className;
  box.replaceChildren(plain(text));
  if (offer) {
    const [label, action] = offer;
    const take = () => {
      box.replaceChildren();
      return action();
    };
    box.append(button(label, take));
  }
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), 1000 * (offer ? 10 : seconds));
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export const report = (error) => toast(messageOf(error), { seconds: 8, className: "bad" });

/**
 * Wraps an event handler so that its errors are shown as a toast.
 * @template {unknown[]} Given
 * @param {(...given: Given) => unknown} action
 * @returns {(...given: Given) => Promise<void>}
 */
export const reporting =
  (action) =>
  async (...given) => {
    try {
      await action(...given);
    } catch (error) {
      report(error);
    }
  };
