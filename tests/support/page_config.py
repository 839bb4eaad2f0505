"""Override the configuration that the Jupyter server embeds in a page."""

import json

_OVERRIDE_SCRIPT = """new MutationObserver((_, observer) => {
  const script = document.getElementById("jupyter-config-data");
  if (!script?.nextSibling) return;
  script.textContent = JSON.stringify({...JSON.parse(script.textContent), ...OVERRIDES});
  observer.disconnect();
}).observe(document, {childList: true, subtree: true})"""


def override_page_config(page, **overrides):
    """Apply `overrides` at every later navigation of `page`. A later call takes precedence."""
    page.add_init_script(_OVERRIDE_SCRIPT.replace("OVERRIDES", json.dumps(overrides)))
