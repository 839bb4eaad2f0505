import { useLayoutEffect, useRef } from "preact/hooks";
import { type CitationResolver, renderInlineText } from "../../render";

/** Plain text in which backticks delimit code, and citations become links. */
export function InlineText({ text, resolveCitation }: { text: string; resolveCitation?: CitationResolver }) {
  const elementRef = useRef<HTMLSpanElement>(null);
  useLayoutEffect(
    () => elementRef.current?.replaceChildren(renderInlineText(text, resolveCitation)),
    [text, resolveCitation],
  );
  return <span ref={elementRef} />;
}
