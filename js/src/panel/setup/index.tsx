/** The entry point of the set-up bundle. It includes its own copy of Preact, and so has its own root. */

import { render } from "preact";
import { addStyles } from "../../render/styles";
import { SetupCard, type SetupCardProps } from "./SetupCard";
import css from "./setup.css";

/** Render the set-up card into `container`, or unmount it if `props` is undefined. */
export function renderSetupCard(container: HTMLElement, props?: SetupCardProps): void {
  addStyles("setup", css);
  render(props ? <SetupCard {...props} /> : null, container);
}
