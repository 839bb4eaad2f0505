/** Serialize cell models within the request size limit, starting with those nearest to the focus. */

import type { ICellModel } from "@jupyterlab/cells";
import type { Focus, SerializedCell, SerializedOutput } from "../../protocol";
import type { ExecutionTracker } from "./execution-tracker";
import { getExecutionCount, getOutputs, joinLines } from "./model";
import { type OutputLimits, serializeOutput, stripDataUrls, truncateMiddle } from "./outputs";
import type { RequestTarget } from "./target";

/** An item has `maxChars` until `totalBytes` are used, `reducedChars` until twice that, and then 0. */
interface SizeLimits {
  maxChars: number;
  reducedChars: number;
  totalBytes: number;
}

// The sum of these limits is below the default `max_body_bytes` of 8 MB.
const MAX_FOCUSED_CHARS = 100_000;
const SOURCE_LIMITS: SizeLimits = { maxChars: 100_000, reducedChars: 400, totalBytes: 2_000_000 };
const ERROR_LIMITS: SizeLimits = { maxChars: 12_000, reducedChars: 400, totalBytes: 300_000 };
const HIGHLIGHT_OUTPUT_LIMITS: SizeLimits = { maxChars: 6000, reducedChars: 0, totalBytes: 60_000 };
const NOTEBOOK_OUTPUT_LIMITS: SizeLimits = { maxChars: 8000, reducedChars: 40, totalBytes: 400_000 };
/** The number of leading and of trailing outputs that are sent for a cell. */
const OUTPUTS_PER_END = 10;
const MAX_ANCHOR_CHARS = 200;
const TIME_SLICE_MS = 12;
const BOKEH_MIME_TYPE = "application/vnd.bokehjs_exec.v0+json";

class SizeCounter {
  #usedBytes = 0;

  constructor(readonly limits: SizeLimits) {}

  get hasCapacity(): boolean {
    return this.#usedBytes < this.limits.totalBytes;
  }

  get maxChars(): number {
    const { maxChars, reducedChars, totalBytes } = this.limits;
    return this.hasCapacity ? maxChars : this.#usedBytes < 2 * totalBytes ? reducedChars : 0;
  }

  /** Count the JSON size of `item`, at 3 bytes per character unless it is ASCII, and return `item`. */
  addItem<Item>(item: Item): Item {
    const json = JSON.stringify(item);
    this.#usedBytes += json.length * (/[^ -~]/.test(json) ? 3 : 1);
    return item;
  }
}

/** Yield the indexes below `length` in order of distance from `center`. */
function* iterateByDistance(center: number, length: number): Generator<number> {
  for (let distance = 0; distance <= Math.max(center, length); distance++) {
    if (center - distance >= 0 && center - distance < length) yield center - distance;
    if (distance && center + distance < length) yield center + distance;
  }
}

class CellSerializer {
  /** The target's focus, with `output` as an index into the serialized outputs. */
  readonly focus?: Focus;
  readonly #target: RequestTarget;
  readonly #focusedLimits: OutputLimits;
  readonly #sourceSize = new SizeCounter(SOURCE_LIMITS);
  readonly #errorSize = new SizeCounter(ERROR_LIMITS);
  readonly #outputSize: SizeCounter;

  constructor(target: RequestTarget) {
    const { focus, text } = target;
    const firstLine = text?.split("\n", 1)[0]?.slice(0, MAX_ANCHOR_CHARS);
    this.focus = focus && { ...focus };
    this.#target = target;
    const anchors = firstLine ? [(focus?.before ?? "") + firstLine, firstLine] : [];
    this.#focusedLimits = { maxChars: MAX_FOCUSED_CHARS, anchors };
    this.#outputSize = new SizeCounter(text === undefined ? NOTEBOOK_OUTPUT_LIMITS : HIGHLIGHT_OUTPUT_LIMITS);
  }

  serializeCell(model: ICellModel, cellNumber: number, tracker: ExecutionTracker): SerializedCell {
    const isFocused = cellNumber === this.focus?.cell;
    const source = model.sharedModel.getSource();
    const truncateSource = (text: string) => {
      const anchors = isFocused ? this.#focusedLimits.anchors : [];
      return this.#sourceSize.addItem(
        truncateMiddle(stripDataUrls(text), this.#sourceSize.maxChars, anchors)[0],
      );
    };
    const cell: SerializedCell = { id: model.id, cell_type: model.type, source: truncateSource(source) };
    if (model.type !== "code") return cell;
    const executionCount = getExecutionCount(model);
    // Running a blank cell clears its execution count and sends nothing to the kernel.
    if (executionCount === null && !source.trim()) {
      tracker.deleteExecution(model.id);
      // The kernel's execution history still has a record under the cell's ID.
      cell.id = "";
    }
    const execution = tracker.getExecution(model.id);
    if (execution) {
      cell.run = {
        order: execution.order,
        source: execution.source === source ? undefined : truncateSource(execution.source),
      };
    }
    return { ...cell, execution_count: executionCount, outputs: this.#serializeOutputs(model, isFocused) };
  }

  #serializeOutputs(model: ICellModel, isFocused: boolean): SerializedOutput[] {
    const { focus, text, renderedOutput } = this.#target;
    const outputs = getOutputs(model);
    let focusedIndex = isFocused ? focus?.output : undefined;
    if (focusedIndex !== undefined) {
      if (renderedOutput) outputs[focusedIndex] = renderedOutput;
      // Bokeh renders into an empty HTML output, and stores the chart in the next output.
      const hasBokehData = (index: number) => BOKEH_MIME_TYPE in Object(outputs[index]?.data);
      if (focus?.whole && !hasBokehData(focusedIndex) && hasBokehData(focusedIndex + 1)) focusedIndex++;
    }
    // Omissions in distant cells are reported only for a question about the whole notebook.
    const reportsOmissions = this.#outputSize.hasCapacity || text === undefined;
    const serialized: SerializedOutput[] = [];
    let placeholder: (SerializedOutput & { clipped: number }) | undefined;
    outputs.forEach((output, index) => {
      const isError = output.output_type === "error";
      const size = isError ? this.#errorSize : this.#outputSize;
      const countPerEnd = size.hasCapacity ? OUTPUTS_PER_END : 1;
      const isNearEnd = index < countPerEnd || index >= outputs.length - countPerEnd;
      if (this.focus && index === focusedIndex) {
        this.focus.output = serialized.length;
        serialized.push(serializeOutput(output, this.#focusedLimits));
      } else if (isError ? isNearEnd || size.hasCapacity : isNearEnd && size.maxChars) {
        serialized.push(size.addItem(serializeOutput(output, { maxChars: size.maxChars })));
      } else if (reportsOmissions) {
        if (!placeholder || serialized.at(-1) !== placeholder) {
          placeholder = { output_type: "stream", name: "stdout", text: "[… outputs left out …]", clipped: 0 };
          serialized.push(placeholder);
        }
        placeholder.clipped += joinLines(output.text).length || 1;
      }
    });
    return serialized;
  }
}

/** Serialize `models`, yielding to the event loop every `TIME_SLICE_MS`. */
export async function serializeCells(
  models: readonly ICellModel[],
  tracker: ExecutionTracker,
  target: RequestTarget,
): Promise<{ cells: SerializedCell[]; focus?: Focus }> {
  const serializer = new CellSerializer(target);
  const focusedIndex = (target.focus?.cell ?? 1) - 1;
  const cells: SerializedCell[] = new Array(models.length);
  let deadline = performance.now() + TIME_SLICE_MS;
  for (const index of iterateByDistance(focusedIndex, models.length)) {
    const model = models[index];
    // A cell that was deleted between time slices gets a placeholder, so that cell numbers do not shift.
    cells[index] =
      model && !model.isDisposed
        ? serializer.serializeCell(model, index + 1, tracker)
        : { id: "", cell_type: "raw", source: "" };
    if (performance.now() > deadline) {
      await new Promise((resolve) => setTimeout(resolve));
      deadline = performance.now() + TIME_SLICE_MS;
    }
  }
  return { cells, focus: cells[focusedIndex] && serializer.focus };
}
