// The list: moments that were found, or the library's videos, or why there are none.

import { framesUrl } from "./api.js";
import { byId, clock, element } from "./dom.js";
import { verdictOn } from "./labels.js";

const MATCHED = { words: "words said", meaning: "meaning said", "written meaning": "meaning written" };
const VERDICTS = { accept: ["good", "✓ accepted"], reject: ["bad", "✕ rejected"] };

export class Results {
  moments = [];
  #cards = new Map();
  #onChoose;
  #namesMatches = false;

  constructor(onChoose) {
    this.#onChoose = onChoose;
  }

  clear(title, namesMatches = false) {
    [this.moments, this.#namesMatches] = [[], namesMatches];
    this.#cards.clear();
    byId("list").replaceChildren();
    byId("list").ariaBusy = "false";
    byId("state").hidden = byId("more").hidden = true;
    this.title = title;
  }

  set title(text) {
    byId("found-title").textContent = text;
  }

  wait() {
    this.title = "Searching…";
    byId("list").ariaBusy = "true";
    byId("state").hidden = byId("more").hidden = true;
  }

  /** `next` is the text of the button below them, and what it does. */
  add(moments, next) {
    for (const moment of moments) {
      const src = framesUrl(moment.video, moment.start, moment.end);
      const thumbnail = element("img", { alt: "", loading: "lazy", src });
      const card = element("button", { className: "card" }, thumbnail, element("span", { className: "about" }));
      card.addEventListener("click", () => this.#onChoose(moment));
      this.#cards.set(moment, card);
      this.moments.push(moment);
      this.redraw(moment);
      byId("list").append(element("li", {}, card));
    }
    Object.assign(byId("more"), { hidden: !next, textContent: next?.[0], onclick: next?.[1] });
  }

  /** `action` is a button's text and what it does. */
  explain(heading, text, action, isError = false) {
    const state = byId("state");
    const [title, paragraph, button] = state.children;
    [title.textContent, paragraph.textContent] = [heading, text];
    Object.assign(button, { hidden: !action, textContent: action?.[0], onclick: action?.[1] });
    Object.assign(state, { hidden: false, role: isError ? "alert" : "status" });
  }

  mark(chosen) {
    for (const [moment, card] of this.#cards) card.ariaCurrent = String(moment === chosen);
    this.#cards.get(chosen)?.focus({ preventScroll: true });
    const isNarrow = getComputedStyle(byId("found")).overflowY === "visible";
    (isNarrow ? byId("viewer") : this.#cards.get(chosen))?.scrollIntoView({ block: "nearest" });
  }

  redraw(moment) {
    const { video, start, end, score, said, written } = moment;
    const isWhole = score === undefined && start === 0 && end === video.duration;
    const times = isWhole ? clock(end, 0) : `${clock(start, 1)} – ${clock(end, 1)}`;
    this.#cards.get(moment)?.lastChild.replaceChildren(
      element("span", { className: "title", title: video.folder }, video.name),
      element("span", { className: "time" }, times),
      ...[said, written].filter(Boolean).map((quote) => element("q", {}, quote)),
      element("span", { className: "tags" }, ...this.#tags(moment)),
    );
  }

  *#tags(moment) {
    if (moment.score === undefined) {
      if (moment.video.has_speech) yield element("span", { className: "muted" }, "has speech");
      return;
    }
    const bar = element("span", { className: "bar" });
    bar.style.setProperty("--score", `${100 * moment.score}%`);
    yield bar;
    yield element("span", { title: "Score" }, moment.score.toFixed(2));
    if (this.#namesMatches) {
      yield element("span", { className: "muted" }, moment.matched.map((way) => MATCHED[way] ?? way).join(", "));
    }
    const [className, text] = VERDICTS[verdictOn(moment)] ?? [];
    if (text) yield element("span", { className }, text);
  }
}
