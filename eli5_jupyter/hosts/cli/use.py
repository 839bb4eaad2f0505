"""`jupyter eli5 use`: choose a model from the command line."""

import argparse
import asyncio
import getpass
import sys
from contextlib import aclosing

from ...core.model_selection import ModelSelection
from ...errors import Eli5Error
from ...models.providers import Json
from ...models.registry import ModelRegistry
from ...settings.loader import SettingsLoader
from ...settings.schema import PROVIDERS
from ..terminal import ProgressBar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "provider", nargs="?", type=str.lower, choices=PROVIDERS, help="if omitted: show what was found"
    )
    parser.add_argument(
        "model", nargs="?", help="if omitted: the provider's default, or the first that it lists"
    )
    parser.add_argument("--base-url", help="the provider's base URL, usually ending in /v1")
    parser.add_argument(
        "--key", action="store_true", help="ask for a key to save, or read it from standard input"
    )
    parser.add_argument("--list", action="store_true", help="list the provider's models, and save nothing")
    parser.add_argument("--test", action="store_true", help="save the choice only if the model answers")


def run(arguments: argparse.Namespace, loader: SettingsLoader) -> int:
    selection = {"provider": arguments.provider, "model": arguments.model, "base_url": arguments.base_url}
    if arguments.key:  # never an argument, which shell history and process listings expose
        selection["api_key"] = getpass.getpass("Key: ") if sys.stdin.isatty() else sys.stdin.readline()
        if not selection["api_key"].strip():
            raise Eli5Error(400, "No key was given, so nothing was saved.")
    asyncio.run(_apply_selection(selection, arguments, loader))
    return 0


def describe_destination(url: str) -> str:
    return f"text goes to {url}" if url else "text stays on this computer"


def print_options(setup_state: Json) -> None:
    """Print each available model with the command that selects it."""
    if setup_state["locked"]:
        print("Only an administrator can choose the model.")
        return
    print("Found:")
    for option in setup_state["found"]:
        source = f"key in {option['via']}" if "via" in option else "running now"
        url_option = f" --base-url {option['base_url']}" if "base_url" in option else ""
        print(f"  {option['label']} ({source}): {describe_destination(option['address'])}")
        print(f"      jupyter eli5 use {option['provider']}{url_option}")
    builtin = setup_state["builtin"]
    weights = builtin["models"][0]
    size = "downloaded" if weights["ready"] else f"{weights['gigabytes']} GB download"
    if weights["checkpointGigabytes"] and not weights["ready"]:
        size += f", or {weights['checkpointGigabytes']} GB if the hub has no compressed file"
    print(f"  Built-in model ({weights['model']}, {size}): {describe_destination('')}")
    print(f"      {'' if builtin['installed'] else builtin['command'] + ' && '}jupyter eli5 use local")


async def _apply_selection(selection: Json, arguments: argparse.Namespace, loader: SettingsLoader) -> None:
    async with aclosing(ModelRegistry()) as registry:
        selector = ModelSelection(loader, registry)
        if not selection["provider"]:
            setup_state = await selector.get_setup_state()
            current_model = setup_state["current"]
            print(
                _format_current_model(current_model)
                if current_model
                else setup_state["problem"] or "No model is chosen."
            )
            print_options(setup_state)
            return
        if arguments.list:
            listing = await selector.list_models(selection)
            for name in listing["models"]:
                upstream_url = listing.get("upstream", {}).get(name)
                print(f"{name} ({describe_destination(upstream_url)})" if upstream_url else name)
            return
        if selection["provider"] == "local":
            await _show_download(selector, selection)
        elif not selection["model"] and selection["provider"] in ("ollama", "openai-compatible"):
            selection["model"] = next(iter((await selector.list_models(selection))["models"]), None)
        if arguments.test:
            print("It answered in {ms} ms.".format(**await selector.test(selection)))
        print(_format_current_model(await selector.choose(selection)))


def _format_current_model(model: Json) -> str:
    return f"Using {model['model']} ({model['provider']}): {describe_destination(model['address'])}."


async def _show_download(selector: ModelSelection, selection: Json) -> None:
    progress_bar = ProgressBar(sys.stderr)
    try:
        async with aclosing(selector.download(selection)) as steps:
            async for step in steps:
                progress_bar.show(step.text, step.fraction)
    finally:
        progress_bar.clear()
