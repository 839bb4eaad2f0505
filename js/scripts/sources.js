/** Hash the build inputs. Build outputs are not reproducible, so they cannot be compared for staleness. */

import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";

export const ROOT = resolve(import.meta.dirname, "..");
export const ASSETS = resolve(ROOT, "../eli5_jupyter/static/labextension");
export const HASH_FILE = "sources.sha256";

/** Return the sorted relative POSIX paths of the files under `directory`. */
export function listFiles(directory) {
  return readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.name.startsWith("."))
    .map((entry) => relative(directory, join(entry.parentPath, entry.name)).replaceAll(sep, "/"))
    .sort();
}

export function hashSources() {
  const sourceFiles = ["schema", "scripts", "src"].flatMap((directory) =>
    listFiles(join(ROOT, directory)).map((file) => `${directory}/${file}`),
  );
  const hash = createHash("sha256");
  for (const file of ["package.json", "package-lock.json", "tsconfig.json", ...sourceFiles]) {
    hash.update(`${file}\0`).update(readFileSync(join(ROOT, file)));
  }
  return hash.digest("hex");
}
