// Labels the open moment. A verdict changes no label but one on this very span, or the one that is open.

import { address, go, watch } from "./address.js";
import { get, send } from "./api.js";
import { byId, toast } from "./dom.js";
import { editor } from "./editor.js";
import { openSelect, saveSelect } from "./selects.js";
import { announce, onChange } from "./server.js";

const TEXTS = { accept: ["Accept", "Accepted"], reject: ["Reject", "Rejected"], absent: ["Not in video", "Not in video"] };
const SAVED = { accept: "Saved as a match", reject: "Saved as a wrong moment", absent: "Saved as not in this video" };

let labels = []; // of the open video
let loading = Promise.resolve();
let turns = 0; // counts loads, so that a stale one is dropped
let isSaving = false;

const sentence = () => (address.sentence ?? "").trim().normalize("NFC");
const openLabel = () => labels.find((label) => label.id === address.label);
const hasSpan = (one) => Math.abs(one.start - editor.moment.start) + Math.abs(one.end - editor.moment.end) < 1e-4;
const isAsSaved = (label) => label.query === sentence() && (label.verdict === "absent" || hasSpan(label));

/** The label that this verdict would undo or take the place of, if any. */
function target(verdict) {
  const same = labels.find((label) => isAsSaved(label) && (label.verdict === "absent") === (verdict === "absent"));
  const [open, { start, end }] = [openLabel(), editor.moment];
  // A trim of the open match corrects it. A span elsewhere is a second occurrence.
  const isTrim = verdict === "accept" && open?.verdict === verdict && open.query === sentence() && open.start < end && start < open.end;
  return same ?? (isTrim ? open : undefined);
}

export async function judge(verdict) {
  await loading;
  if (!sentence()) return byId("sentence").focus(), toast("Type the sentence first");
  const old = target(verdict);
  if (old?.verdict === verdict && isAsSaved(old)) await write("DELETE", old, null, "Label removed");
  else await write(old ? "PUT" : "POST", old, verdict, SAVED[verdict]);
}

export function saveChanges() {
  const label = openLabel();
  return label ? write("PUT", label, label.verdict, "Label saved") : saveSelect(editor.chosen);
}

async function write(method, old, verdict, done) {
  const { video, start, end } = editor.moment;
  const body = verdict ? { query: sentence(), verdict, span: [start, end], ...(!old && { video: video.id }) } : undefined;
  isSaving = true;
  try {
    const saved = await send(method, old ? `labels/items/${old.id}` : "labels/items", body);
    if (address.video === video.id) go({ label: saved?.id ?? "" }, { replace: true });
    toast(done);
  } finally {
    isSaving = false;
    announce("labels");
    await loading;
  }
}

async function load() {
  const turn = ++turns;
  // If this fails, the page says that the server is gone.
  const page = address.video ? await get("labels/items", { video: address.video, limit: 1000 }).catch(() => null) : { labels: [] };
  if (turn !== turns) return loading;
  if (!page) return;
  const wasThere = Boolean(openLabel());
  ({ labels } = page);
  if (address.label && !openLabel() && !isSaving) {
    if (wasThere && !address.view) toast("The open label was changed or deleted elsewhere", 6);
    go({ label: "" }, { replace: true });
  }
  show();
}

function show() {
  if (!editor.moment) return;
  editor.showLabels(labels.filter((label) => label.video.id === editor.moment.video.id));
  for (const [verdict, [offered, given]] of Object.entries(TEXTS)) {
    const old = target(verdict);
    const isGiven = old?.verdict === verdict && isAsSaved(old);
    byId(verdict).ariaPressed = String(isGiven);
    byId(verdict).firstChild.textContent = isGiven ? given : old?.verdict === verdict ? "Save correction" : offered;
  }
  const [label, select] = [openLabel(), openSelect()];
  const isChanged = label ? !isAsSaved(label) && sentence() : select && !(hasSpan(select) && (select.query ?? "") === (address.sentence ?? ""));
  const isOffered = label && label === target("accept");
  Object.assign(byId("save-changes"), { hidden: !isChanged || isOffered, textContent: label ? "Change the open label" : "Save to the select" });
}

watch(["video"], () => (loading = load()));
watch(["sentence"], () => {
  if (byId("sentence").value.trim() !== (address.sentence ?? "")) byId("sentence").value = address.sentence ?? "";
});
watch(["sentence", "label", "item"], show);
onChange("labels", () => (loading = load()));
onChange("moment", show);
onChange("collection", show);
byId("sentence").addEventListener("change", ({ target }) => go({ sentence: target.value.trim() }, { replace: true }));
