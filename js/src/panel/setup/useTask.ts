import { useEffect, useRef, useState } from "preact/hooks";
import { toRouteError } from "../failure";

/** Runs one request at a time. A newer one, `cancel` or unmounting aborts it, without an error. */
export function useTask() {
  const [state, setState] = useState({ isPending: false, errorMessage: "" });
  const abortController = useRef<AbortController | undefined>(undefined);
  useEffect(() => () => abortController.current?.abort(), []);

  function cancel() {
    abortController.current?.abort();
    setState({ isPending: false, errorMessage: "" });
  }

  async function run(operation: (signal: AbortSignal) => Promise<void>) {
    abortController.current?.abort();
    abortController.current = new AbortController();
    const { signal } = abortController.current;
    setState({ isPending: true, errorMessage: "" });
    let errorMessage = "";
    try {
      await operation(signal);
    } catch (error) {
      errorMessage = toRouteError(error).message;
    }
    if (!signal.aborted) setState({ isPending: false, errorMessage });
  }

  return { ...state, run, cancel };
}
