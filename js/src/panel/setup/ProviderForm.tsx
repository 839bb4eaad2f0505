import { useId, useState } from "preact/hooks";
import type { Transport } from "../../protocol";
import type { Messages } from "./messages";
import {
  type EditableSetupState,
  findOllamaCloudUrl,
  getHost,
  type ModelSelection,
  type ProviderOption,
  testAndSaveSelection,
} from "./setup-state";
import { useTask } from "./useTask";

interface Props {
  setupState: EditableSetupState;
  initialOption: ProviderOption;
  transport: Transport;
  messages: Messages;
  onSaved(): void;
}

const toFields = ({ provider, address, model }: ProviderOption) => ({ provider, address, model, key: "" });

/** Manual entry for any provider. Switching provider clears the fields, so that no key carries over. */
export function ProviderForm({ setupState, initialOption, transport, messages, onSaved }: Props) {
  const [fields, setFields] = useState(toFields(initialOption));
  const [models, setModels] = useState<string[]>([]);
  const { found: detectedProviders } = setupState;
  const [upstreamUrls, setUpstreamUrls] = useState(() => {
    const urls: Record<string, string> = Object.assign(
      {},
      ...detectedProviders.map(({ upstream }) => upstream),
    );
    if (setupState.current?.base_url) urls[setupState.current.model] = setupState.current.address;
    return new Map(Object.entries(urls));
  });
  const [result, setResult] = useState("");
  const task = useTask();
  const listId = useId();

  const defaultOption = setupState.providers.find(({ provider }) => provider === fields.provider);
  const optionsWithKeys = [
    ...detectedProviders.filter(({ via: apiKeySource }) => apiKeySource),
    setupState.savedKey ? setupState.current : null,
  ];
  const hasKey =
    optionsWithKeys.some(
      (option) => option?.provider === fields.provider && option.address === fields.address,
    ) ||
    (setupState.savedKey === fields.provider &&
      URL.parse(setupState.current?.address ?? "")?.origin === (URL.parse(fields.address)?.origin ?? null));
  const destination =
    upstreamUrls.get(fields.model) ??
    upstreamUrls.get(`${fields.model}:latest`) ??
    findOllamaCloudUrl(fields.provider, fields.model) ??
    fields.address;
  const selection: ModelSelection = {
    provider: fields.provider,
    model: fields.model,
    base_url: fields.address === defaultOption?.address ? "" : fields.address,
    api_key: fields.key,
    locale: messages.locale,
  };

  function updateFields(changes: Partial<typeof fields>) {
    task.cancel();
    setResult("");
    setFields((previous) => ({ ...previous, ...changes }));
  }

  function switchProvider(name: string) {
    const option = setupState.providers.find(({ provider }) => provider === name);
    setModels([]);
    if (option) updateFields(toFields(option));
  }

  const callRoute = <Reply,>(route: string, onReply: (reply: Reply) => void) =>
    task.run(async (signal) => {
      setResult("");
      onReply(await transport.call<Reply>(route, selection, signal));
    });

  const listModels = () =>
    callRoute<{ models: string[]; upstream?: Record<string, string> }>("models", (reply) => {
      setModels(reply.models);
      setUpstreamUrls(new Map(Object.entries(reply.upstream ?? {})));
      setFields((previous) => ({ ...previous, model: previous.model || (reply.models[0] ?? "") }));
      setResult(messages.modelCount(reply.models.length));
    });

  const testSelection = () =>
    callRoute<{ model: string; ms: number }>("test", ({ model, ms }) =>
      setResult(messages.testPassed(model, (ms / 1000).toFixed(1))),
    );

  const getInputProps = (name: "address" | "key" | "model") => ({
    class: "eli5-field",
    value: fields[name],
    autocomplete: "off",
    spellcheck: false,
    onInput: (event: { currentTarget: HTMLInputElement }) =>
      updateFields({ [name]: event.currentTarget.value }),
  });

  return (
    <form
      class="eli5-setup-stack"
      onSubmit={(event) => {
        event.preventDefault();
        task.run(async (signal) => {
          await testAndSaveSelection(transport, selection, signal);
          onSaved();
        });
      }}
    >
      <label>
        {messages.providerLabel}
        <select
          class="eli5-field"
          value={fields.provider}
          onChange={(event) => switchProvider(event.currentTarget.value)}
        >
          {setupState.providers.map(({ provider, label }) => (
            <option key={provider} value={provider}>
              {label}
            </option>
          ))}
        </select>
      </label>
      <label>
        {messages.urlLabel}
        <input {...getInputProps("address")} type="url" placeholder="https://…/v1" required />
      </label>
      <label>
        {messages.apiKeyLabel}
        <input
          {...getInputProps("key")}
          type="password"
          placeholder={hasKey ? messages.savedKeyPlaceholder : ""}
        />
      </label>
      <label>
        {messages.modelLabel}
        <input {...getInputProps("model")} list={listId} />
      </label>
      <datalist id={listId}>
        {models.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <p class="eli5-muted">
        {fields.address && (
          <span class="eli5-setup-destination">{messages.remoteDestination(getHost(destination))}</span>
        )}
        {fields.key && messages.keyStorageNote}
      </p>
      <div class="eli5-setup-actions">
        <button type="submit" class="eli5-button eli5-primary">
          {messages.saveSelection}
        </button>
        <button type="button" class="eli5-link" onClick={listModels}>
          {messages.listModels}
        </button>
        <button type="button" class="eli5-link" onClick={testSelection}>
          {messages.testModel}
        </button>
      </div>
      <p role="status" class={task.errorMessage ? "eli5-problem" : "eli5-muted"}>
        {task.isPending ? messages.requestPending : task.errorMessage || result}
      </p>
    </form>
  );
}
