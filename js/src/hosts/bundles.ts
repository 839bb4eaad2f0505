import type { PanelHost } from "../host";

/** Return a function that imports bundles from `directoryUrl`, which must end with a slash. */
export function createBundleLoader(directoryUrl: string): PanelHost["load"] {
  // Browsers cache a failed import by URL, so each retry needs a different URL.
  let failureCount = 0;
  return async (bundle) => {
    const url = new URL(
      `${bundle}.js?v=${ELI5_BUILD}${"-".repeat(failureCount)}`,
      new URL(directoryUrl, location.href),
    );
    try {
      return await import(/* webpackIgnore: true */ url.href);
    } catch (error) {
      failureCount++;
      throw error;
    }
  };
}
