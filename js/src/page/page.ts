/** Route user actions from the ✦ button, the wheel, shortcuts and `window.eli5` to a panel. */

import type { Panel, Source } from "../host";
import { getPageLocale } from "../locale";
import type { WheelAction } from "../protocol";
import { addStyles } from "../render/styles";
import { addCornerButtons } from "../selection/corner-buttons";
import { createDetachedHighlight } from "../selection/highlight";
import {
  addKeyListener,
  cancelEvent,
  matchesShortcut,
  suppressKeyRepeats,
  suppressKeysDuring,
} from "../selection/keys";
import type { InlinePanel } from "../selection/locator";
import { getMessages, type Messages } from "../selection/messages";
import { getSelectedRange } from "../selection/read-selection";
import { type ResolvedSelection, resolveSelection } from "../selection/resolve";
import buttonCss from "../selection/trigger-button.css";
import { SelectionWatcher } from "../selection/watcher";
import { DEFAULT_TRIGGER_SETTINGS, type Host } from "./host";
import { loadWheel, SharedPanel } from "./shared-panel";

const WHEEL_SHORTCUT = "Alt Shift E";

export class Page {
  /** In priority order: hosts with an inline panel, the host with a dock, then the newest. */
  #hosts: Host[] = [];
  #cornerController = new AbortController();
  #closeWheel?: () => void;
  readonly #sharedPanel = new SharedPanel(() => this.#mainHost);
  readonly #watcher = new SelectionWatcher({
    resolve: () => resolveSelection(this.#hosts),
    getLabel: () => (this.#triggerSettings.showStar ? this.#messages.trigger : undefined),
    prepare: (selection) => {
      this.#preparePanel("prepare", selection);
      return loadWheel().catch((error) => void console.warn(error));
    },
    onClick: (selection) => this.#openWheel(selection),
  });

  constructor() {
    addStyles("trigger-button", buttonCss);
    addKeyListener((event) => this.#onKeyDown(event));
    // Load the panel at the first interaction: after page load, and before the first question.
    const preloadPanel = () =>
      (window.requestIdleCallback ?? setTimeout)(() => this.#mainHost && this.notifyPanel(() => {}));
    for (const type of ["pointerdown", "keydown"])
      addEventListener(type, preloadPanel, { once: true, capture: true });
    window.eli5 = {
      open: (text, context) =>
        this.#withSource((panel, source) =>
          panel.run("explain", createDetachedHighlight(source, text, context)),
        ),
      ask: (question) => this.#withSource((panel, source) => panel.ask(source, question)),
      check: () => this.#withSource((panel, source) => panel.check(source)),
      close: () => {
        this.#closeWheel?.();
        this.loadedPanel?.close();
      },
    };
  }

  /** The shared panel, if it has been loaded. */
  get loadedPanel(): Panel | undefined {
    return this.#sharedPanel.instance;
  }

  addHost(host: Host, signal?: AbortSignal): void {
    if (signal?.aborted) return;
    const getRank = ({ inlinePanel, dock }: Host) => (inlinePanel ? 0 : dock ? 1 : 2);
    this.#hosts = [host, ...this.#hosts].sort((first, second) => getRank(first) - getRank(second));
    signal?.addEventListener("abort", () => {
      this.#hosts = this.#hosts.filter((other) => other !== host);
      this.refresh();
    });
    this.refresh();
  }

  /** Apply a change to the hosts or to their trigger settings. */
  refresh(): void {
    this.#sharedPanel.refresh();
    this.#cornerController.abort();
    this.#cornerController = new AbortController();
    const options = {
      getMessages: () => this.#messages,
      onHover: (selection: ResolvedSelection) => this.#preparePanel("prerender", selection),
      onClick: (selection: ResolvedSelection) => this.#runAction("explain", selection),
    };
    // A later host's button replaces an earlier one's, so iterate in ascending priority.
    if (this.#triggerSettings.showStar) {
      for (const host of this.#hosts.toReversed())
        addCornerButtons(host, options, this.#cornerController.signal);
    }
    this.#watcher.refresh();
  }

  /** Call `callback` with the panel. While the panel loads, key events are cancelled. */
  async withPanel(callback: (panel: Panel) => void, inlinePanel?: InlinePanel): Promise<void> {
    if (this.loadedPanel && !inlinePanel) return callback(this.loadedPanel);
    await suppressKeysDuring(
      (inlinePanel ?? this.#sharedPanel).load().then(callback, (error) => this.#showLoadError(error)),
    );
  }

  /** Like `withPanel`, for work that the user did not request: a load error is only logged. */
  notifyPanel(callback: (panel: Panel) => void, inlinePanel?: InlinePanel): void {
    (inlinePanel ?? this.#sharedPanel).load().then(callback, console.warn);
  }

  /** Run `action` on the current or retained selection. Return false if there is none. */
  runOnSelection(action: WheelAction | "wheel"): boolean {
    const selection = this.#currentSelection ?? this.#watcher.lastSelection;
    if (!selection) return false;
    if (action === "wheel") this.#openWheel(selection);
    else this.#runAction(action, selection);
    return true;
  }

  /** Prefers the watcher's selection, whose facts are already prefetched. */
  get #currentSelection(): ResolvedSelection | undefined {
    return this.#watcher.activeSelection ?? resolveSelection(this.#hosts);
  }

  get #mainHost(): Host | undefined {
    return this.#hosts.find((host) => !host.inlinePanel);
  }

  get #triggerSettings(): typeof DEFAULT_TRIGGER_SETTINGS {
    return this.#mainHost?.getTriggerSettings?.() ?? DEFAULT_TRIGGER_SETTINGS;
  }

  get #messages(): Messages {
    return getMessages((this.#mainHost ?? this.#hosts[0])?.getPreferences().locale ?? getPageLocale());
  }

  #preparePanel(method: "prepare" | "prerender", selection: ResolvedSelection): void {
    this.notifyPanel((panel) => {
      const highlight = selection.getHighlight(panel);
      if (highlight) panel[method](highlight);
    }, selection.inlinePanel);
  }

  #runAction(action: WheelAction, selection: ResolvedSelection, previousFocus?: HTMLElement): void {
    this.#watcher.dismiss();
    this.#watcher.lastSelection = undefined;
    this.withPanel((panel) => {
      const highlight = selection.getHighlight(panel);
      if (highlight) panel.run(action, highlight, previousFocus);
    }, selection.inlinePanel);
  }

  #showLoadError(error: unknown): void {
    console.error(error);
    (this.#mainHost?.showError ?? alert)(this.#messages.loadError);
  }

  async #openWheel(selection: ResolvedSelection): Promise<void> {
    const range = getSelectedRange();
    const wheel = await suppressKeysDuring(loadWheel().catch((error) => this.#showLoadError(error)));
    if (!wheel) return;
    this.#closeWheel?.();
    this.#watcher.dismiss();
    this.#watcher.isPaused = true;
    this.#closeWheel = wheel.openWheel(range, this.#messages, (action, previousFocus) => {
      this.#closeWheel = undefined;
      this.#watcher.isPaused = false;
      if (action) this.#runAction(action, selection, previousFocus);
      else this.#watcher.refresh();
    });
    this.#preparePanel("prerender", selection);
  }

  #onKeyDown(event: KeyboardEvent): void {
    const canBeShortcut = event.ctrlKey || event.metaKey || event.altKey || /^F\d/.test(event.key);
    if (!canBeShortcut || event.repeat || this.#closeWheel) return;
    const isExplainShortcut = matchesShortcut(event, this.#triggerSettings.shortcut);
    const selection = (isExplainShortcut || matchesShortcut(event, WHEEL_SHORTCUT)) && this.#currentSelection;
    if (!selection) return;
    cancelEvent(event);
    suppressKeyRepeats(event);
    if (isExplainShortcut) this.#runAction("explain", selection);
    else this.#openWheel(selection);
  }

  async #withSource(callback: (panel: Panel, source: Source) => void): Promise<void> {
    const host =
      this.#hosts.findLast(({ dock }) => dock) ?? this.#hosts.find((candidate) => candidate.getSource());
    const source = host?.getSource();
    if (!source) throw new Error("There is nothing on this page to ask about.");
    await this.withPanel((panel) => callback(panel, source), host?.inlinePanel);
  }
}
