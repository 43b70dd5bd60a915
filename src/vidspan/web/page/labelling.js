// Labels the open moment. A verdict changes no label but one on this very span, or its own.

/** @import { Draft } from "./draft.js" */
/** @import { Editor } from "./editor.js" */
/** @import { Label, Span, Verdict } from "./types.js" */
import { address, watch } from "./address.js";
import { get, latestOnly, send } from "./api.js";
import { byId, one, toast } from "./dom.js";
import { announce, onChange } from "./server.js";
import { hasSameEnds, iou } from "./spans.js";
import { sentenceKey } from "./text.js";
import { inTurn, isWriting } from "./writes.js";

/**
 * What a verdict is about. `label` is the id of the one that its draft edits.
 * @typedef {Span & { video: string, sentence: string, label: string }} Subject
 * @typedef {"accept" | "reject" | "absent"} Key The button. The last also says "no others".
 */

const MAX_LISTED = 1000;
const TEXTS = {
  accept: { offered: "Accept", given: "Accepted", saved: "Saved as a match" },
  reject: { offered: "Reject", given: "Rejected", saved: "Saved as a wrong moment" },
  absent: { offered: "Not in video", given: "Not in video", saved: "Saved as not in this video" },
  complete: { offered: "No others", given: "No others", saved: "Saved: no others in this video" },
};

/** @param {Verdict} verdict */
export const isOfAVideo = (verdict) => verdict === "absent" || verdict === "complete";

/** @type {(label: Label, subject: Subject) => boolean} */
const hasSentence = (label, { sentence }) => sentenceKey(label.query) === sentenceKey(sentence);

/** @type {(label: Label, subject: Subject) => boolean} */
const isAsSaved = (label, subject) =>
  hasSentence(label, subject) && (isOfAVideo(label.verdict) || hasSameEnds(label, subject));

/**
 * What a button means now, and the label that it would undo or take the place of, if any.
 * @param {Key} key
 * @param {Subject} subject
 * @param {Label[]} labels Those of the subject's video.
 */
function meaning(key, subject, labels) {
  const own = labels.filter((label) => hasSentence(label, subject));
  const accepted = own.filter((label) => label.verdict === "accept");
  /** @type {Verdict} */
  const verdict = key === "absent" && accepted.length ? "complete" : key;
  const same = own.find(
    (label) => isAsSaved(label, subject) && isOfAVideo(label.verdict) === isOfAVideo(verdict),
  );
  // A trim of the open match corrects it. A span elsewhere is a second occurrence.
  const trimmed = accepted.find((label) => label.id === subject.label && iou(label, subject) > 0);
  const old = same ?? (verdict === "accept" ? trimmed : undefined);
  return { verdict, same, old, isGiven: same?.verdict === verdict };
}

/** @type {(draft: Draft, span: Span, sentence?: string) => Subject} */
const subjectOf = (draft, { start, end }, sentence = draft.sentence) => ({
  video: draft.frames.id,
  start,
  end,
  sentence,
  label: draft.label,
});

export class Labelling {
  /** @type {Label[]} those of the open video */
  #labels = [];
  #fetch = latestOnly();
  #editor;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    watch(["video"], () => this.#load());
    onChange("labels", () => this.#load());
    onChange("moment", () => this.#show());
  }

  /**
   * Gives a verdict, or takes it back if its button shows it as given.
   * @param {Draft} draft
   * @param {Key} key
   */
  async judge(draft, key) {
    const { sentence, span } = draft;
    if (!sentence) {
      byId("sentence").focus();
      return toast("Type the sentence first");
    }
    const shown = draft.shown && meaning(key, subjectOf(draft, draft.shown), this.#own(draft));
    await this.#write(draft, async () => {
      const own = subjectOf(draft, await span, sentence);
      // A moment that crosses files has a label in each.
      const isWhole = key !== "absent" && draft.partNumber(own) >= 0;
      const others = (isWhole ? draft.parts : [])
        .filter(({ video }) => video.id !== own.video)
        .map(({ video, start, end }) => ({ video: video.id, start, end, sentence, label: "" }));
      for (const subject of [...others, own]) {
        const saved = await give(key, subject, { mayUndo: Boolean(shown?.isGiven) });
        if (subject === own && key !== "absent") draft.label = saved?.id ?? "";
      }
    });
  }

  /**
   * Gives the draft's own label its new span and sentence.
   * @param {Draft} draft
   */
  async changeLabel(draft) {
    const { sentence, span } = draft;
    await this.#write(draft, async () => {
      const subject = subjectOf(draft, await span, sentence);
      const label = (await labelsOf(subject.video)).find(({ id }) => id === draft.label);
      if (!label) throw new Error("This label was changed or deleted elsewhere.");
      draft.label = (await put(label, label.verdict, subject)).id;
      toast("Label saved");
    });
  }

  /**
   * @param {Draft} draft
   * @param {() => Promise<void>} write
   */
  async #write(draft, write) {
    try {
      await inTurn(write);
    } finally {
      this.#editor.publish(draft);
      announce("labels");
    }
  }

  /** @param {Draft} draft */
  #own(draft) {
    return this.#labels.filter((label) => label.video.id === draft.frames.id);
  }

  async #load() {
    if (!address.video) return;
    const { draft } = this.#editor;
    const asked = { video: address.video, limit: MAX_LISTED };
    // If this fails, the page says that the server is gone.
    const page = await this.#fetch("labels/items", asked).catch(() => null);
    if (!page) return;
    const isThere = () => this.#labels.some(({ id }) => id === draft?.label);
    const wasThere = isThere();
    this.#labels = page.labels;
    if (draft?.label && !isThere() && !isWriting()) {
      const isNews = wasThere && !address.view;
      if (isNews) toast("The open label was changed or deleted elsewhere", { seconds: 6 });
      draft.label = "";
      this.#editor.publish(draft);
    }
    this.#show();
  }

  #show() {
    const { draft, timeline } = this.#editor;
    if (!draft?.shown) return;
    const labels = this.#own(draft);
    const subject = subjectOf(draft, draft.shown);
    // A moment that has a label's very span is that label, so a trim of it is a correction.
    draft.label ||= meaning("accept", subject, labels).same?.id ?? "";
    timeline.showLabels(labels);
    for (const key of /** @type {const} */ (["accept", "reject", "absent"])) {
      const { verdict, old, isGiven } = meaning(key, subject, labels);
      const text = old?.verdict === verdict ? "Save correction" : TEXTS[verdict].offered;
      byId(key).ariaPressed = String(isGiven);
      one(`#${key} span`, HTMLElement).textContent = isGiven ? TEXTS[verdict].given : text;
    }
    const label = labels.find(({ id }) => id === draft.label);
    const isChanged = label && draft.sentence && !isAsSaved(label, subject);
    byId("save-changes").hidden = !isChanged || label === meaning("accept", subject, labels).old;
  }
}

/**
 * Goes by the labels as they are on the server, as earlier verdicts may have just changed them.
 * @param {Key} key
 * @param {Subject} subject
 * @param {{ mayUndo: boolean }} how
 * @returns {Promise<Label | undefined>}
 */
async function give(key, subject, { mayUndo }) {
  const { verdict, old, isGiven } = meaning(key, subject, await labelsOf(subject.video));
  if (old && isGiven && mayUndo) {
    await send("DELETE", `labels/items/${old.id}`);
    toast("Label removed");
    return undefined;
  }
  const saved = isGiven ? old : await put(old, verdict, subject);
  toast(TEXTS[verdict].saved);
  return saved;
}

/** @type {(old: Label | undefined, verdict: Verdict, subject: Subject) => Promise<Label>} */
function put(old, verdict, { video, sentence, start, end }) {
  const label = { query: sentence, verdict, span: [start, end] };
  if (old) return send("PUT", `labels/items/${old.id}`, label);
  return send("POST", "labels/items", { ...label, video });
}

/** @type {(video: string) => Promise<Label[]>} */
const labelsOf = async (video) => (await get("labels/items", { video, limit: MAX_LISTED })).labels;
