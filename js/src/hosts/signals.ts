import type { ISignal } from "@lumino/signaling";

/** Connect `listener` to a Lumino signal until `abortSignal` aborts. */
export function connectSignal<Sender, Value>(
  signal: ISignal<Sender, Value>,
  listener: (value: Value) => void,
  abortSignal: AbortSignal,
): void {
  if (abortSignal.aborted) return;
  const slot = (_: Sender, value: Value) => listener(value);
  signal.connect(slot);
  abortSignal.addEventListener("abort", () => signal.disconnect(slot));
}
