/** The lazily loaded panel that the hosts of a page share. */

import type { Panel, PanelBundle, PanelHost } from "../host";

/** In the plugin, all imports with the chunk name "deferred" load in one request, after page load. */
export const loadWheel = () => import(/* webpackChunkName: "deferred" */ "../wheel/wheel");

export class SharedPanel {
  instance?: Panel;
  readonly #getHost: () => PanelHost | undefined;
  #pending?: { panel: Promise<Panel>; dock: PanelHost["dock"] };

  /** `getHost` returns the host that currently provides the panel. */
  constructor(getHost: () => PanelHost | undefined) {
    this.#getHost = getHost;
  }

  async load(): Promise<Panel> {
    const host = this.#getHost();
    if (!host) throw new Error("No mounted host provides a shared panel.");
    this.#pending ??= { dock: host.dock, panel: this.#createPanel(host) };
    const pending = this.#pending;
    try {
      const panel = await pending.panel;
      if (pending === this.#pending) this.instance = panel;
      return panel;
    } catch (error) {
      if (pending === this.#pending) this.#pending = undefined;
      throw error;
    }
  }

  /** Dispose of the panel if no host remains or the dock changed. */
  refresh(): void {
    const host = this.#getHost();
    if (host && host.dock === this.#pending?.dock) return;
    this.#pending?.panel.then((panel) => panel.dispose(), console.warn);
    this.#pending = this.instance = undefined;
  }

  /** A floating panel can outlive `initialHost`, so it delegates to the current host. */
  async #createPanel(initialHost: PanelHost): Promise<Panel> {
    const getHost = () => this.#getHost() ?? initialHost;
    const { dock } = initialHost;
    const [{ createPanel }] = await Promise.all([initialHost.load<PanelBundle>("panel"), loadWheel()]);
    return createPanel({
      dock,
      load: (bundle) => getHost().load(bundle),
      getPreferences: () => getHost().getPreferences(),
    });
  }
}
