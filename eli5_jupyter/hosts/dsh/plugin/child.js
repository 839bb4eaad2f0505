/** The Python child process, started on demand. Each message is one line of JSON. */

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { findInterpreter, partitionEnvironment } from "./python.js";
import { sendError, writeReply } from "./reply.js";
import { readBody } from "./services.js";

const MAX_ERROR_CHARS = 300;

export class PythonProcess {
  #row;
  #services;
  #process;
  /** Responses that are still open, by the id of their request. */
  #responses = new Map();
  /** The AbortController of each active service call, by call id. */
  #calls = new Map();

  constructor(row, services) {
    const responses = this.#responses;
    this.#row = row;
    this.#services = {
      ...services,
      async *body({ id, limit }) {
        yield await readBody(responses.get(id).req, limit);
      },
    };
  }

  forwardRequest(route, request, response) {
    const id = randomUUID();
    this.#responses.set(id, response);
    response.on("close", () => {
      this.#responses.delete(id);
      if (!response.writableEnded) this.#send({ id, cancel: true });
    });
    if (!this.#process) this.#start();
    this.#send({ id, method: request.method, route });
  }

  close() {
    this.#process?.stdin.end();
  }

  #start() {
    const python = findInterpreter(this.#row);
    const { inherited, withheld } = partitionEnvironment();
    // With -P, no file in DSH's working directory can shadow a module.
    const child = spawn(python, ["-P", "-m", "eli5_jupyter.hosts.dsh"], {
      env: inherited,
      windowsHide: true,
    });
    let lastError = "";
    this.#process = child;
    child.on("error", (error) => {
      lastError = error.message;
    });
    child.stderr.setEncoding("utf8").on("data", (text) => {
      process.stderr.write(text);
      lastError = text.trim().split("\n").at(-1).slice(-MAX_ERROR_CHARS) || lastError;
    });
    // A write fails only after the child has exited, which "close" reports.
    child.stdin.on("error", () => {});
    child.on("close", (code, signal) => this.#handleExit(python, lastError || signal || `exit code ${code}`));
    createInterface({ input: child.stdout }).on("line", (line) => this.#handleLine(line));
    this.#send({ row: this.#row, withheld });
  }

  #handleExit(python, cause) {
    this.#process = undefined;
    for (const call of this.#calls.values()) call.abort();
    this.#calls.clear();
    const remedy = "Retry. If it happens again, run `jupyter eli5 dsh` and restart DSH.";
    const message = `ELI5's Python process (${python}) stopped: ${cause}. ${remedy}`;
    for (const response of this.#responses.values()) sendError(response, 500, message);
  }

  #send(message) {
    this.#process?.stdin.write(`${JSON.stringify(message)}\n`);
  }

  #handleLine(line) {
    let message;
    try {
      message = JSON.parse(line);
    } catch {
      return; // startup output, or a line truncated by the child's exit
    }
    if (message?.service) this.#callService(message);
    else if (message?.cancel) this.#calls.get(message.call)?.abort();
    else if (this.#responses.has(message?.id)) writeReply(this.#responses.get(message.id), message);
  }

  async #callService({ call, service, arguments: options }) {
    const abortController = new AbortController();
    // A restarted child reuses call ids, so it must not receive results of an aborted call.
    const send = (message) => abortController.signal.aborted || this.#send({ call, ...message });
    this.#calls.set(call, abortController);
    try {
      for await (const value of this.#services[service](options, abortController.signal)) send({ value });
      send({ end: true });
    } catch (error) {
      send({ error: { code: String(error?.code ?? error?.name), message: String(error?.message) } });
    }
    if (this.#calls.get(call) === abortController) this.#calls.delete(call);
  }
}
