// Starts the page. Importing any other module does nothing.

import { address, go, readAddress, start, watch } from "./address.js";
import { bindCommands } from "./commands.js";
import { byId, reporting } from "./dom.js";
import { Editor } from "./editor.js";
import { initJobs } from "./jobs.js";
import { Labelling } from "./labelling.js";
import { initLabels } from "./labels.js";
import { initLibrary } from "./library.js";
import { isNarrow } from "./lists.js";
import { initModels } from "./models.js";
import { initPlayback } from "./playback.js";
import { initQuestion } from "./question.js";
import { initRegion } from "./region.js";
import { initResults } from "./results.js";
import { initSelects, saveTrim } from "./selects.js";
import { checkFiles, onChange, poll } from "./server.js";
import { initUploads, isUploading } from "./uploads.js";
import { isWriting } from "./writes.js";

function initTabs() {
  const tabs = [...byId("tabs").querySelectorAll("button")];
  for (const tab of tabs) {
    tab.addEventListener("click", () => {
      go({ view: tab.dataset.view });
      if (isNarrow() && address.video) byId("jobs").scrollIntoView();
    });
  }
  watch(["view"], () => {
    const { view = "" } = address;
    if (!tabs.some((tab) => tab.dataset.view === view)) return go({ view: "" }, { replace: true });
    for (const tab of tabs) tab.ariaCurrent = String(tab.dataset.view === view);
  });
}

readAddress();
initTabs();
initQuestion();
initJobs();
initUploads();
initSelects();
initResults();
initLabels();
initModels();
initLibrary();
initRegion();
initPlayback();
const editor = new Editor(reporting(saveTrim));
bindCommands(editor, new Labelling(editor));
onChange("replay", () => editor.replay());
addEventListener("focus", checkFiles); // files may have been moved or indexed meanwhile
addEventListener(
  "beforeunload",
  (event) => (isUploading() || isWriting()) && event.preventDefault(),
);

await poll();
start();
