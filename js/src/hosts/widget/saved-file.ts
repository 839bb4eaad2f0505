/** The `%load_ext` host without access to the cell models. The kernel reads the saved notebook instead. */

import type { Source } from "../../host";
import { getPageLocale } from "../../locale";
import { mountHost } from "../../page/mount";
import type { Transport } from "../../protocol";
import { createTextHighlight, getTextContext } from "../../selection/highlight";
import type { TextSelection } from "../../selection/locator";
import type { StartOptions } from "./model";

export async function mountSavedFile(view: Element, { load, closed }: StartOptions, transport: Transport) {
  const { name, key } = await transport.call<{ name: string; key: string }>("notebook", {});
  const source: Source = { kind: "notebook", name, key, transport, collectContext: async () => ({}) };
  // Other notebooks on the page belong to other kernels.
  const scope = view.closest(".jp-MainAreaWidget") ?? document.body;
  const locate = (selection: TextSelection) => {
    const container = selection.start.closest(".jp-Cell, .cell, .output") ?? scope;
    return scope.contains(container)
      ? createTextHighlight(source, selection.text, getTextContext(selection, container))
      : undefined;
  };
  mountHost(
    { locate, load, getPreferences: () => ({ locale: getPageLocale() }), getSource: () => source },
    closed,
  );
}
