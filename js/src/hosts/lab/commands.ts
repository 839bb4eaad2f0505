/** Register the commands, and their items in the palette, the launcher and the context menu. */

import { type ICommandPalette, Notification } from "@jupyterlab/apputils";
import type { ILauncher } from "@jupyterlab/launcher";
import type { Highlight, Source } from "../../host";
import { getPageLocale } from "../../locale";
import type { Page } from "../../page/page";
import { getMessages } from "../../selection/messages";
import { WHEEL_ACTIONS } from "../../wheel/actions";
import { CELL_SELECTOR, findOutputElement } from "../notebook/dom";
import { createCellHighlight } from "../notebook/locator";
import { NotebookSource } from "../notebook/source";
import { STAR_ICON } from "./dock";
import { loadDeferred } from "./load-deferred";
import { getLabMessages } from "./messages";
import type { SourceRegistry } from "./sources";

/** The `Panel` method that each command calls. */
const PANEL_METHODS = { ask: "ask", check: "check", btw: "openBtw" } as const;
const CATEGORY = "ELI5";
/** After the group of the cut, copy and paste items. */
const MENU_RANK = 6.5;

interface CommandOptions {
  sources: SourceRegistry;
  page: Page;
  /** Return a highlight for the entire image, output or cell that contains `element`. */
  locateElement(element: Element): Highlight | undefined;
  palette: ICommandPalette | null;
  launcher: ILauncher | null;
}

const notifyNoSelection = () => Notification.info(getLabMessages().noSelection, { autoClose: 4000 });

/** Add `eli5:explain`, `eli5:translate`, `eli5:critique` and `eli5:summarize`. */
function addActionCommands({ sources, page, locateElement, palette }: CommandOptions): void {
  const { app } = sources;
  const getClickedElement = () => app.contextMenuHitTest(() => true);
  const locateActiveCell = () => {
    const panel = sources.notebooks.currentWidget;
    const source = sources.getByWidget(panel);
    return panel && source instanceof NotebookSource
      ? createCellHighlight(source, panel.content.activeCellIndex)
      : undefined;
  };
  const menuOptions = { selector: `.jp-Notebook ${CELL_SELECTOR}`, rank: MENU_RANK };
  app.contextMenu.addItem({ type: "separator", ...menuOptions });
  for (const action of WHEEL_ACTIONS) {
    const command = `eli5:${action}`;
    app.commands.addCommand(command, {
      icon: ({ clicked }) => (clicked && action === "explain" ? STAR_ICON : undefined),
      label({ clicked }) {
        const element = clicked && getClickedElement();
        if (!element) return getMessages(getPageLocale()).actions[action];
        return getLabMessages().formatMenuLabel(action, findOutputElement(element) ? "output" : "cell");
      },
      async execute({ clicked }) {
        const element = clicked && getClickedElement();
        if (!element && page.runOnSelection(action)) return;
        const highlight = element ? locateElement(element) : locateActiveCell();
        if (highlight) await page.withPanel((panel) => panel.run(action, highlight));
        else notifyNoSelection();
      },
    });
    palette?.addItem({ command, category: CATEGORY });
    app.contextMenu.addItem({ command, ...menuOptions, args: { clicked: true } });
  }
  app.contextMenu.addItem({ type: "separator", ...menuOptions });
}

/** Return the active source, or else let the user choose a saved notebook. */
async function getOrChooseSource(sources: SourceRegistry, dialogTitle: string): Promise<Source | undefined> {
  const source = sources.getActive();
  if (source) return source;
  const path = await (await loadDeferred()).chooseNotebookPath(sources.documents, dialogTitle);
  return path ? sources.createFileSource(path) : undefined;
}

export function addCommands(options: CommandOptions): void {
  const { sources, page, palette, launcher } = options;
  const addCommand = (command: string, getLabel: () => string, execute: () => unknown) => {
    sources.app.commands.addCommand(command, {
      label: getLabel,
      caption: getLabel,
      icon: ({ isPalette }) => (command === "eli5:ask" && !isPalette ? STAR_ICON : undefined),
      execute,
    });
    // A shortcut is shown in the palette only if its arguments equal those of the item.
    palette?.addItem({
      command,
      category: CATEGORY,
      args: command === "eli5:ask" ? { isPalette: true } : {},
    });
  };

  for (const [name, method] of Object.entries(PANEL_METHODS)) {
    const getLabel = () => getLabMessages()[name as keyof typeof PANEL_METHODS];
    addCommand(`eli5:${name}`, getLabel, async () => {
      const source = await getOrChooseSource(sources, getLabel());
      if (source) await page.withPanel((panel) => panel[method](source));
    });
  }
  addCommand(
    "eli5:choose-model",
    () => getLabMessages().chooseModel,
    () => page.withPanel((panel) => panel.chooseModel(sources.getActive() ?? sources.createFileSource())),
  );
  addCommand(
    "eli5:wheel",
    () => getLabMessages().wheel,
    () => page.runOnSelection("wheel") || notifyNoSelection(),
  );
  launcher?.add({ command: "eli5:ask", category: "Other", rank: 50 });
  addActionCommands(options);
}
