/** The panel's tab in the right sidebar. */

import type { JupyterFrontEnd } from "@jupyterlab/application";
import { LabIcon } from "@jupyterlab/ui-components";
import { Widget } from "@lumino/widgets";
import type { Dock } from "../../host";

export const STAR_ICON = new LabIcon({
  name: "eli5:star",
  svgstr:
    '<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24"><path class="jp-icon3 jp-icon-selectable" fill="#616161" d="M12 1q2 9 11 11-9 2-11 11-2-9-11-11 9-2 11-11"/></svg>',
});

export class SidebarTab extends Widget {
  readonly #shell: JupyterFrontEnd.IShell;
  readonly #onOpen: () => void;
  #isActivating = false;
  #hasInitialSize = false;

  /** `onOpen` is called when the user or the layout restorer shows the tab, and not for `dock.show`. */
  constructor(shell: JupyterFrontEnd.IShell, onOpen: () => void) {
    super();
    this.#shell = shell;
    this.#onOpen = onOpen;
    this.id = "eli5-tab";
    this.title.icon = STAR_ICON;
    this.title.caption = "ELI5";
    this.node.dataset.lmSuppressShortcuts = "true";
    this.node.style.minWidth = "250px";
    shell.add(this, "right", { rank: 50 });
  }

  get dock(): Dock {
    return { node: this.node, show: (title) => this.#activate(title), hide: () => this.#collapse() };
  }

  #activate(title: string): void {
    this.title.caption = `ELI5: ${title}`;
    if (this.isVisible) return;
    this.#isActivating = true;
    this.#shell.activateById(this.id);
    this.#isActivating = false;
  }

  /** The shells of JupyterLab and Notebook 7 both have `collapseRight`, but `IShell` does not declare it. */
  #collapse(): void {
    if (this.isVisible) (this.#shell as { collapseRight?(): void }).collapseRight?.();
  }

  protected override onAfterShow(): void {
    if (!this.#isActivating) this.#onOpen();
  }

  protected override onResize(): void {
    if (this.#hasInitialSize || !this.isVisible || !this.node.offsetWidth) return;
    this.#hasInitialSize = true;
    import(/* webpackChunkName: "deferred" */ "./sidebar").then(({ setUpSidebar }) => setUpSidebar(this));
  }
}
