const ICON_PATHS = {
  star: "M8 1c.6 4 3 6.4 7 7-4 .6-6.4 3-7 7-.6-4-3-6.4-7-7 4-.6 6.4-3 7-7z",
  close: "M4 4l8 8M12 4l-8 8",
  back: "M10 3.5L5.5 8l4.5 4.5",
  recent: "M8 2.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11zM8 5v3.2l2 1.3",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  send: "M13 4v5H3.5M6.5 6l-3 3 3 3",
  stop: "M4 4h8v8H4z",
  ok: "M3.5 8.5l3 3 6-7",
};

type IconName = keyof typeof ICON_PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`eli5-icon eli5-icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICON_PATHS[name]} />
    </svg>
  );
}

export function IconButton({ name, label, onClick }: { name: IconName; label: string; onClick(): void }) {
  return (
    <button type="button" class="eli5-tool" aria-label={label} title={label} onClick={onClick}>
      <Icon name={name} />
    </button>
  );
}
