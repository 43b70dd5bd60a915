// The selects screen: named collections of moments from any number of searches.

/** @import { Draft } from "./draft.js" */
/** @import { Chosen, Collection, Select } from "./types.js" */
import { address, go, watch } from "./address.js";
import { get, send } from "./api.js";
import { card, tag, tool } from "./cards.js";
import { ask, byId, element, fill, isSecondClick, one, selectById, toast } from "./dom.js";
import { forServer, offerExport } from "./exporting.js";
import { Screen } from "./lists.js";
import { onChange } from "./server.js";
import { hasSameEnds, iou } from "./spans.js";
import { clock, counted, times } from "./text.js";
import { inTurn, isWriting } from "./writes.js";

const LAST_USED = "vidspan-collection";

const screen = new Screen("selects", () => loading.then(draw));
/** @type {{ collections: { id: string, name: string, count: number }[], notes: string[] }} */
let listed = { collections: [], notes: [] };
/** @type {Collection | null} the one that is shown and added to */
let current = null;
/** @type {Promise<void>} */
let loading = Promise.resolve();
let turns = 0; // counts loads, so that a stale one is dropped
let lastMoved = "";
/** @type {WeakMap<Draft, Select>} each draft's select, as it was before any trim */
const untrimmed = new WeakMap();

/** @param {string | undefined} id */
const selectWith = (id) => current?.moments.find((moment) => moment.id === id);

export function initSelects() {
  screen.init();
  watch(["collection"], reload);
  onChange("selects", reload);
  onChange("library", reload);
  const menu = selectById("collection");
  menu.addEventListener("change", () => go({ collection: menu.value }));
}

/** @returns {Promise<void>} */
async function load() {
  const turn = ++turns;
  /** @type {typeof listed} */
  const all = await get("selects");
  const ids = all.collections.map(({ id }) => id);
  const wanted = [address.collection, localStorage.getItem(LAST_USED)];
  const id = wanted.find((one) => one && ids.includes(one)) ?? ids[0];
  const collection = id ? await get(`selects/${id}`) : null;
  if (turn !== turns) return loading;
  const before = selectWith(address.item);
  listed = all;
  current = collection;
  const now = selectWith(address.item);
  if (before && now && !isWriting() && !isSame(before, now)) showInViewer(now);
  if (id) localStorage.setItem(LAST_USED, id);
  byId("select-count").textContent = String(current?.moments.length ?? 0);
  one("#select span", HTMLElement).textContent = `Add to ${current?.name ?? "selects"}`;
}

/** @type {(one: Chosen, other: Chosen) => boolean} */
const isSame = (one, other) => hasSameEnds(one, other) && (one.query || "") === (other.query || "");

/** @param {Select} select */
function showInViewer({ id, start, end, query }) {
  if (address.item === id) go({ start, end, sentence: query }, { replace: true });
}

function reload() {
  loading = load();
  loading.catch(() => {}); // the screen shows it, if it is in view
  return screen.refresh();
}

function draw() {
  const moments = current?.moments ?? [];
  const options = listed.collections.map(({ id, name, count }) => [id, `${name} (${count})`]);
  fill(selectById("collection"), options, current?.id ?? "", "No collection");
  for (const id of ["collection", "rename-collection", "delete-collection"]) {
    byId(id).toggleAttribute("disabled", !current);
  }
  byId("export-selects").toggleAttribute("disabled", !moments.length);
  const seconds = moments.reduce((sum, { start, end }) => sum + end - start, 0);
  const title = `${counted(moments.length, "moment")}, ${clock(seconds, 0)}`;
  screen.show(title, moments, { keyOf: ({ id }) => id, build: selectCard });
  screen.note(listed.notes);
  if (moments.length) return;
  screen.explain(
    "Nothing selected yet",
    "Open a moment and press S, in as many searches as you like. " +
      "Then order them here, and export them as one.",
  );
}

/** @param {Select} select */
function selectCard(select) {
  const { id, video, start, end, query } = select;
  // By the second click of two, another row may lie under the pointer.
  /** @type {(event: MouseEvent, direction: number) => Promise<void>} */
  const moveClicked = (event, direction) => move(isSecondClick(event) ? lastMoved : id, direction);
  return card({
    opens: video.available ? { video: video.id, start, end, sentence: query, item: id } : undefined,
    title: query ?? video.title,
    lines: [query && tag(video.title, "file", video.title), tag(times(select), "time")],
    tags: [!video.available && tag("its video is gone", "warning")],
    tools: [
      tool("↑", "Move up", (event) => moveClicked(event, -1)),
      tool("↓", "Move down", (event) => moveClicked(event, 1)),
      tool("×", "Remove", (event) => isSecondClick(event) || remove(select)),
    ],
  });
}

/**
 * Changes the collection that is shown now, as it is once the changes before this one are saved.
 * @param {(collection: Collection) => Partial<Collection>} edit
 */
function change(edit, collectionId = current?.id) {
  return inTurn(async () => {
    try {
      const old = await get(`selects/${collectionId}`);
      const { name, revision, moments } = /** @type {Collection} */ ({ ...old, ...edit(old) });
      const kept = moments.map(({ id, start, end, query }) => ({
        id,
        start,
        end,
        query: query || null,
      }));
      await send("PUT", `selects/${collectionId}`, { name, revision, moments: kept });
    } finally {
      reload();
      await loading.catch(() => {});
    }
  });
}

/** @type {(id: string, direction: number) => Promise<void>} */
function move(id, direction) {
  lastMoved = id;
  return change(({ moments }) => {
    const from = moments.findIndex((moment) => moment.id === id);
    if (from < 0 || !moments[from + direction]) return {};
    return { moments: moments.toSpliced(from, 1).toSpliced(from + direction, 0, moments[from]) };
  });
}

/** @param {Select} select */
async function remove(select) {
  const collectionId = current?.id;
  /** @param {Select[]} moments */
  const without = (moments) => moments.filter(({ id }) => id !== select.id);
  let place = 0;
  await change(({ moments }) => {
    place = moments.findIndex(({ id }) => id === select.id);
    return { moments: without(moments) };
  });
  const undo = () =>
    change(
      ({ moments }) => ({ moments: without(moments).toSpliced(place, 0, select) }),
      collectionId,
    );
  toast("Select removed", { offer: ["Undo", undo] });
}

/**
 * Saves a trim of an open select at once. A span elsewhere is a new moment, and leaves it as it was.
 * @param {Draft} draft
 */
export async function saveTrim(draft) {
  const original = untrimmed.get(draft) ?? selectWith(draft.item);
  if (!original || !draft.shown) return;
  untrimmed.set(draft, original);
  const collectionId = current?.id;
  const { start, end } = draft.shown;
  const trimmed = { ...original, start, end, query: draft.sentence };
  const wanted = iou(trimmed, original) > 0 ? trimmed : original;
  /** @param {Select} select */
  const put = (select) =>
    change(
      ({ moments }) => ({ moments: moments.map((one) => (one.id === select.id ? select : one)) }),
      collectionId,
    );
  // A drag makes many changes, of which only the last need be sent.
  await inTurn(async () => {});
  const isLatest = hasSameEnds(draft.shown, trimmed) && draft.sentence === trimmed.query;
  if (!isLatest || isSame(selectWith(original.id) ?? original, wanted)) return;
  await put(wanted);
  const undo = () => put(original).then(() => showInViewer(original));
  if (wanted !== original) toast("Select saved", { offer: ["Undo", undo] });
}

/** @param {Chosen[] | Promise<Chosen[]>} moments */
export function addSelects(moments) {
  return inTurn(async () => {
    const chosen = (await moments).map(forServer);
    await loading;
    const before = current ?? (await create("Selects"));
    const after = await send("POST", `selects/${before.id}/moments`, { moments: chosen });
    const added = after.moments.length - before.moments.length;
    if (added > 0) toast(`Added ${counted(added, "moment")} to ${after.name}`);
    else toast(`${after.name} has this already`);
    await reload();
  });
}

/**
 * @param {string} name
 * @returns {Promise<Collection>}
 */
async function create(name) {
  const made = await send("POST", "selects", { name });
  go({ collection: made.id }, { replace: true });
  return made;
}

/**
 * @param {string} title
 * @param {string} yes
 * @param {string} value
 * @param {(name: string) => unknown} use
 */
function askName(title, yes, value, use) {
  const name = element("input", { value, required: true, maxLength: 200, className: "wide" });
  return ask(title, yes, { fields: [["Name", name]], save: () => use(name.value) });
}

export const newCollection = () => askName("New collection", "Create", "", create);

export const renameCollection = () =>
  askName("Rename the collection", "Rename", current?.name ?? "", (name) =>
    change(() => ({ name })),
  );

export async function deleteCollection() {
  if (!current) return;
  const { id, name, revision, moments } = current;
  if (!(await ask(`Delete “${name}”, with its ${counted(moments.length, "moment")}?`, "Delete")))
    return;
  await send("DELETE", `selects/${id}`, undefined, { revision }).finally(reload);
}

/** @param {Draft | null} draft The open one, whose trim may be on its way. */
export async function exportSelects(draft) {
  if (draft && selectWith(draft.item)) {
    await draft.span;
    await saveTrim(draft);
  }
  await inTurn(() => loading);
  if (current) await offerExport({ [current.name]: current.moments }, { title: current.name });
}
