// What the screens share: a list of cards, a title, and what to say if the list is empty.

import { address, go, NO_MOMENT, watch } from "./address.js";
import { framesUrl } from "./api.js";
import { button, byId, clock, element, plain, reporting } from "./dom.js";

export const VERDICTS = { accept: ["good", "✓ accepted"], reject: ["bad", "✕ rejected"], absent: ["bad", "✕ not in this video"] };

export const tag = (text, className = "muted", title = "") => text && element("span", { className, title }, text);
export const span = ({ start, end }) => `${clock(start, 1)} – ${clock(end, 1)}`;

/** Makes a list show these items. A row whose item is unchanged stays, with its image and its focus. */
export function render(list, items, keyOf, build) {
  const old = new Map([...list.children].map((row) => [row.dataset.key, row]));
  const focused = list.contains(document.activeElement) && document.activeElement.closest("li[data-key]");
  const position = focused && [...focused.querySelectorAll("button")].indexOf(document.activeElement);
  const rows = items.map((item) => {
    const [key, state] = [keyOf(item), JSON.stringify(item)];
    const row = old.get(key)?.state === state ? old.get(key) : Object.assign(build(item), { state });
    row.dataset.key = key;
    return row;
  });
  const kept = new Set(rows);
  for (const row of old.values()) if (!kept.has(row)) row.remove();
  rows.forEach((row, index) => list.children[index] === row || list.insertBefore(row, list.children[index] ?? null));
  const again = focused && rows.find((row) => row.dataset.key === focused.dataset.key);
  if (again) again.querySelectorAll("button")[position]?.focus({ preventScroll: true });
}

/** A card opens `opens`, a moment as the address has it. Without one its video is gone.
 * Its thumbnail is `still`, or else its middle frame. */
export function card({ opens, still, title, lines = [], tags = [], tools = [] }) {
  const image = opens
    ? element("img", { alt: "", loading: "lazy", src: still ?? framesUrl(opens.video, opens.start, opens.end) })
    : element("span", { className: "blank" });
  const about = element("span", { className: "about" }, tag(title, "title", title), ...lines, element("span", { className: "tags" }, ...tags));
  const main = element(opens ? "button" : "div", { className: "card" }, image, about);
  // `detail` is 0 for a key, and going through a list with keys should not fill the history.
  if (opens) main.onclick = (event) => openMoment(opens, { replace: !event.detail && Boolean(address.video) });
  return element("li", {}, main, tools.some(Boolean) && element("span", { className: "tools" }, ...tools));
}

/** Whether the viewer and the screens are one above the other. */
export const isNarrow = () => getComputedStyle(byId("panel")).overflowY === "visible";

export function openMoment(moment, how) {
  go({ ...NO_MOMENT, ...moment }, how);
  if (isNarrow()) byId("viewer").scrollIntoView({ block: "nearest" });
}

export const tool = (text, ariaLabel, action) => button(text, action, { className: "quiet", ariaLabel, title: ariaLabel });

export class Screen {
  #root;

  /** `load` fetches and shows it. It is called when the screen comes into view, and by `refresh`. */
  constructor(id, load) {
    this.#root = byId(id);
    this.refresh = async () => {
      this.#root.hidden = (address.view ?? "") !== this.#root.dataset.screen;
      try {
        if (!this.#root.hidden) await load();
      } catch (error) {
        this.show("Error", []);
        this.explain("That did not work", error.message, ["Try again", this.refresh], "alert");
      }
    };
    watch(["view"], this.refresh);
    watch(["item", "label"], () => this.#mark());
  }

  /** `more` is the text of the button below the list, and what it does. */
  show(title, items, keyOf, build, more) {
    this.#part("h2").textContent = title;
    render(this.#part(".list"), items, keyOf, build);
    this.#part(".list").ariaBusy = "false";
    this.#part(".state").hidden = true;
    Object.assign(this.#part(".more") ?? {}, { hidden: !more, textContent: more?.[0], onclick: reporting(more?.[1]) });
    this.#mark();
  }

  wait(title) {
    this.#part("h2").textContent = title;
    this.#part(".list").ariaBusy = "true";
    this.#part(".state").hidden = this.#part(".more").hidden = true;
  }

  /** `action` is a button's text and what it does. */
  explain(heading, text, action, role = "status") {
    const parts = [element("h3", {}, heading), element("p", {}, plain(text)), action && button(...action)];
    Object.assign(this.#part(".state"), { hidden: false, role }).replaceChildren(...parts.filter(Boolean));
  }

  note(texts) {
    this.#part(".notes").replaceChildren(...texts.map((text) => element("li", {}, plain(text))));
  }

  #mark() {
    for (const row of this.#part(".list").children) {
      row.firstChild.ariaCurrent = String([address.item, address.label].includes(row.dataset.key));
    }
  }

  #part(selector) {
    return this.#root.querySelector(selector);
  }
}

const cards = () => [...document.querySelectorAll("[data-screen]:not([hidden]) button.card")];

export function openNext(direction) {
  const all = cards();
  const next = all[all.findIndex((one) => one.ariaCurrent === "true") + direction];
  next?.focus();
  next?.click();
}

/** Moves the focus out of a text box, so that keys are shortcuts again. */
export function leaveBox() {
  (cards().find((one) => one.ariaCurrent === "true") ?? byId("viewer")).focus({ preventScroll: true });
  if (document.activeElement.matches("input, textarea")) document.activeElement.blur();
}
