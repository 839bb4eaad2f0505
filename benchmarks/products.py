"""The compared products: how each is installed, configured and asked a question."""

import json
import shutil
import sys
from collections.abc import Callable
from importlib.metadata import distributions
from pathlib import Path

from playwright.sync_api import Locator, expect

from tests.support.lab import Lab, create_lab_server
from tests.support.project import PROJECT_ROOT, run_uv
from tests.support.server import TEST_VARIABLES, Server

from .mock_model import MockModel

_JUPYTERLAB_REQUIREMENT = "jupyterlab==4.7.1"
_LITELLM_REMOTE_RESOURCES = (
    "MODEL_COST_MAP",
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "POLICY_TEMPLATES",
)
# Disable the peer products' downloads and telemetry.
_OFFLINE_VARIABLES = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "LANGSMITH_TRACING": "false",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "FASTMCP_SHOW_SERVER_BANNER": "false",
    **{f"LITELLM_LOCAL_{name}": "True" for name in _LITELLM_REMOTE_RESOURCES},
}
_ADD_BASELINE_BUTTON_SCRIPT = """() => {
  const button = document.body.appendChild(document.createElement("button"));
  button.id = "baseline";
  button.style = "position: fixed; top: 40px; right: 60px; width: 80px; height: 20px; z-index: 1000";
  let count = 0;
  button.onclick = async () => {
    await (await fetch("/api/status")).json();
    button.textContent = button.dataset.marker ?? `ZQ${++count}X`;
  };
}"""

SubmitAction = Callable[[], None]


def _write_json(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def press_button(lab: Lab, button: Locator) -> SubmitAction:
    """Press the mouse on `button`, and return a function that releases it."""
    button.hover()
    lab.page.mouse.down()
    return lab.page.mouse.up


class PlainJupyterLab:
    """The baseline: one click, one request to the server's API, and one paint."""

    name = "plain"
    requirements: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()

    def __init__(self) -> None:
        self.prefix = PROJECT_ROOT / ".venvs" / f"bench-{self.name}"
        self.python = self.prefix / "bin" / "python"

    def install(self) -> None:
        run_uv("venv", "--no-project", "--allow-existing", "--python", sys.executable, self.prefix)
        run_uv(
            "pip",
            "install",
            "--compile-bytecode",
            "--python",
            self.python,
            _JUPYTERLAB_REQUIREMENT,
            *self.requirements,
        )

    def count_packages(self) -> int:
        return len(list(distributions(path=[str(path) for path in self.prefix.glob("lib/*/site-packages")])))

    def measure_disk_mb(self) -> float:
        files = (path for path in self.prefix.rglob("*") if path.suffix != ".pyc" and path.is_file())
        return sum(path.lstat().st_size for path in files) / 1e6

    def create_server(self, directory: Path, model: MockModel) -> Server:
        """Return a server with a new home directory, the demo notebooks, and no inherited variables."""
        ipc_arguments = ("--KernelManager.transport=ipc", f"--KernelManager.ip={directory / 'kernel'}")
        server = create_lab_server(directory, *ipc_arguments, *self.arguments, python=self.python)
        shutil.copytree(PROJECT_ROOT / "notebooks", server.root, dirs_exist_ok=True)
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        kernel = {"argv": command, "display_name": "Python 3", "language": "python"}
        _write_json(server.home / ".local/share/jupyter/kernels/python3/kernel.json", kernel)
        tokenizer_directory = directory / "tokenizers"
        for bundled_directory in self.prefix.glob(
            "lib/*/site-packages/litellm/litellm_core_utils/tokenizers"
        ):
            shutil.copytree(bundled_directory, tokenizer_directory)
        server.environment = {
            "HOME": str(server.home),
            "PATH": str(self.python.parent),
            "LANG": "C.UTF-8",
            "JUPYTER_PREFER_ENV_PATH": "0",
            "TIKTOKEN_CACHE_DIR": str(tokenizer_directory),
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "OLLAMA_HOST"), model.url),
            "NO_PROXY": "127.0.0.1,localhost",
            **_OFFLINE_VARIABLES,
            **self.configure(server.home, model),
        }
        return server

    def configure(self, home: Path, model: MockModel) -> dict[str, str]:
        """Configure the product to use `model`, and return its environment variables."""
        return {}

    def prepare_question(self, lab: Lab, phrase: str, output: Locator) -> SubmitAction:
        """Perform every step of asking about `phrase` except the last, and return that step."""
        lab.select_phrase(phrase, output)
        if not lab.page.locator("#baseline").count():
            lab.page.evaluate(_ADD_BASELINE_BUTTON_SCRIPT)
        return press_button(lab, lab.page.locator("#baseline"))


class Eli5Product(PlainJupyterLab):
    name = "eli5"
    requirements = ("--reinstall-package=eli5-jupyter", str(PROJECT_ROOT))

    def configure(self, home: Path, model: MockModel) -> dict[str, str]:
        return TEST_VARIABLES | model.variables | {"ELI5_CACHE_ENTRIES": "0"}

    def prepare_question(self, lab: Lab, phrase: str, output: Locator) -> SubmitAction:
        lab.highlight(phrase, output)
        lab.open_wheel()
        return lambda: lab.page.keyboard.press("1")


class TutorProduct(PlainJupyterLab):
    name = "tutor"
    requirements = ("jupyter-ai-tutor[server]==0.3.2",)

    def configure(self, home: Path, model: MockModel) -> dict[str, str]:
        config = {"model_provider_id": "openai/mock", "fields": {"openai/mock": {"api_base": model.url}}}
        _write_json(home / ".local/share/jupyter/jupyter_ai/config.json", config)
        return {"OPENAI_API_KEY": "sk-mockkey"}

    def prepare_question(self, lab: Lab, phrase: str, output: Locator) -> SubmitAction:
        lab.select_phrase(phrase, output)
        return press_button(lab, lab.page.locator('jp-button[title*="for explanation"]:visible'))


class NotebookIntelligenceProduct(PlainJupyterLab):
    name = "nbi"
    requirements = ("notebook-intelligence==6.2.0",)
    arguments = (
        "--NotebookIntelligence.disabled_providers=github-copilot",
        "--NotebookIntelligence.perf_probe_network_allowed=False",
        "--NotebookIntelligence.tour_disabled=True",
    )

    def configure(self, home: Path, model: MockModel) -> dict[str, str]:
        values = {"api_key": "sk-mockkey", "model_id": "mock", "base_url": model.url, "context_window": ""}
        properties = [
            {"id": name, "name": name, "description": name, "optional": False, "value": value}
            for name, value in values.items()
        ]
        chat = {"provider": "openai-compatible", "model": "openai-compatible-chat-model"}
        config = {
            "chat_model": chat | {"properties": properties},
            "inline_completion_model": {"provider": "none", "model": "none"},
        }
        _write_json(home / ".jupyter/nbi/config.json", config)
        return {"NBI_CLAUDE_CLI_PATH": "/bin/false"}  # its bundled CLI would use the network

    def prepare_question(self, lab: Lab, phrase: str, output: Locator) -> SubmitAction:
        lab.select_phrase(phrase, output)
        button_selector = (
            'button[title^="Explain this cell"]:visible, button[aria-label^="Explain this cell"]:visible'
        )
        expect(button := lab.page.locator(button_selector).first).to_be_visible()
        return press_button(lab, button)


def install_products(with_peers: bool) -> list[PlainJupyterLab]:
    products = [
        PlainJupyterLab(),
        Eli5Product(),
        *([TutorProduct(), NotebookIntelligenceProduct()] if with_peers else []),
    ]
    for product in products:
        product.install()
    return products
