/** The entry point of the `dsh` bundle. The DSH plugin's `client.js` imports it and calls `start`. */

import type { Host } from "../../page/host";
import { mountHost } from "../../page/mount";
import { addStyles } from "../../render/styles";
import { createBundleLoader } from "../bundles";
import type { Context, React } from "./api";
import { createBtwTrigger } from "./btw";
import { ConversationRegistry } from "./conversations";
import css from "./dsh.css";
import { createTranscriptLocator } from "./locator";
import { getDshLocale } from "./messages";
import { SidebarTab } from "./tab";

/** Start each feature when its services are available. Without DSH's sidebar, the panel floats. */
export function start(ctx: Context, react: React): void {
  const controller = new AbortController();
  ctx.effect(() => () => controller.abort());
  addStyles("dsh", css);

  const conversations = new ConversationRegistry(ctx, react);
  const host: Host = {
    ...createTranscriptLocator(conversations),
    load: createBundleLoader(new URL(".", import.meta.url).href),
    getPreferences: () => ({ locale: getDshLocale() }),
    getSource: () => conversations.findByElement(),
  };
  const page = mountHost(host, controller.signal);

  ctx.inject(["inputTriggers"], (injected) => {
    const trigger = createBtwTrigger((id, question) =>
      page.withPanel((panel) => panel.openBtw(conversations.getById(id), question)),
    );
    injected.effect(() => injected.inputTriggers.registerSource(trigger));
  });

  ctx.inject(["slots", "sidebarRight", "sidebarRightTabs"], (injected) => {
    const setDock = (tab?: SidebarTab) => {
      host.dock = tab;
      page.refresh();
    };
    const tab = new SidebarTab(injected, react, {
      onAsk: (id) => page.withPanel((panel) => panel.ask(conversations.getById(id))),
      onShow: (id) => page.notifyPanel((panel) => panel.refresh(conversations.getById(id))),
      onClose: () => page.loadedPanel?.close(),
    });
    setDock(tab);
    injected.effect(() => () => setDock(undefined));
  });
}
