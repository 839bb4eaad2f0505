interface Props {
  title: string;
  detail: string;
  destination: string;
  /** Whether the user's text leaves this computer. */
  isRemote: boolean;
  onClick(): void;
}

/** A model that one click selects, with the destination of the user's text. */
export function OptionButton({ title, detail, destination, isRemote, onClick }: Props) {
  return (
    <button type="button" class="eli5-setup-option" onClick={onClick}>
      <strong>{title}</strong>
      <span class="eli5-muted">{detail}</span>
      <span class="eli5-setup-destination" data-remote={isRemote}>
        {destination}
      </span>
    </button>
  );
}
