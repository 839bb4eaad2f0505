/** Lay out a large chart in a worker, which runs this bundle, so that the page stays responsive. */

import { type Chart, DiagramError } from "./chart";
import { type ChartLayout, layOutChart, type WrappedLabels } from "./layout";

type LayoutRequest = [chart: Chart, labels: WrappedLabels];
type LayoutResponse = ChartLayout | DiagramError["reason"];

const WORKER_NAME = "eli5-layout";

/** Resolve to the layout, or to undefined if the page may not start a worker. Reject with a `DiagramError`. */
export async function layOutInWorker(...request: LayoutRequest): Promise<ChartLayout | undefined> {
  let worker: Worker | undefined;
  const response = await new Promise<LayoutResponse | undefined>((resolve) => {
    worker = new Worker(import.meta.url, { type: "module", name: WORKER_NAME });
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => resolve(undefined);
    worker.postMessage(request);
  }).catch(() => undefined);
  worker?.terminate();
  if (typeof response === "string") throw new DiagramError(response);
  return response;
}

if (self.name === WORKER_NAME) {
  self.onmessage = ({ data }: MessageEvent<LayoutRequest>) => {
    try {
      postMessage(layOutChart(...data));
    } catch (error) {
      postMessage(error instanceof DiagramError ? error.reason : "layoutFailed");
    }
  };
}
