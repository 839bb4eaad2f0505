import { useEffect, useRef, useState } from "preact/hooks";
import type { RequestContext, Snapshot } from "../../protocol";
import { toRouteError } from "../failure";
import type { Thread } from "../threads/thread";

const DEBOUNCE_MS = 600;
/** Bounds the delay while a cell prints continuously. */
const MAX_DEBOUNCE_MS = 5000;

interface SnapshotState {
  snapshot?: Snapshot;
  kernel?: RequestContext["kernel"];
  error?: string;
}

/** Fetch a snapshot of the source of `thread` after each change, while the element `elementRef` is visible. */
export function useSnapshot(thread: Thread, details: boolean) {
  const elementRef = useRef<HTMLElement>(null);
  const [isVisible, setVisible] = useState(false);
  const [state, setState] = useState<SnapshotState>({});
  const { source, turns } = thread;

  useEffect(() => {
    const observer = new IntersectionObserver((entries) =>
      setVisible(entries.at(-1)?.isIntersecting ?? false),
    );
    if (elementRef.current) observer.observe(elementRef.current);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    if (!isVisible) return undefined;
    const watchController = new AbortController();
    let requestController: AbortController | undefined;
    let timerId: number | undefined;
    let deadline: number | undefined;

    const fetchSnapshot = async () => {
      deadline = undefined;
      requestController?.abort();
      requestController = new AbortController();
      const { signal } = requestController;
      try {
        const context = await source.collectContext({ live: details });
        const body = { ...thread.buildBody(context), details };
        const snapshot = await source.transport.call<Snapshot>("snapshot", body, signal);
        if (!signal.aborted) setState({ snapshot, kernel: context.kernel });
      } catch (error) {
        if (!signal.aborted) setState({ error: toRouteError(error).message });
      }
    };
    const scheduleFetch = () => {
      deadline ??= performance.now() + MAX_DEBOUNCE_MS;
      clearTimeout(timerId);
      timerId = setTimeout(fetchSnapshot, Math.min(DEBOUNCE_MS, deadline - performance.now()));
    };

    void fetchSnapshot();
    source.watch?.(scheduleFetch, watchController.signal);
    return () => {
      watchController.abort();
      requestController?.abort();
      clearTimeout(timerId);
    };
    // Refetch when an answer comes from a different model.
  }, [isVisible, details, turns.findLast(({ record }) => record.done)?.record.done?.model]);

  return { elementRef, ...state };
}
