import { useObservable } from "../observable";
import type { HighlightThread } from "../threads/highlight-thread";
import { useEnvironment } from "./environment";

const LANGUAGE_CODES = "ar bn zh zh-Hant nl en fr de hi id it ja ko fa pl pt ru es th tr uk vi".split(" ");

export function LanguagePicker({ thread }: { thread: HighlightThread }) {
  const { state, messages } = useEnvironment();
  const lastTurn = thread.turns.at(-1);
  useObservable(lastTurn);
  const target = lastTurn?.record.meta?.target ?? state.session.targetLanguage ?? "";
  // The value, which the model receives, is the English name; the label is localized.
  const [englishNames, localNames] = ["en", messages.lang].map(
    (lang) => new Intl.DisplayNames(lang, { type: "language" }),
  );
  const options = LANGUAGE_CODES.map((code) => ({
    value: englishNames?.of(code),
    label: localNames?.of(code),
  }));
  if (!options.some(({ value }) => value === target))
    options.unshift({ value: target, label: target || messages.defaultLanguage });
  return (
    <label class="eli5-picker eli5-muted">
      {messages.translateTo}
      <select
        class="eli5-field"
        value={target}
        onChange={(event) => thread.translateTo(event.currentTarget.value)}
      >
        {options.map(({ value, label }) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
    </label>
  );
}
