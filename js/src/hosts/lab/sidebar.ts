import { SplitPanel, type Widget } from "@lumino/widgets";
import { addStyles } from "../../render/styles";

const PREFERRED_WIDTH_PX = 360;
/** A wider sidebar is assumed to have been resized by the user. */
const MAX_DEFAULT_WIDTH_PX = 320;

/** Adjust the sidebar when `tab` is first shown. */
export function setUpSidebar(tab: Widget): void {
  // Notebook 7's sidebar has a close button that would duplicate the panel's.
  addStyles("tab", ".jp-SidePanel-collapse:has(~*>#eli5-tab:not(.lm-mod-hidden)){display:none!important}");
  // Notebook 7 has no layout restorer, so the plugin reads this item at activation.
  addEventListener("pagehide", () => sessionStorage.setItem(tab.id, tab.isVisible ? "visible" : ""));
  widenSidebar(tab);
  // Notebook 7 sets the sidebar's final width after the first resize message.
  requestAnimationFrame(() => widenSidebar(tab));
}

/** Widen the sidebar that contains `tab`, by shrinking the main area on its left. */
function widenSidebar(tab: Widget): void {
  if (tab.node.offsetWidth > MAX_DEFAULT_WIDTH_PX) return;
  let sidebar = tab;
  while (
    sidebar.parent &&
    !(sidebar.parent instanceof SplitPanel && sidebar.parent.orientation === "horizontal")
  ) {
    sidebar = sidebar.parent;
  }
  const splitPanel = sidebar.parent;
  if (!(splitPanel instanceof SplitPanel)) return;
  const index = splitPanel.widgets.indexOf(sidebar);
  const widths = splitPanel.widgets.map(({ node }) => node.offsetWidth);
  const [mainWidth = 0, sidebarWidth = 0] = [widths[index - 1], widths[index]];
  const delta = Math.min(PREFERRED_WIDTH_PX - sidebarWidth, mainWidth - 1.5 * PREFERRED_WIDTH_PX);
  if (delta > 0)
    splitPanel.setRelativeSizes(widths.toSpliced(index - 1, 2, mainWidth - delta, sidebarWidth + delta));
}
