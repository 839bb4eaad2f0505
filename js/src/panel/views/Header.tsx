import type { ComponentChildren } from "preact";
import { useEnvironment } from "./environment";
import { Icon, IconButton } from "./Icon";

export function Header(props: { title: string; children?: ComponentChildren; onClose?(): void }) {
  const { messages } = useEnvironment();
  return (
    <div class="eli5-header">
      <Icon name="star" />
      <h2>{props.title}</h2>
      {props.children}
      {props.onClose && <IconButton name="close" label={messages.close} onClick={props.onClose} />}
    </div>
  );
}
