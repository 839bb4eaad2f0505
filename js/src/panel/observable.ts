import { useLayoutEffect, useReducer } from "preact/hooks";

/** State held outside the components, so that an answer keeps streaming while it is not rendered. */
export class Observable {
  readonly #listeners = new Set<() => void>();

  /** Add `listener`, and return the function that removes it. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  protected notifyListeners(): void {
    for (const listener of this.#listeners) listener();
  }
}

/** Rerender the calling component whenever `observable` changes. */
export function useObservable(observable: Observable | undefined): void {
  const [, rerender] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => observable?.subscribe(rerender), [observable]);
}
