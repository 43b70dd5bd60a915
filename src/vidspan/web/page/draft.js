// One opened moment, and what the user makes of it.
//
// An action takes its draft, and the promise of its span, at the instant it is asked for. So it
// acts on that moment, with the marks that came before it, whatever has been opened since.

/** @import { Frames } from "./frames.js" */
/** @import { Chosen, Moment, Side, Span, VideoDetails } from "./types.js" */
import { clamp, report } from "./dom.js";
import { hasSameEnds, partsOf } from "./spans.js";

export class Draft {
  /** @type {(Span & { video: VideoDetails }) | null} as it is drawn, once the video is known */
  shown = null;
  #onChange;

  /**
   * @param {Frames} frames
   * @param {Record<string, string | undefined>} opened The address.
   * @param {(draft: Draft) => void} onChange Called when its span has been changed.
   */
  constructor(frames, opened, onChange) {
    this.frames = frames;
    this.sentence = opened.sentence ?? "";
    this.item = opened.item ?? ""; // the card that it came from
    this.label = opened.label ?? ""; // the label that it was opened from, or last saved as
    /** @type {Moment | undefined} what a search said of it */
    this.result = undefined;
    this.#onChange = onChange;
    /** @type {Promise<Span>} after all the changes that have been asked for */
    this.span = frames.video.then((video) => {
      const end = clamp(Number(opened.end) || video.duration, 1e-3, video.duration);
      const start = Number(opened.start) < end ? Math.max(Number(opened.start), 0) : 0;
      this.shown = { video, start, end };
      return { start, end };
    });
    this.asOpened = this.span;
  }

  get parts() {
    return this.result ? partsOf(this.result) : [];
  }

  /**
   * Which of its result's files a span is, or -1 if it has been trimmed.
   * @param {Span | null} span
   */
  partNumber(span = this.shown) {
    return this.parts.findIndex(
      (part) => span && part.video.id === this.frames.id && hasSameEnds(part, span, 0.01),
    );
  }

  /** @returns {Promise<Chosen>} */
  async chosen() {
    const query = this.sentence;
    const [span, video] = await Promise.all([this.span, this.frames.video]);
    const { score, said, written, parts } = this.result ?? {};
    const isUntrimmed = this.partNumber(span) >= 0;
    return { ...span, video, query, score, said, written, parts: isUntrimmed ? parts : [] };
  }

  /**
   * Sets the in or out point. As in video editors, the frame is included.
   * @param {Side} side
   * @param {Promise<Span>} current
   */
  mark(side, current) {
    this.#edit(async (old) => {
      const frame = await current;
      const span = { ...old, [side]: frame[side] };
      if (span.start < span.end - 1e-3) return span;
      // A mark beyond the other end moves the whole moment there.
      const length = old.end - old.start;
      if (side === "start") {
        const last = await this.frames.until(Math.max(frame.start + length, frame.end));
        return { start: frame.start, end: last.end };
      }
      const first = await this.frames.from(Math.min(frame.end - length, frame.start));
      return { start: first.start, end: frame.end };
    });
  }

  /**
   * Makes a frame the first or the last, unless it lies beyond the other. Returns that frame.
   * @param {Side} side
   * @param {(edge: Span) => Promise<Span>} choose Is given the frame that is there now.
   */
  moveEdge(side, choose) {
    const frame = this.span.then(async ({ start, end }) => {
      const [first, last] = await Promise.all([this.frames.from(start), this.frames.until(end)]);
      const wanted = await choose(side === "start" ? first : last);
      if (side === "start") return wanted.start > last.start ? last : wanted;
      return wanted.start < first.start ? first : wanted;
    });
    this.#edit(async (old) => ({ ...old, [side]: (await frame)[side] }));
    return frame;
  }

  /** @param {(old: Span) => Promise<Span>} change */
  #edit(change) {
    this.span = this.span.then(async (old) => {
      try {
        const span = await change(old);
        if (this.shown) Object.assign(this.shown, span);
        this.#onChange(this);
        return span;
      } catch (error) {
        report(error);
        return old;
      }
    });
  }
}
