import { useState } from "preact/hooks";

interface Props {
  class: string;
  label: string;
  confirmLabel: string;
  onConfirm(): void;
}

/** A button that calls `onConfirm` on its second activation. Losing the focus cancels the first. */
export function ConfirmButton({ class: className, label, confirmLabel, onConfirm }: Props) {
  const [isConfirming, setConfirming] = useState(false);
  const handleClick = () => {
    if (isConfirming) onConfirm();
    setConfirming(!isConfirming);
  };
  return (
    <button
      type="button"
      class={isConfirming ? `${className} eli5-problem` : className}
      onClick={handleClick}
      onBlur={() => setConfirming(false)}
    >
      <span>{isConfirming ? confirmLabel : label}</span>
    </button>
  );
}
