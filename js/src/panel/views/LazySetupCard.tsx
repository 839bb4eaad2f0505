import { useLayoutEffect, useRef } from "preact/hooks";
import type * as Setup from "../setup";
import type { SetupCardProps } from "../setup/SetupCard";
import { useEnvironment } from "./environment";
import { Notice } from "./Notice";
import { useBundle } from "./use-bundle";

/** The set-up card, which is loaded on first use. */
export function LazySetupCard(props: Omit<SetupCardProps, "locale">) {
  const { locale, messages } = useEnvironment();
  const { module, isLoading, retry } = useBundle<typeof Setup>("setup");
  const containerRef = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (containerRef.current) module?.renderSetupCard(containerRef.current, { ...props, locale });
  });
  useLayoutEffect(() => {
    const container = containerRef.current;
    return container ? () => module?.renderSetupCard(container) : undefined;
  }, [module]);
  if (module) return <div ref={containerRef} />;
  if (isLoading) return null;
  return (
    <div>
      <Notice text={messages.setupLoadFailed} isError />
      <button type="button" class="eli5-link" onClick={retry}>
        {messages.retry}
      </button>
    </div>
  );
}
