import { useLayoutEffect, useRef } from "preact/hooks";
import { MarkdownView } from "../../render";
import { useEnvironment } from "./environment";

/** A computed flowchart. `source` is its Mermaid text. */
export function Diagram({ source }: { source: string }) {
  const { host, locale } = useEnvironment();
  const elementRef = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!elementRef.current) return;
    const backtickRuns = source.match(/`+/g) ?? [];
    const fence = "`".repeat(Math.max(2, ...backtickRuns.map(({ length }) => length)) + 1);
    const view = new MarkdownView(elementRef.current, { load: host.load.bind(host), locale });
    view.update(`${fence}mermaid\n${source}\n${fence}`, true);
  }, [source]);
  return <div ref={elementRef} />;
}
