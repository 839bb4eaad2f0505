import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Progress, Transport } from "../../protocol";
import { ErrorMessage } from "./ErrorMessage";
import type { Messages } from "./messages";
import { OptionButton } from "./OptionButton";
import type { BuiltinModels, WeightsOption } from "./setup-state";
import { useTask } from "./useTask";

interface Props {
  builtin: BuiltinModels;
  transport: Transport;
  messages: Messages;
  onReady(model: string): void;
}

/** The built-in models. A click downloads the weights if necessary. */
export function BuiltinOption({ builtin, transport, messages, onReady }: Props) {
  const task = useTask();
  const [progress, setProgress] = useState<Progress>();
  const container = useRef<HTMLDivElement>(null);
  // The focused button is unmounted at each step, so restore the focus unless the user has moved it.
  useLayoutEffect(() => {
    if (progress && document.activeElement === document.body)
      container.current?.querySelector("button")?.focus();
  }, [task.isPending]);

  async function downloadWeights({ model }: WeightsOption, signal: AbortSignal) {
    for await (const { event, data } of transport.stream("download", { model }, signal)) {
      if (event === "progress") setProgress(data);
      if (event === "error") throw new Error(data.message);
      if (event === "done") return;
    }
    throw new Error(messages.connectionLost);
  }

  const selectWeights = (weights: WeightsOption) =>
    task.run(async (signal) => {
      setProgress({ text: messages.downloadStarting, fraction: null });
      if (!weights.ready) await downloadWeights(weights, signal);
      onReady(weights.model);
    });

  const formatSize = ({ ready, gigabytes, checkpointGigabytes }: WeightsOption) =>
    ready
      ? messages.weightsDownloaded
      : messages.downloadSize(gigabytes) +
        (checkpointGigabytes ? messages.checkpointSize(checkpointGigabytes) : "");

  function renderContent() {
    if (!builtin.installed)
      return (
        <div class="eli5-setup-step">
          <strong>{messages.builtinModel}</strong>
          <span class="eli5-muted">{messages.installHint}</span>
          <code>{builtin.command}</code>
        </div>
      );
    if (task.isPending)
      return (
        <div class="eli5-setup-step">
          <strong>{messages.builtinModel}</strong>
          <progress
            class="eli5-meter"
            value={progress?.fraction ?? undefined}
            aria-label={messages.builtinModel}
          />
          <span class="eli5-muted">{progress?.text}</span>
          <div class="eli5-setup-actions">
            <button type="button" class="eli5-button" onClick={task.cancel}>
              {messages.cancel}
            </button>
          </div>
        </div>
      );
    return builtin.models.map((weights) => (
      <OptionButton
        key={weights.model}
        title={messages.builtinModel}
        detail={`${weights.model} · ${messages.noKeyRequired} · ${formatSize(weights)}`}
        destination={messages.localDestination}
        isRemote={false}
        onClick={() => selectWeights(weights)}
      />
    ));
  }

  return (
    <div class="eli5-setup-stack" ref={container}>
      {renderContent()}
      <ErrorMessage text={task.errorMessage} />
    </div>
  );
}
