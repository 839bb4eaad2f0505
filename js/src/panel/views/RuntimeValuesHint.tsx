import { useState } from "preact/hooks";
import type { RequestContext } from "../../protocol";
import { toRouteError } from "../failure";
import type { HighlightThread } from "../threads/highlight-thread";
import { useEnvironment } from "./environment";
import { InlineText } from "./InlineText";
import { Notice } from "./Notice";

interface Props {
  thread: HighlightThread;
  reason: NonNullable<RequestContext["noLive"]>;
}

/** Why the facts lack runtime values, or the buttons that enable them. */
export function RuntimeValuesHint({ thread: { source, analysis }, reason }: Props) {
  const { messages, host, announcer } = useEnvironment();
  const [state, setState] = useState<{ isPending?: boolean; isEnabled?: boolean; error?: string }>({});

  const enableRuntimeValues = async (persist: boolean) => {
    setState({ isPending: true });
    try {
      await source.enableRuntimeValues?.({ persist });
      await analysis.refresh();
      setState({ isEnabled: true });
      announcer.announce(messages.runtimeValuesEnabled);
    } catch (error) {
      const { message } = toRouteError(error);
      setState({ error: message });
      announcer.announce(message);
    }
  };

  if (state.isEnabled || reason !== "not-loaded" || !source.enableRuntimeValues || host.isVisitor)
    return (
      <p class="eli5-muted">
        <InlineText text={state.isEnabled ? messages.runtimeValuesEnabled : messages.noLive[reason]} />
      </p>
    );
  const renderButton = (label: string, persist: boolean) => (
    <button
      type="button"
      class="eli5-link"
      disabled={state.isPending}
      onClick={() => enableRuntimeValues(persist)}
    >
      {label}
    </button>
  );
  return (
    <>
      <p class="eli5-muted">
        {renderButton(messages.enableRuntimeValues, false)} ({renderButton(messages.inEveryKernel, true)}){" "}
        {messages.runtimeValuesPurpose}
      </p>
      {state.error && <Notice text={state.error} isError />}
    </>
  );
}
