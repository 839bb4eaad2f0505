/** Track cell executions in the current kernel. Saved execution counts may come from an earlier kernel. */

import type { ISessionContext } from "@jupyterlab/apputils";
import type { Kernel, KernelMessage } from "@jupyterlab/services";
import { connectSignal } from "../signals";

export class ExecutionTracker {
  /** Whether every execution was observed, so that a cell without a record has not run in this kernel. */
  isComplete = false;
  readonly #executions = new Map<string, { order: number; source: string }>();
  /** Maps the message ID of each pending `execute_request` to its cell ID. */
  readonly #pendingCellIds = new Map<string, string>();
  #lastOrder = 0;
  #lastExecutionCount = 0;

  constructor(session: ISessionContext, signal: AbortSignal) {
    let kernelListeners = new AbortController();
    let kernel: Kernel.IKernelConnection | null | undefined;
    const onKernelChanged = () => {
      // `kernelChanged` is also emitted on a restart.
      if (kernel === session.session?.kernel) return;
      kernel = session.session?.kernel;
      kernelListeners.abort();
      kernelListeners = new AbortController();
      this.#reset(false);
      this.#pendingCellIds.clear();
      if (kernel)
        connectSignal(kernel.anyMessage, (message) => this.#onMessage(message), kernelListeners.signal);
    };
    const onStatusChanged = (status: Kernel.Status) => {
      if (/restarting|dead/.test(status)) this.#reset(true);
    };
    connectSignal(session.kernelChanged, onKernelChanged, signal);
    connectSignal(session.statusChanged, onStatusChanged, signal);
    signal.addEventListener("abort", () => kernelListeners.abort());
    onKernelChanged();
  }

  getExecution(cellId: string): { order: number; source: string } | undefined {
    return this.#executions.get(cellId);
  }

  deleteExecution(cellId: string): void {
    this.#executions.delete(cellId);
  }

  #reset(isNewKernel: boolean): void {
    this.#executions.clear();
    this.#lastExecutionCount = 0;
    this.isComplete = isNewKernel;
  }

  #onMessage({ msg: { header, parent_header, metadata, content } }: Kernel.IAnyMessageArgs): void {
    const requestId = "msg_id" in parent_header ? parent_header.msg_id : "";
    if (header.msg_type === "execute_request" && typeof metadata?.cellId === "string") {
      this.#pendingCellIds.set(header.msg_id, metadata.cellId);
    } else if (header.msg_type === "execute_input") {
      this.#recordExecution(
        this.#pendingCellIds.get(requestId),
        content as KernelMessage.IExecuteInputMsg["content"],
      );
    } else if ("execution_state" in content && content.execution_state === "idle") {
      // Unlike `execute_reply`, this status is on the IOPub channel, so it never precedes `execute_input`.
      this.#pendingCellIds.delete(requestId);
    }
  }

  #recordExecution(cellId: string | undefined, input: KernelMessage.IExecuteInputMsg["content"]): void {
    const count = input.execution_count ?? 0;
    // The count resets when another client restarts the kernel, and skips executions that were missed.
    if (count === 1 || count < this.#lastExecutionCount) this.#reset(count === 1);
    if (count > this.#lastExecutionCount + 1) this.#reset(false);
    this.#lastExecutionCount = count;
    if (cellId) this.#executions.set(cellId, { order: ++this.#lastOrder, source: input.code });
    else this.isComplete = false;
  }
}
