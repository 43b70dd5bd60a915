// Words times, counts and the server's messages.

/** @import { Span } from "./types.js" */

// The server's messages serve the command line too. Here its options have these controls.
/** @type {[string, string][]} */
const CONTROLS = [
  ["Leave out --match", "Set Match to Seen"],
  ["--zone", "“Zone”"],
  ["--moving", "“Moving”"],
  ["--not", "“Not showing”"],
  ["--then", "“Followed by”"],
  ["--within", "“Within”"],
  ["without --copy", "with “Copy without re-encoding” off"],
  ["`vidspan status --files`", "The Library screen"],
  ["run `vidspan index` on their folder", "press “Look for changes” in the Library"],
  ["`vidspan index`", "“Look for changes”"],
];

/** @param {string} message It quotes commands, and the API's names for filters, as Markdown does. */
export function plain(message) {
  for (const [option, control] of CONTROLS) message = message.replaceAll(option, control);
  return message.replace(/ \(`\w+`\)/g, "").replaceAll("`", "");
}

/** @param {number} seconds */
export function clock(seconds, decimals = 2) {
  const scale = 10 ** decimals;
  const units = Math.round(seconds * scale);
  const minutes = Math.floor(units / (60 * scale));
  const rest = ((units % (60 * scale)) / scale).toFixed(decimals);
  const inHours = `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
  return `${minutes < 60 ? minutes : inHours}:${rest.padStart(decimals ? decimals + 3 : 2, "0")}`;
}

/** @param {Span} span */
export const times = ({ start, end }) => `${clock(start, 1)} – ${clock(end, 1)}`;

/** @type {(count: number, thing: string) => string} */
export const counted = (count, thing) =>
  `${count.toLocaleString()} ${thing}${count === 1 ? "" : "s"}`;

/**
 * Verdicts hold for a sentence in any letter case, and however it is spaced.
 * @param {string} sentence
 */
export const sentenceKey = (sentence) =>
  sentence.trim().replace(/\s+/g, " ").toUpperCase().toLowerCase().normalize("NFC");
