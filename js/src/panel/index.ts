/** The panel and the /btw overlay, for any host. */

import type { Panel, PanelHost } from "../host";
import { addStyles } from "../render";
import themeCss from "../theme.css";
import { PanelController } from "./controller";
import { loadMessages } from "./messages";
import controlsCss from "./styles/controls.css";
import factsCss from "./styles/facts.css";
import layoutCss from "./styles/layout.css";
import threadCss from "./styles/thread.css";

export async function createPanel(host: PanelHost): Promise<Panel> {
  addStyles("panel", themeCss + controlsCss + layoutCss + threadCss + factsCss);
  await loadMessages(host);
  return new PanelController(host);
}
