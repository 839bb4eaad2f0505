/** The `Page` singleton. Hosts are separate bundles, so it is stored on `window`. */

import type { Host } from "./host";
import { Page } from "./page";

const PAGE_KEY = Symbol.for("eli5.page");

/** Register `host` with the page until `signal` aborts. */
export function mountHost(host: Host, signal?: AbortSignal): Page {
  const globals = window as { [PAGE_KEY]?: Page };
  globals[PAGE_KEY] ??= new Page();
  globals[PAGE_KEY].addHost(host, signal);
  return globals[PAGE_KEY];
}
