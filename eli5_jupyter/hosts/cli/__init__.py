"""The `jupyter eli5` command."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ... import __version__
from ...errors import Eli5Error
lazy from ...settings.loader import SettingsLoader, load_config_files

_COMMANDS = frozendict(
    ask="explain a text, or ask about a notebook",
    check="find mistakes in notebooks and scripts, without a model",
    demo="open a copy of the demo notebooks in JupyterLab",
    use="choose a model",
    doctor="check the install and the chosen model",
    dsh="set up the DeepSeek Harness plugin",
)
_SETTING_PREFIX = "--Eli5."
_BAD_INPUT_STATUSES = (400, 403, 404, 413)
# The packages whose imports `ask` and `check` make lazy. Others may rely on the side effects of an import.
_LAZY_PACKAGES = sys.stdlib_module_names | {
    "eli5_jupyter",
    "anyio",
    "httpcore2",
    "httpx2",
    "jupyter_core",
    "traitlets",
}
_SIGINT_EXIT_CODE = 130
_SIGPIPE_EXIT_CODE = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 on success, 1 if the model failed, 2 for invalid input and 3 if no model is configured."""
    args, settings = _split_settings(sys.argv[1:] if argv is None else argv)
    if argv is None and args[:1] in (["ask"], ["check"]):
        _reduce_startup_time()
    parser = argparse.ArgumentParser(
        prog="jupyter eli5", epilog="Every command also takes settings, as --Eli5.NAME=VALUE."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, description in _COMMANDS.items():
        subparser = subparsers.add_parser(name, help=description, description=description)
        if args[:1] == [name]:  # only the selected command is imported
            import_module(f".{name}", __name__).add_arguments(subparser)
    arguments, unknown_args = parser.parse_known_args(args)
    if hasattr(arguments, "forwarded_args"):
        setting_args = [f"{_SETTING_PREFIX}{name}={value}" for name, value in settings.items()]
        arguments.forwarded_args = unknown_args + setting_args
    elif unknown_args:
        parser.error(f"unrecognized arguments: {' '.join(unknown_args)}")
    try:
        command = import_module(f".{arguments.command}", __name__)
        exit_code = int(command.run(arguments, SettingsLoader(load_config_files(), settings)))
        sys.stdout.flush()
    except Eli5Error as error:
        print(f"eli5: {error.message}", file=sys.stderr)
        return 2 if error.status in _BAD_INPUT_STATUSES else 3 if error.status == 503 else 1
    except KeyboardInterrupt:
        print("\neli5: stopped.", file=sys.stderr)
        return _SIGINT_EXIT_CODE
    except BrokenPipeError:
        # Python flushes standard output again at exit, which would print another error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _SIGPIPE_EXIT_CODE
    return exit_code


def _reduce_startup_time() -> None:
    """Configure the interpreter for a short-lived process, whose CPU time is mostly spent on imports."""
    sys.set_lazy_imports_filter(lambda importer, *_: (importer or "").partition(".")[0] in _LAZY_PACKAGES)
    sys.set_lazy_imports("all")
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # skips the collection at exit


def _split_settings(argv: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Return the arguments other than `--Eli5.NAME=VALUE`, and those settings by name."""
    args, settings, remaining = [], {}, iter(argv)
    for arg in remaining:
        if arg == "--":
            args += [arg, *remaining]
        elif arg.startswith(_SETTING_PREFIX):
            name, equals_sign, value = arg.removeprefix(_SETTING_PREFIX).partition("=")
            settings[name] = value if equals_sign else next(remaining, "")
        else:
            args.append(arg)
    return args, settings
