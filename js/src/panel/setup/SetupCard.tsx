import { useEffect, useRef, useState } from "preact/hooks";
import type { Transport } from "../../protocol";
import { BuiltinOption } from "./BuiltinOption";
import { ErrorMessage } from "./ErrorMessage";
import { getMessages, type Messages } from "./messages";
import { OptionButton } from "./OptionButton";
import { ProviderForm } from "./ProviderForm";
import {
  type EditableSetupState,
  getHost,
  type ModelSelection,
  type ProviderOption,
  type SetupState,
  testAndSaveSelection,
} from "./setup-state";
import { useTask } from "./useTask";

export interface SetupCardProps {
  transport: Transport;
  locale: string;
  onSaved(): void;
  onCancel?(): void;
}

/** Lists the available models with their destinations, and saves the one that the user selects. */
export function SetupCard({ transport, locale, onSaved, onCancel }: SetupCardProps) {
  const messages = getMessages(locale);
  const [setupState, setSetupState] = useState<SetupState>();
  const task = useTask();
  const loadSetupState = () =>
    task.run(async (signal) => setSetupState(await transport.call<SetupState>("setup", {}, signal)));
  useEffect(() => void loadSetupState(), [transport]);

  const cardRef = useRef<HTMLElement>(null);
  const handleSaved = () => {
    // Unmounting the card would move the focus to the body, where Esc does not stop the answer.
    if (cardRef.current?.matches(":focus-within"))
      cardRef.current.closest<HTMLElement>(".eli5-panel")?.focus();
    onSaved();
  };

  const noModelText = setupState?.locked ? "" : messages.privacyNote;
  const statusText = setupState?.current ? messages.currentModel(setupState.current.model) : noModelText;
  return (
    <section ref={cardRef} class="eli5-card eli5-setup eli5-setup-stack" aria-label={messages.title}>
      <header>
        <h3 class="eli5-heading">{messages.title}</h3>
        {onCancel && (
          <button type="button" class="eli5-link" onClick={onCancel}>
            {messages.cancel}
          </button>
        )}
      </header>
      <p role="status">{task.isPending ? messages.detectingModels : setupState && statusText}</p>
      <ErrorMessage text={task.errorMessage || setupState?.problem} />
      {task.errorMessage && (
        <button type="button" class="eli5-button" onClick={loadSetupState}>
          {messages.retry}
        </button>
      )}
      {setupState?.locked && <p class="eli5-muted">{messages.lockedNotice}</p>}
      {setupState?.locked === false && (
        <OptionList setupState={setupState} transport={transport} messages={messages} onSaved={handleSaved} />
      )}
    </section>
  );
}

function OptionList(props: {
  setupState: EditableSetupState;
  transport: Transport;
  messages: Messages;
  onSaved(): void;
}) {
  const { setupState, transport, messages, onSaved } = props;
  const task = useTask();
  const findOption = (name?: string | null) => setupState.providers.find(({ provider }) => provider === name);
  const currentOption = findOption(setupState.current?.provider);
  const savedKeyProvider = findOption(setupState.savedKey);
  const [incompleteOption, setIncompleteOption] = useState<ProviderOption>();
  const initialOption =
    incompleteOption ??
    (currentOption
      ? {
          ...currentOption,
          ...setupState.current,
          address: setupState.current?.base_url ?? setupState.current?.address ?? "",
        }
      : setupState.providers[0]);

  const saveSelection = (selection: Omit<ModelSelection, "locale">) =>
    task.run(async (signal) => {
      await testAndSaveSelection(transport, { ...selection, locale: messages.locale }, signal);
      onSaved();
    });

  function selectOption(option: ProviderOption) {
    const { provider, model, base_url } = option;
    // Azure has no default model: the user must enter a deployment name.
    if (model) saveSelection({ provider, model, base_url });
    else setIncompleteOption(option);
  }

  return (
    <>
      {setupState.found.map((option) => (
        <OptionButton
          key={option.provider + (option.base_url ?? option.address)}
          title={option.label}
          detail={[option.model, option.via ? messages.apiKeySource(option.via) : messages.serverRunning]
            .filter(Boolean)
            .join(" · ")}
          destination={messages.remoteDestination(getHost(option.address))}
          isRemote={!option.loopback}
          onClick={() => selectOption(option)}
        />
      ))}
      <BuiltinOption
        builtin={setupState.builtin}
        transport={transport}
        messages={messages}
        onReady={(model) => saveSelection({ provider: "local", model })}
      />
      {task.isPending && <p class="eli5-muted">{messages.requestPending}</p>}
      <ErrorMessage text={task.errorMessage} />
      {savedKeyProvider && <p class="eli5-muted">{messages.savedKeyWarning(savedKeyProvider.label)}</p>}
      {initialOption && (
        <details open={incompleteOption && true}>
          <summary>{messages.manualEntry}</summary>
          <ProviderForm key={initialOption.provider} initialOption={initialOption} {...props} />
        </details>
      )}
    </>
  );
}
