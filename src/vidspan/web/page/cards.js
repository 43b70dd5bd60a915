// A moment or a video as a row of a list: its picture, which scrubs on hover, and its facts.

/** @import { Child } from "./dom.js" */
/** @import { Label, Opening, Verdict } from "./types.js" */
import { address } from "./address.js";
import { framesUrl } from "./api.js";
import { button, clamp, element } from "./dom.js";
import { openMoment } from "./lists.js";

const SCRUB_FRAMES = 12;
const SCRUB_DELAY_MS = 120; // so that a pointer that only passes has no frames decoded

export const VERDICTS = {
  accept: { className: "good", text: "✓ accepted" },
  reject: { className: "bad", text: "✕ rejected" },
  absent: { className: "bad", text: "✕ not in this video" },
  complete: { className: "muted", text: "no others in this video" },
};

/** @param {string | null | undefined} text */
export const tag = (text, className = "muted", title = "") =>
  text ? element("span", { className, title }, text) : null;

/** @param {Verdict | undefined} verdict */
export const verdictTag = (verdict) =>
  verdict && tag(VERDICTS[verdict].text, VERDICTS[verdict].className);

/** @type {(text: string, name: string, action: (event: MouseEvent) => unknown) => HTMLElement} */
export const tool = (text, name, action) =>
  button(text, action, { className: "quiet", ariaLabel: name, title: name });

/** @param {string} text */
export const divider = (text) => element("li", { className: "divider" }, text);

/** @type {(label: Label) => Opening} */
export const labelOpening = ({ id, video, start, end, query }) => ({
  video: video.id,
  start,
  end,
  sentence: query,
  label: id,
});

/**
 * @param {object} about
 * @param {Opening} [about.opens] Without it, its video is gone.
 * @param {{ video: string, time: number }} [about.still] By default, its middle frame.
 * @param {string} about.title
 * @param {Child[]} [about.lines]
 * @param {Child[]} [about.tags]
 * @param {Child[]} [about.tools]
 */
export function card({ opens, still, title, lines = [], tags = [], tools = [] }) {
  const about = element(
    "span",
    { className: "about" },
    tag(title, "title", title),
    ...lines,
    element("span", { className: "tags" }, ...tags),
  );
  const picture = opens ? scrubbing(opens, still) : element("span", { className: "picture" });
  const main = element(opens ? "button" : "div", { className: "card" }, picture, about);
  if (opens) {
    // `detail` is 0 for a key, and going through a list with keys should not fill the history.
    main.onclick = ({ detail }) => openMoment(opens, { replace: !detail && "video" in address });
  }
  const side = tools.some(Boolean) && element("span", { className: "tools" }, ...tools);
  const row = element("li", {}, main, side);
  if (opens?.label) row.dataset.label = opens.label;
  return row;
}

/**
 * @param {Opening} moment
 * @param {{ video: string, time: number }} [still]
 */
function scrubbing({ video, start, end }, still = { video, time: (start + end) / 2 }) {
  const height = address.layout === "grid" ? 270 : 140;
  const src = framesUrl(still.video, still.time, still.time, 1, height);
  const strip = element("img", { alt: "", className: "strip", hidden: true });
  const picture = element(
    "span",
    { className: "picture" },
    element("img", { alt: "", loading: "lazy", src }),
    strip,
  );
  let timer = 0;
  picture.onpointerenter = ({ pointerType }) => {
    if (pointerType === "touch" || strip.src) return;
    const load = () => (strip.src = framesUrl(video, start, end, SCRUB_FRAMES, height));
    timer = setTimeout(load, SCRUB_DELAY_MS);
  };
  picture.onpointerleave = () => clearTimeout(timer);
  strip.onload = () => {
    picture.style.setProperty("--aspect", String(strip.naturalWidth / SCRUB_FRAMES / height));
    strip.hidden = false;
  };
  picture.onpointermove = ({ clientX }) => {
    const { left, width } = picture.getBoundingClientRect();
    const frame = clamp(Math.floor((SCRUB_FRAMES * (clientX - left)) / width), 0, SCRUB_FRAMES - 1);
    picture.style.setProperty("--at", String((frame + 0.5) / SCRUB_FRAMES));
  };
  return picture;
}
