/** Exit with status 1 if the committed assets are stale. This script has no npm dependencies. */

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ASSETS, HASH_FILE, hashSources } from "./sources.js";

const hashPath = join(ASSETS, HASH_FILE);
if (!existsSync(hashPath) || readFileSync(hashPath, "utf8").trim() !== hashSources()) {
  console.error("eli5_jupyter/static is older than js/. Run `npm run build` in js/ and commit the result.");
  process.exitCode = 1;
}
