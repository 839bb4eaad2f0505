import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

/** A collapsed `<details>` that renders `children` only while it is open. */
export function Disclosure({ summary, children }: { summary: string; children: ComponentChildren }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="eli5-disclosure" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children}
    </details>
  );
}
