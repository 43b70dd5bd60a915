// The selects screen: named collections of moments from any number of searches.

import { address, go, watch } from "./address.js";
import { get, send } from "./api.js";
import { ask, byId, clock, counted, element, fill, toast } from "./dom.js";
import { forServer, offerExport } from "./exporting.js";
import { card, Screen, span, tag, tool } from "./lists.js";
import { announce, onChange } from "./server.js";

const LAST_USED = "vidspan-collection";

const screen = new Screen("selects", () => loading.then(draw));
let listed = { collections: [], notes: [] };
let current = null; // the collection that is shown and added to
let loading = Promise.resolve();
let turns = 0; // counts loads, so that a stale one is dropped

export const openSelect = () => current?.moments.find((moment) => moment.id === address.item);

async function load() {
  const turn = ++turns;
  const all = await get("selects");
  const has = (id) => all.collections.some((one) => one.id === id);
  const id = [address.collection, localStorage.getItem(LAST_USED)].find(has) ?? all.collections[0]?.id;
  const collection = id ? await get(`selects/${id}`) : null;
  if (turn !== turns) return loading;
  const before = openSelect();
  [listed, current] = [all, collection];
  const now = openSelect();
  if (before && now && ["start", "end", "query"].some((key) => before[key] !== now[key])) {
    go({ start: now.start, end: now.end, sentence: now.query }, { replace: true });
  }
  if (id) localStorage.setItem(LAST_USED, id);
  byId("select-count").textContent = current?.moments.length ?? 0;
  byId("select").firstChild.textContent = `Add to ${current?.name ?? "selects"}`;
  announce("collection");
}

function reload() {
  loading = load();
  loading.catch(() => {}); // the screen shows it, if it is in view
  return screen.refresh();
}

function draw() {
  const moments = current?.moments ?? [];
  fill(byId("collection"), listed.collections.map(({ id, name, count }) => [id, `${name} (${count})`]), current?.id ?? "", "No collection");
  for (const id of ["collection", "rename-collection", "delete-collection"]) byId(id).disabled = !current;
  byId("export-selects").disabled = !moments.length;
  const seconds = moments.reduce((sum, { start, end }) => sum + end - start, 0);
  screen.show(`${counted(moments.length, "moment")}, ${clock(seconds, 0)}`, moments, (moment) => moment.id, selectCard);
  screen.note(listed.notes);
  if (!moments.length) screen.explain("Nothing selected yet", "Open a moment and press S, in as many searches as you like. Then order them here, and export them as one.");
}

function selectCard(select) {
  const { id, video, start, end, query } = select;
  return card({
    opens: video.available && { video: video.id, start, end, sentence: query, item: id },
    title: query ?? video.title,
    lines: [query && tag(video.title, "file", video.title), tag(span(select), "time")],
    tags: [!video.available && tag("its video is gone", "warning")],
    tools: [
      tool("↑", "Move up", () => move(id, -1)),
      tool("↓", "Move down", () => move(id, 1)),
      tool("×", "Remove", () => write({ moments: current.moments.filter((moment) => moment.id !== id) })),
    ],
  });
}

function move(id, direction) {
  const moments = [...current.moments];
  const from = moments.findIndex((moment) => moment.id === id);
  if (!moments[from + direction]) return;
  moments.splice(from + direction, 0, ...moments.splice(from, 1));
  return write({ moments });
}

async function write(changes) {
  const { id, name, revision, moments } = { ...current, ...changes };
  const kept = moments.map(({ id, start, end, query }) => ({ id, start, end, query: query || null }));
  try {
    current = await send("PUT", `selects/${id}`, { name, revision, moments: kept });
  } finally {
    await reload();
  }
}

export async function saveSelect({ start, end, query }) {
  await write({ moments: current.moments.map((moment) => (moment.id === address.item ? { ...moment, start, end, query } : moment)) });
  toast("Select saved");
}

export async function addSelects(moments) {
  await loading;
  const before = current ?? (await create("Selects"));
  const after = await send("POST", `selects/${before.id}/moments`, { moments: moments.map(forServer) });
  const added = after.moments.length - before.moments.length;
  toast(added > 0 ? `Added ${counted(added, "moment")} to ${after.name}` : `${after.name} has this already`);
  await reload();
}

async function create(name) {
  const made = await send("POST", "selects", { name });
  go({ collection: made.id }, { replace: true });
  return made;
}

async function askName(title, yes, value) {
  const name = element("input", { value, required: true, maxLength: 200, className: "wide" });
  return (await ask(title, yes, ["Name", name])) && name.value;
}

export async function newCollection() {
  const name = await askName("New collection", "Create", "");
  if (name) await create(name);
}

export async function renameCollection() {
  const name = await askName("Rename the collection", "Rename", current.name);
  if (name) await write({ name });
}

export async function deleteCollection() {
  const { id, name, revision, moments } = current;
  if (!(await ask(`Delete “${name}”, with its ${counted(moments.length, "moment")}?`, "Delete"))) return;
  await send("DELETE", `selects/${id}`, undefined, { revision }).finally(reload);
}

export const exportSelects = () => current && offerExport({ [current.name]: current.moments }, { title: current.name });

watch(["collection"], reload);
onChange("selects", reload);
onChange("library", reload);
byId("collection").addEventListener("change", ({ target }) => go({ collection: target.value }));
