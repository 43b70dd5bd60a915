// Runs searches and shows their results.

import { get } from "./api.js";
import { byId, counted, reporting, toast } from "./dom.js";
import { restore } from "./labels.js";
import { library, scope } from "./library.js";

const PAGE = 10;
const LIBRARY_PAGE = 50;

export class Searching {
  question = null; // of what is listed, or null while that is the library
  #image = null; // the query parameters of an image search
  #turn = 0; // counts requests, so that stale responses are dropped
  #changes = 0; // counts changes to the library
  #again = null; // reloads the list, if a change to the library would make it stale
  #results;
  #onFound;

  constructor(results, onFound) {
    [this.#results, this.#onFound] = [results, onFound];
  }

  useImage(parameters, thumbnail) {
    this.#image = parameters;
    byId("picture").hidden = !parameters;
    byId("match").disabled = byId("model").disabled = Boolean(parameters);
    if (parameters) [byId("picture").firstChild.src, byId("query").value] = [thumbnail, ""];
  }

  async search(settings = {}) {
    const query = byId("query").value.trim();
    if (!query && !this.#image) return this.showLibrary();
    const question = this.#image ?? { query, model: byId("model").value || undefined };
    const match = this.#image ? "seen" : byId("match").value;
    const lengths = { min_length: byId("min-length").value, max_length: byId("max-length").value };
    const asked = { ...question, match, ...scope(), ...lengths, top: PAGE, ...settings };
    this.#results.wait();
    const first = await this.#find(question, asked, () => this.search(settings));
    if (first) await this.#onFound(first);
  }

  async showLibrary() {
    const [changes, again] = [this.#changes, () => this.showLibrary()];
    const page = await this.#ask("videos", { limit: LIBRARY_PAGE }, again);
    if (!page) return;
    this.#begin(null);
    this.#addVideos(page);
    if (!page.total) this.#explainNoVideos();
    this.#keepCurrent(again, changes);
  }

  /** Handles a change to the library. Listed moments stay, as the user may be editing them. */
  refresh() {
    this.#changes += 1;
    return this.#again?.();
  }

  /** Lists the moments, and returns the best. */
  async #find(question, asked, retry) {
    const changes = this.#changes;
    const page = await this.#ask("search", asked, retry);
    if (!page) return;
    this.#begin(question, asked.match !== "seen");
    this.#addMoments(page, asked);
    const notes = page.notes.join(" ").replaceAll("`", "");
    if (page.moments.length && notes) toast(notes, 8);
    if (page.moments.length) return this.#results.moments[0];
    this.#explainNoMatch(asked, notes);
    this.#keepCurrent(() => this.#find(question, asked, retry), changes);
  }

  /** Registers a reload, and runs it now if the library changed since the request. */
  #keepCurrent(again, changes) {
    this.#again = again;
    if (changes !== this.#changes) again();
  }

  /** Fetches a page. Returns nothing on failure, or if a later request replaced it. */
  async #ask(path, parameters, retry) {
    const turn = ++this.#turn;
    this.#again = null;
    try {
      const page = await get(path, parameters);
      return turn === this.#turn && page;
    } catch (error) {
      if (turn !== this.#turn) return;
      this.#results.clear("Error");
      byId("show-export").hidden = true;
      this.#results.explain("That did not work", error.message, ["Try again", reporting(retry)], true);
    }
  }

  #begin(question, namesMatches) {
    this.question = question;
    this.#results.clear("", namesMatches);
    byId("show-library").hidden = byId("show-export").hidden = !question;
    byId("rescan").hidden = Boolean(question);
  }

  #addMoments({ moments, more }, asked) {
    const restored = moments.map((moment) => restore({ ...moment, query: asked.query, found: [moment.start, moment.end] }));
    const count = this.#results.moments.length + restored.length;
    const next = more ? asked : { ...asked, min_score: 0 };
    const load = this.#loader("search", next, (page) => this.#addMoments(page, next));
    const hasWeaker = count > 0 && asked.min_score !== 0;
    this.#results.add(restored, (more || hasWeaker) && [more ? "Show more" : "Show weaker matches", load]);
    const title = asked.min_score === 0 ? `The ${count} nearest` : `${more ? "The best " : ""}${counted(count, "moment")}`;
    this.#results.title = count ? title : "No match";
    byId("show-export").hidden = !count;
  }

  #addVideos({ videos, total }) {
    const more = this.#results.moments.length + videos.length < total;
    const wholes = videos.map((video) => ({ video, start: 0, end: video.duration }));
    const load = this.#loader("videos", { limit: LIBRARY_PAGE }, (page) => this.#addVideos(page));
    this.#results.add(wholes, more && ["Show more", load]);
    this.#results.title = total ? counted(total, "video") : "Library";
  }

  #loader(path, parameters, onPage) {
    return reporting(async () => {
      const turn = ++this.#turn;
      const page = await get(path, { ...parameters, offset: this.#results.moments.length });
      if (turn === this.#turn) onPage(page);
    });
  }

  #explainNoVideos() {
    if (library.isBusy) return this.#results.explain("Indexing", "Each video appears here when it is ready.");
    const add = ["Add a video…", () => byId("video-file").click()];
    this.#results.explain("No videos yet", "Add one here, or start the server with a folder: vidspan serve FOLDER", add);
  }

  #explainNoMatch(asked, notes) {
    const explain = (...given) => this.#results.explain(...given);
    if (!library.videos) return this.#explainNoVideos();
    if (notes && asked.match !== "both") return explain("Not everything is indexed for this", notes);
    const partly = library.isBusy ? " Some videos are still being indexed." : "";
    const nearest = asked.min_score !== 0 && ["Show the nearest anyway", reporting(() => this.search({ min_score: 0 }))];
    explain("Nothing matches well", `Describe it as a caption would, or search more widely.${partly}`, nearest);
  }
}
