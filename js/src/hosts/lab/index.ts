/** The plugin for JupyterLab and Notebook 7. */

import { ILayoutRestorer, type JupyterFrontEnd, type JupyterFrontEndPlugin } from "@jupyterlab/application";
import { ICommandPalette, Notification } from "@jupyterlab/apputils";
import { IConsoleTracker } from "@jupyterlab/console";
import { IDocumentManager } from "@jupyterlab/docmanager";
import { ILauncher } from "@jupyterlab/launcher";
import { INotebookTracker } from "@jupyterlab/notebook";
import { ISettingRegistry } from "@jupyterlab/settingregistry";
import { getPageLocale } from "../../locale";
import { DEFAULT_TRIGGER_SETTINGS } from "../../page/host";
import { mountHost } from "../../page/mount";
import type { Page } from "../../page/page";
import type { Level } from "../../protocol";
import { observeRendering } from "../../selection/render-observer";
import { createBundleLoader } from "../bundles";
import { getPageConfig, isUnsupportedApp } from "../notebook/page-config";
import { interceptBtw } from "./btw";
import { addCommands } from "./commands";
import { SidebarTab } from "./dock";
import { loadDeferred } from "./load-deferred";
import { createLabLocator } from "./locator";
import { SourceRegistry } from "./sources";

const PLUGIN_ID = "eli5-jupyter:plugin";

/** The properties of schema/plugin.json. */
type Settings = typeof DEFAULT_TRIGGER_SETTINGS & { language?: string; level?: Level | "default" };

const showError = (message: string) => Notification.error(message, { autoClose: 8000 });

/** Notify the panel when the active source changes, and when a file is created, renamed or deleted. */
function forwardAppEvents(sources: SourceRegistry, page: Page): void {
  const { shell, serviceManager } = sources.app;
  const { contents } = serviceManager;
  const onActiveChanged = () => {
    const source = sources.getActive();
    if (source) page.loadedPanel?.followSource(source);
  };
  shell.currentChanged?.connect(onActiveChanged);
  // A new widget can become current before it is added to its tracker.
  sources.notebooks.widgetAdded.connect(onActiveChanged);
  sources.consoles?.widgetAdded.connect(onActiveChanged);
  const getKey = (path = "") => sources.getThreadKeys(contents.localPath(path)).key;
  contents.fileChanged.connect((_, { type, oldValue, newValue }) => {
    const [oldKey, newKey] = [getKey(oldValue?.path), getKey(newValue?.path)];
    if (type === "rename") page.notifyPanel((panel) => panel.handleRename(oldKey, newKey));
    if (type === "new") page.notifyPanel((panel) => panel.handleCreate(newKey));
    if (type === "delete") page.notifyPanel((panel) => panel.handleDelete(oldKey));
  });
}

function activate(
  app: JupyterFrontEnd,
  documents: IDocumentManager,
  notebooks: INotebookTracker,
  consoles: IConsoleTracker | null,
  settingRegistry: ISettingRegistry | null,
  palette: ICommandPalette | null,
  launcher: ILauncher | null,
  restorer: ILayoutRestorer | null,
): void {
  if (isUnsupportedApp()) return void showError("ELI5 is off: it requires JupyterLab 4.7 or Notebook 7.7.");
  let settings: Settings = DEFAULT_TRIGGER_SETTINGS;
  const sources = new SourceRegistry(app, documents, notebooks, consoles);
  const locator = createLabLocator(sources);
  const loadBundle = createBundleLoader(`${getPageConfig().fullLabextensionsUrl}/eli5-jupyter/static/`);
  const tab = new SidebarTab(app.shell, async () => {
    await app.restored;
    page.notifyPanel((panel) => panel.refresh(sources.getActive()));
  });
  const page = mountHost({
    ...locator,
    dock: tab.dock,
    // Thread keys include the username, so the panel must not start before the user is known.
    load: (bundle) => app.serviceManager.user.ready.then(() => loadBundle(bundle)),
    getSource: () => sources.getActive() ?? sources.createFileSource(),
    getTriggerSettings: () => settings,
    getPreferences: () => ({
      locale: getPageLocale(),
      language: settings.language?.trim() || undefined,
      level: settings.level === "default" ? undefined : settings.level,
    }),
    showError,
  });
  if (restorer) restorer.add(tab, tab.id);
  else app.restored.then(() => sessionStorage.getItem(tab.id) && app.shell.activateById(tab.id));
  addCommands({ sources, page, locateElement: locator.corners.locate, palette, launcher });
  interceptBtw(sources, page);
  forwardAppEvents(sources, page);
  // The widget renderer is a Lumino panel.
  observeRendering(".jp-OutputArea-output.lm-Panel", async (element) =>
    (await loadDeferred()).replaceStaleWidget(element, notebooks),
  );

  settingRegistry?.load(PLUGIN_ID).then((pluginSettings) => {
    const applySettings = () => {
      settings = pluginSettings.composite as Settings;
      page.refresh();
      page.loadedPanel?.refresh();
    };
    pluginSettings.changed.connect(applySettings);
    applySettings();
  }, console.error);
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: PLUGIN_ID,
  description: "Explains selections.",
  autoStart: true,
  requires: [IDocumentManager, INotebookTracker],
  optional: [IConsoleTracker, ISettingRegistry, ICommandPalette, ILauncher, ILayoutRestorer],
  activate,
};

export default plugin;
