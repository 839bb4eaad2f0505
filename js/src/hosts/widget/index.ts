/** The entry point of the `widget` bundle, for `%load_ext eli5_jupyter` and `Eli5Widget`. */

import { startBanner } from "./banner";
import { startInlineWidget } from "./inline";
import type { RenderView, StartOptions } from "./model";
import { startOutputButton } from "./output-button";

// Loaders in saved notebooks import these two names.
export const BUILD = ELI5_BUILD;

export function start(startOptions: StartOptions): RenderView {
  const outputKind = startOptions.model.get("_output_kind");
  if (outputKind) return startOutputButton(startOptions, outputKind);
  const widgetOptions = startOptions.model.get("_options");
  return widgetOptions ? startInlineWidget(startOptions, widgetOptions) : startBanner(startOptions);
}
