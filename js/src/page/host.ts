/** The interface between a host and the page controller. */

import type { PanelHost, Source } from "../host";
import type { Locator } from "../selection/locator";

export const DEFAULT_TRIGGER_SETTINGS = { showStar: true, shortcut: "Accel Shift E" };

export interface Host extends Locator, Pick<PanelHost, "load" | "getPreferences" | "dock"> {
  /** Return the active source, for `window.eli5`. */
  getSource(): Source | undefined;
  /** Defaults to `DEFAULT_TRIGGER_SETTINGS`. Call `Page.refresh` after a change. */
  getTriggerSettings?(): typeof DEFAULT_TRIGGER_SETTINGS;
  /** Show an error when no panel is available to show it. */
  showError?(message: string): void;
}

declare global {
  interface Window {
    eli5?: {
      open(text: string, context?: string): Promise<void>;
      ask(question?: string): Promise<void>;
      check(): Promise<void>;
      close(): void;
    };
  }
}
