/** The `maths` bundle: convert TeX to MathML, which browsers render natively. */

import temml from "temml";
import temmlCss from "temml/dist/Temml-Local.css";
import { addStyles } from "./styles";

const TEMML_LIMITS = { trust: false, maxExpand: 500, maxSize: [10, 100] as [number, number] };
/** User-defined macros can produce unbounded output within `maxExpand` expansions. */
const MACRO_DEFINITION = /\\(?:[gex]?def|let|futurelet|(?:re)?newcommand|providecommand)(?![a-z])/i;
/** `alignat` allocates any requested column count, so require a literal name and a one-digit count. */
const UNBOUNDED_TABLE = /\\begin(?!\s*\{(?:(?!align(?:ed)?at)[a-z]+\*?|align(?:ed)?at\*?\}\{\d)\})/i;
const MAX_CHARS = 4000;

/** Replace the content of `element` with `tex` as MathML. Leave it unchanged if `tex` cannot be rendered. */
export function renderFormula(element: HTMLElement, tex: string, display: boolean): void {
  if (tex.length > MAX_CHARS || MACRO_DEFINITION.test(tex) || UNBOUNDED_TABLE.test(tex)) return;
  // Nest the rules so that they do not affect the host's formulas; `@font-face` cannot be nested.
  const fontFace = /@font-face\s*{[^}]*}/.exec(temmlCss)?.[0] ?? "";
  addStyles("maths", `${fontFace} .eli5-maths { ${temmlCss.replace(fontFace, "")} }`);
  const container = document.createElement("span");
  try {
    temml.render(tex, container, {
      ...TEMML_LIMITS,
      displayMode: display,
      throwOnError: true,
      wrap: display ? "none" : "tex",
    });
  } catch {
    // Temml throws parse errors, and a RangeError on deep nesting. The source stays visible in both cases.
    return;
  }
  // `\label` and `\ref` would create ids and links in the host's document.
  for (const child of container.querySelectorAll("[id], [href]"))
    for (const name of ["id", "href"]) child.removeAttribute(name);
  element.replaceChildren(...container.childNodes);
  if (display && element.scrollWidth > element.clientWidth) element.tabIndex = 0;
}
