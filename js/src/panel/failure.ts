import type { RouteError } from "../protocol";

/** Read the fields of a `RouteError`. Each bundle has its own copy of the class, so `instanceof` fails. */
export function toRouteError(error: unknown): { message: string; status?: number; sent: RouteError["sent"] } {
  const { message = String(error), status, sent = [] } = (error ?? {}) as Partial<RouteError>;
  return { message, status, sent };
}
