// Adds videos one after another. What becomes of each is said, and none stops the rest.

import { upload } from "./api.js";
import { messageOf, toast } from "./dom.js";
import { notice } from "./jobs.js";
import { poll, server } from "./server.js";
import { counted } from "./text.js";

const UNSENT = "vidspan-unsent"; // their names outlast a reload, which the files cannot

/** @type {Set<File>} */
const unsent = new Set();
let isLeaving = false;

export const isUploading = () => unsent.size > 0;

function remember() {
  if (!isLeaving)
    sessionStorage.setItem(UNSENT, JSON.stringify([...unsent].map(({ name }) => name)));
}

export function initUploads() {
  /** @type {string[]} */
  const lost = JSON.parse(sessionStorage.getItem(UNSENT) ?? "[]");
  if (lost.length) {
    const error = `The page was left before these were sent. Add them again: ${lost.join(", ")}.`;
    notice({ title: `${counted(lost.length, "file")} not added`, error });
  }
  remember();
  addEventListener("pagehide", () => (isLeaving = true));
  addEventListener("pageshow", () => (isLeaving = false));
}

/** @param {File[]} files */
export async function addVideos(files) {
  const controller = new AbortController();
  const change = notice({
    title: `Adding ${counted(files.length, "file")}`,
    status: "running",
    cancel: () => controller.abort(),
  });
  for (const file of files) unsent.add(file);
  remember();
  const warnings = [];
  let added = 0;
  for (const [index, file] of files.entries()) {
    /** @param {number} share */
    const onProgress = (share) =>
      change({
        tasks: [{ label: `Sending ${file.name}`, progress: (index + share) / files.length }],
      });
    try {
      controller.signal.throwIfAborted();
      const saved = await addVideo(file, onProgress, controller.signal);
      warnings.push(...remarks(file, saved));
      if (!saved.duplicate) added += 1;
      unsent.delete(file);
      remember();
      poll();
    } catch (error) {
      const message = controller.signal.aborted ? "it was cancelled." : messageOf(error);
      warnings.push(message.startsWith(file.name) ? message : `${file.name}: ${message}`);
    }
  }
  // Leaving the page fails an upload too. By the next turn it has been left, and the names stay.
  setTimeout(() => {
    for (const file of files) unsent.delete(file);
    remember();
  }, 1000);
  const title = `Added ${added} of ${counted(files.length, "file")}`;
  change(warnings.length ? { title, status: "done", warnings } : null);
  if (!warnings.length) toast(files.length > 1 ? title : `Added ${files[0].name}`);
}

/** @param {File} file A browser may not know the type of a phone's photo. */
export const isPicture = ({ type, name }) =>
  (type.startsWith("image/") && type !== "image/gif") || /\.hei[cf]$/i.test(name);

/** @type {typeof upload} */
function addVideo(file, onProgress, signal) {
  const limit = server.library.upload_limit;
  if (isPicture(file))
    throw new Error("this is a picture. To search with it, choose it under Image.");
  if (file.size > limit) {
    const size = `${(limit / 1e6).toLocaleString()} MB`;
    throw new Error(`this is over the limit of ${size}. Give its folder to vidspan serve instead.`);
  }
  return upload(file, onProgress, signal);
}

/**
 * @param {File} file
 * @param {Awaited<ReturnType<typeof upload>>} saved
 */
function* remarks(file, { name, duplicate, damage }) {
  if (duplicate) {
    yield `${file.name} was not added: the library has it already, as ${name}.`;
    return;
  }
  if (name !== file.name.normalize("NFC")) yield `${file.name} was added as ${name}.`;
  if (damage)
    yield `${file.name} was added, but is damaged: ${damage}. Only what plays can be searched.`;
}
