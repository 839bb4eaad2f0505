/** The configuration that the Jupyter server embeds in the page. */

import type { Source } from "../../host";
import { createId } from "../../ids";

interface PageConfig {
  baseUrl?: string;
  token?: string;
  /** Set by JupyterLab. Notebook 7 has it only after the server has rendered a JupyterLab page. */
  serverRoot?: string;
  /** A hash of the server's root directory, set by the server extension. */
  eli5RootId?: string;
  /** Whether no model is chosen, set by the server extension. */
  eli5NeedsModel?: boolean;
  /** Set by Notebook 7 only. */
  notebookPage?: string;
  hubUser?: string;
  fullLabextensionsUrl?: string;
  appVersion?: string;
  /** Request types whose status messages the server ignores when it tracks the kernel's state. */
  untracked_message_types?: string[];
}

export function getPageConfig(): PageConfig {
  return JSON.parse(document.getElementById("jupyter-config-data")?.textContent || "{}");
}

/** Return whether the page is JupyterLab before 4.7 or Notebook before 7.7. */
export const isUnsupportedApp = () => /^[47]\.[0-6]\./.test(getPageConfig().appVersion ?? "");

export type GetThreadKeys = (path: string) => Pick<Source, "key" | "legacyKey">;

/** Return a function from a path to its storage keys. A directory's key is a prefix of its files' keys. */
export function createThreadKeyFactory(getUsername?: () => string | undefined): GetThreadKeys {
  const { baseUrl, serverRoot, eli5RootId, notebookPage, hubUser } = getPageConfig();
  // Version 1 keys used `serverRoot`. With an unknown root, a random ID prevents sharing between projects.
  const rootId = serverRoot || eli5RootId || createId();
  return (path) => {
    const formatKey = (root?: string) =>
      JSON.stringify([baseUrl, root, getUsername?.() ?? hubUser ?? ""]) + path;
    return { key: formatKey(rootId), legacyKey: serverRoot && !notebookPage ? undefined : formatKey() };
  };
}
