// Says why a list is empty, and what to try.

/** @import { Screen } from "./lists.js" */
/** @import { Answer, Offer } from "./types.js" */
import { address, go } from "./address.js";
import { latestOnly } from "./api.js";
import { byId } from "./dom.js";
import { hasImage, NO_IMAGE, parameters, search } from "./question.js";
import { isIndexing, server } from "./server.js";

const fetchSpeech = latestOnly();

/** @param {Screen} screen */
export function explainNoVideos(screen) {
  if (server.library.videos) {
    /** @type {Offer} */
    const clear = [
      "Show all videos",
      () => search({ scope: "", after: "", before: "", camera: "" }),
    ];
    screen.explain("No such video", "None was recorded then, or with that camera.", clear);
  } else if (isIndexing()) {
    screen.explain("Indexing", "Each video appears here when it is ready.");
  } else {
    const advice = "Add some here, or start the server with a folder: vidspan serve FOLDER";
    screen.explain("No videos yet", advice, ["Add videos…", () => byId("video-file").click()]);
  }
}

/**
 * @param {Screen} screen
 * @param {Answer} answer
 */
export async function explainNoMatch(screen, { causes, notes }) {
  const { query, match } = address;
  if (!server.library.videos) return explainNoVideos(screen);
  if (causes.includes("undated")) {
    const advice = "No video was recorded then, or with that camera, so nothing was searched.";
    const clear = () => search({ after: "", before: "", camera: "" });
    return screen.explain("No such video", advice, ["Search all videos", clear]);
  }
  if (match !== "both" && notes.some((note) => note.startsWith("None of these videos has"))) {
    const advice = "Transcribe videos, or read their text, in the library.";
    const open = () => go({ view: "library" });
    return screen.explain("Nothing is indexed for this", advice, ["Open the library", open]);
  }
  if (query && hasImage()) {
    const advice = "The image in the search box is still part of the search.";
    const drop = () => search(NO_IMAGE);
    return screen.explain("Nothing matches both", advice, ["Search with the words alone", drop]);
  }

  const partly = isIndexing() ? " Some videos are still being indexed." : "";
  /** @type {Offer} */
  const nearest = ["Show the nearest anyway", () => search({ query, min_score: 0 })];
  const advice = `Describe it as a caption would, or search more widely.${partly}`;
  screen.explain("Nothing matches well", advice, address.min_score === "0" ? undefined : nearest);
  if (query && !match && server.library.has_speech && (await isSaid())) {
    const listen = () => search({ query, match: "said" });
    screen.explain("It is said, not seen", "Match is set to Seen.", ["Search speech", listen]);
  }
}

/** Whether the search has a match in speech, and is still the current one. */
async function isSaid() {
  const asked = JSON.stringify(parameters());
  const spoken = { ...parameters(), match: "said", top: 1, all: "" };
  const { moments } = await fetchSpeech("search", spoken).catch(() => ({ moments: [] }));
  return moments.length > 0 && asked === JSON.stringify(parameters());
}
