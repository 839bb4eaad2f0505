import { InlineText } from "./InlineText";

export function Notice({ text, isError }: { text: string; isError?: boolean }) {
  return (
    <p class={isError ? "eli5-notice eli5-failure" : "eli5-notice"}>
      <InlineText text={text} />
    </p>
  );
}
