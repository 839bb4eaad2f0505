import type { DiffLine } from "../diff";

export function DiffView({ title, lines }: { title: string; lines: DiffLine[] }) {
  return (
    <details class="eli5-changes" open>
      <summary>{title}</summary>
      {lines.map((line) => {
        const Tag = line.isAdded ? "ins" : "del";
        return (
          <Tag key={line}>
            {line.segments.map((segment) =>
              segment.isChanged ? <mark key={segment}>{segment.text}</mark> : segment.text,
            )}
          </Tag>
        );
      })}
    </details>
  );
}
