import { render } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type CitationResolver, MarkdownView } from "../../render";
import type { Thread } from "../threads/thread";
import type { Turn, TurnRecord } from "../threads/turn";
import { CodeToolbar } from "./CodeToolbar";
import { Environment, useEnvironment } from "./environment";

interface Props {
  thread: Thread;
  turn: Turn;
  /** `turn.record`, or the previous answer during a retry. */
  record: TurnRecord;
  resolveCitation: CitationResolver;
}

/** The Markdown of one attempt. Its `key` must be `record.attempt`. */
export function Answer({ thread, turn, record, resolveCitation }: Props) {
  const environment = useEnvironment();
  const { host, locale } = environment;
  const { attempt, text, status } = record;
  const isRunning = status === "running";
  const elementRef = useRef<HTMLDivElement>(null);
  const viewRef = useRef<MarkdownView | null>(null);

  useLayoutEffect(() => {
    const toolbars: HTMLElement[] = [];
    const createCodeToolbar = (code: string, blockIndex: number) => {
      const toolbar = document.createElement("div");
      toolbars.push(toolbar);
      render(
        <Environment.Provider value={environment}>
          <CodeToolbar thread={thread} turn={turn} attempt={attempt} code={code} blockIndex={blockIndex} />
        </Environment.Provider>,
        toolbar,
      );
      return toolbar;
    };
    const options = { load: host.load.bind(host), locale, resolveCitation, createCodeToolbar };
    viewRef.current = elementRef.current && new MarkdownView(elementRef.current, options);
    return () => {
      for (const toolbar of toolbars) render(null, toolbar);
    };
  }, []);

  useLayoutEffect(() => viewRef.current?.update(text, !isRunning), [text, isRunning]);
  return <div ref={elementRef} class="eli5-answer" dir="auto" aria-busy={isRunning} />;
}
