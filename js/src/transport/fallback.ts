/** Fall back to the core in the kernel when the server has no `eli5/` routes, as before its restart. */

import type { Transport } from "../protocol";
import { MissingRoutesError } from "./http-types";

const KERNEL_TRANSPORTS_KEY = Symbol.for("eli5.kernels");

/** Return the page-wide map from a notebook's context to the kernel transport that `%load_ext` opened. */
export function getKernelTransports(): WeakMap<object, Transport> {
  const globals = window as { [KERNEL_TRANSPORTS_KEY]?: WeakMap<object, Transport> };
  globals[KERNEL_TRANSPORTS_KEY] ??= new WeakMap();
  return globals[KERNEL_TRANSPORTS_KEY];
}

/** Prefer `server`, which responds while a cell runs. Only a `MissingRoutesError` triggers the fallback. */
export function withKernelFallback(server: Transport, getKernel: () => Transport | undefined): Transport {
  let areRoutesMissing = false;
  const getFallback = () => (areRoutesMissing ? getKernel() : undefined);
  const getFallbackOrThrow = (error: unknown) => {
    areRoutesMissing = error instanceof MissingRoutesError;
    const kernel = getFallback();
    if (!kernel) throw error;
    return kernel;
  };
  return {
    call: (route, body, signal) =>
      getFallback()?.call(route, body, signal) ??
      server
        .call<never>(route, body, signal)
        .catch((error) => getFallbackOrThrow(error).call(route, body, signal)),
    async *stream(route, body, signal) {
      let kernel = getFallback();
      try {
        if (!kernel) return yield* server.stream(route, body, signal);
      } catch (error) {
        kernel = getFallbackOrThrow(error);
      }
      yield* kernel.stream(route, body, signal);
    },
    get kept() {
      return getFallback() ? undefined : server.kept;
    },
  };
}
