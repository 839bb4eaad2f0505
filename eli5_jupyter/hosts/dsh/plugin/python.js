/** The interpreter and environment of the Python child process. */

import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const SITE_PACKAGES = new URL("../../../../", import.meta.url);
const RELATIVE_INTERPRETER_PATHS = ["../../../bin/python3", "../../Scripts/python.exe", "../../python.exe"];
const INHERITED =
  /^(PATH|HOME|LANG|TMPDIR|TE?MP|USERPROFILE|SYSTEMROOT|(LOCAL)?APPDATA|PROGRAMDATA|(DY)?LD_LIBRARY_PATH)$|^(LC_|XDG_|PYTHON|JUPYTER_(CONFIG|DATA|RUNTIME|PATH|PREFER|PLATFORM)|ELI5_(?!API_KEY$))/i;

/** Return `row.python`, or for a bundle's row the interpreter of the environment containing this file. */
export function findInterpreter(row) {
  const candidates = RELATIVE_INTERPRETER_PATHS.map((path) => fileURLToPath(new URL(path, SITE_PACKAGES)));
  const environmentPython = SITE_PACKAGES.pathname.endsWith("-packages/") && candidates.find(existsSync);
  return String(row.python || environmentPython || (process.platform === "win32" ? "python" : "python3"));
}

/** Keep DSH's keys out of the child's environment. The child receives `withheld` only for masking. */
export function partitionEnvironment() {
  const selectVariables = (isInherited) =>
    Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name) === isInherited));
  return { inherited: selectVariables(true), withheld: selectVariables(false) };
}
