// Imports each of the page's modules by itself, where there is no document, address or storage.

import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { execPath } from "node:process";
import { fileURLToPath } from "node:url";

const page = new URL("../../src/vidspan/web/page/", import.meta.url);
for (const name of readdirSync(page).filter((one) => one.endsWith(".js") && one !== "main.js")) {
  execFileSync(execPath, [fileURLToPath(new URL(name, page))], { stdio: "inherit" });
}
