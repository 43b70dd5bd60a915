// What the screens share: a list of cards, a title, and what to say if the list is empty.

/** @import { Offer, Opening } from "./types.js" */
import { address, go, NO_MOMENT, watch } from "./address.js";
import { button, byId, element, messageOf, one, reporting } from "./dom.js";
import { announce } from "./server.js";
import { plain } from "./text.js";

/** @type {WeakMap<Element, string>} the item that each row was built from */
const builtFrom = new WeakMap();
/** @type {string | undefined} the card after which the next one opens, once there is one */
let opensAfter;

/** @param {Element} list */
const rowsOf = (list) => [...list.children].filter((row) => row instanceof HTMLElement);

/**
 * Makes a list show these items. A row whose item is unchanged stays, with its image and its focus.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => HTMLElement} build
 */
export function render(list, items, keyOf, build) {
  const old = new Map(rowsOf(list).map((row) => [row.dataset.key, row]));
  const focused = rowsOf(list).find((row) => row.contains(document.activeElement));
  const buttons = [...(focused?.querySelectorAll("button") ?? [])];
  const position = buttons.findIndex((control) => control === document.activeElement);
  const rows = items.map((item) => {
    const state = JSON.stringify([item, address.layout]);
    const known = old.get(keyOf(item));
    const row = known && builtFrom.get(known) === state ? known : build(item);
    builtFrom.set(row, state);
    row.dataset.key = keyOf(item);
    return row;
  });
  const kept = new Set(rows);
  for (const row of old.values()) if (!kept.has(row)) row.remove();
  for (const [index, row] of rows.entries()) {
    if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
  }
  const again = focused && rows.find((row) => row.dataset.key === focused.dataset.key);
  again?.querySelectorAll("button")[position]?.focus({ preventScroll: true });
}

/** Whether the viewer and the screens are one above the other. */
export const isNarrow = () => getComputedStyle(byId("panel")).overflowY === "visible";

/**
 * Opens a moment, or plays it again if it is open.
 * @param {Opening} moment
 * @param {{ replace: boolean }} [how]
 */
export function openMoment(moment, how) {
  const before = address;
  go({ ...NO_MOMENT, ...moment }, how);
  if (address === before) announce("replay");
  if (isNarrow()) byId("screen").scrollIntoView({ block: "nearest" });
}

export class Screen {
  #id;
  #load;
  #revealed = ""; // the open card, once it has been scrolled to

  /**
   * @param {string} id
   * @param {() => Promise<unknown>} load Fetches and shows it, whenever it comes into view.
   */
  constructor(id, load) {
    this.#id = id;
    this.#load = load;
  }

  init() {
    watch(["view"], () => this.refresh());
    watch(["item", "label"], () => this.#mark());
  }

  async refresh() {
    const root = byId(this.#id);
    root.hidden = (address.view ?? "") !== root.dataset.screen;
    try {
      if (!root.hidden) await this.#load();
    } catch (error) {
      this.show("Error", [], { keyOf: String, build: () => element("li") });
      const retry = /** @type {Offer} */ (["Try again", () => this.refresh()]);
      this.explain("That did not work", messageOf(error), retry, "alert");
    }
  }

  /**
   * @template Item
   * @param {string} title
   * @param {Item[]} items
   * @param {object} how
   * @param {(item: Item) => string} how.keyOf
   * @param {(item: Item) => HTMLElement} how.build
   * @param {() => unknown} [how.more] Lists more of them.
   * @param {Offer} [how.otherwise] What the button below the list offers if there are no more.
   */
  show(title, items, { keyOf, build, more, otherwise }) {
    const [text, action] = more ? ["Show more", more] : (otherwise ?? []);
    this.#part("h2").textContent = title;
    render(this.#part(".list"), items, keyOf, build);
    this.#part(".list").ariaBusy = "false";
    this.#part(".state").hidden = true;
    const below = this.#part(".more");
    Object.assign(below, {
      hidden: !action,
      textContent: text,
      onclick: action && reporting(action),
    });
    below.classList.toggle("continues", Boolean(more));
    this.#mark();
    if (opensAfter && opensAfter === openKey() && cards().at(-1) !== openCard()) openNext(1);
  }

  /** @param {string} title */
  wait(title) {
    this.#part("h2").textContent = title;
    this.#part(".list").ariaBusy = "true";
    this.#part(".state").hidden = this.#part(".more").hidden = true;
  }

  /**
   * @param {string} heading
   * @param {string} text
   * @param {Offer} [offer]
   */
  explain(heading, text, offer, role = "status") {
    const state = Object.assign(this.#part(".state"), { hidden: false, role });
    state.replaceChildren(element("h3", {}, heading), element("p", {}, plain(text)));
    if (offer) state.append(button(...offer));
  }

  /** @param {string[]} texts */
  note(texts) {
    this.#part(".notes").replaceChildren(...texts.map((text) => element("li", {}, plain(text))));
  }

  #mark() {
    const rows = rowsOf(this.#part(".list"));
    const open =
      rows.find((row) => row.dataset.key === address.item) ??
      rows.find((row) => address.label && row.dataset.label === address.label);
    for (const row of rows)
      row.querySelector(".card")?.setAttribute("aria-current", `${row === open}`);
    if (!open?.offsetParent || open.dataset.key === this.#revealed) return;
    this.#revealed = open.dataset.key ?? "";
    if (!isNarrow()) open.firstElementChild?.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} selector */
  #part(selector) {
    return one(selector, HTMLElement, byId(this.#id));
  }
}

const SHOWN = "[data-screen]:not([hidden])";
const cards = () =>
  [...document.querySelectorAll(`${SHOWN} button.card`)].filter((c) => c instanceof HTMLElement);
const openCard = () => cards().find((card) => card.ariaCurrent === "true");
const openKey = () => openCard()?.parentElement?.dataset.key;

/** @param {number} direction */
export function openNext(direction) {
  const all = cards();
  const next = all[all.findIndex((card) => card.ariaCurrent === "true") + direction];
  const more = document.querySelector(`${SHOWN} .more.continues:not([hidden])`);
  opensAfter = undefined;
  if (next) {
    next.focus({ preventScroll: true });
    next.click();
  } else if (direction > 0 && more instanceof HTMLElement) {
    opensAfter = openKey();
    more.click();
  }
}

/** Moves the focus out of a text box, so that keys are shortcuts again. */
export function leaveBox() {
  const box = document.activeElement;
  (openCard() ?? byId("viewer")).focus({ preventScroll: true });
  if (box instanceof HTMLElement && box === document.activeElement) box.blur();
}
