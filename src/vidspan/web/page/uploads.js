// Adds videos one after another. What becomes of each is said, and none stops the rest.

import { upload } from "./api.js";
import { counted, toast } from "./dom.js";
import { notice } from "./jobs.js";
import { poll, server } from "./server.js";

export async function addVideos(files) {
  const [controller, warnings] = [new AbortController(), []];
  const change = notice({ title: `Adding ${counted(files.length, "file")}`, status: "running", cancel: () => controller.abort() });
  let added = 0;
  for (const [index, file] of files.entries()) {
    try {
      controller.signal.throwIfAborted();
      const onProgress = (share) => change({ tasks: [{ label: `Sending ${file.name}`, progress: (index + share) / files.length }] });
      const { name, duplicate, damage } = await addVideo(file, onProgress, controller.signal);
      if (duplicate) warnings.push(`${file.name} was not added: the library has it already, as ${name}.`);
      else if (damage) warnings.push(`${file.name} was added, but is damaged: ${damage}. Only what plays can be searched.`);
      added += !duplicate;
      poll();
    } catch (error) {
      const message = controller.signal.aborted ? "it was cancelled." : error.message;
      warnings.push(message.startsWith(file.name) ? message : `${file.name}: ${message}`);
    }
  }
  const title = `Added ${added} of ${counted(files.length, "file")}`;
  change(warnings.length ? { title, status: "done", warnings } : null);
  if (!warnings.length) toast(files.length > 1 ? title : `Added ${files[0].name}`);
}

export const isPicture = (file) => file.type.startsWith("image/") && file.type !== "image/gif";

function addVideo(file, onProgress, signal) {
  const limit = server.library.upload_limit;
  if (isPicture(file)) throw new Error("this is a picture. To search with it, choose it under Image.");
  if (file.size > limit) throw new Error(`this is over the limit of ${(limit / 1e6).toLocaleString()} MB. Give its folder to vidspan serve instead.`);
  return upload(file, onProgress, signal);
}
