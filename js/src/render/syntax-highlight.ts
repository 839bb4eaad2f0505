/** The `colours` bundle: syntax highlighting for the languages common in notebooks. */

import core from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import diff from "highlight.js/lib/languages/diff";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import julia from "highlight.js/lib/languages/julia";
import python from "highlight.js/lib/languages/python";
import r from "highlight.js/lib/languages/r";
import sql from "highlight.js/lib/languages/sql";
import yaml from "highlight.js/lib/languages/yaml";
import { addStyles } from "./styles";
import css from "./syntax-highlight.css";

const LANGUAGES = { bash, diff, javascript, json, julia, python, r, sql, yaml };
const ALIASES = {
  bash: ["shell", "console"],
  javascript: ["ts", "typescript"],
  julia: ["jl"],
  python: ["python3", "ipython3", "pycon"],
};
/** Longer code is not highlighted, to avoid blocking the main thread. */
const MAX_CHARS = 20_000;

/** Highlight the text of `code` in place, if `language` is supported. */
export function highlightCode(code: HTMLElement, language: string): void {
  if (!core.listLanguages().length) {
    core.configure({ classPrefix: "eli5-token-" });
    for (const [name, grammar] of Object.entries(LANGUAGES)) core.registerLanguage(name, grammar);
    for (const [languageName, aliases] of Object.entries(ALIASES))
      core.registerAliases(aliases, { languageName });
  }
  const text = code.textContent;
  if (!core.getLanguage(language) || text.length > MAX_CHARS) return;
  addStyles("colours", css);
  // highlight.js escapes the text, and adds only spans.
  code.innerHTML = core.highlight(text, { language, ignoreIllegals: true }).value;
}
