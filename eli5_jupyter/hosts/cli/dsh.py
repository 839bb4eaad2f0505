"""`jupyter eli5 dsh`: write the patch row that makes DSH load the plugin."""

import argparse
import codecs
import json
import os
import re
import stat
import sys
from pathlib import Path

from ...errors import Eli5Error
from ...settings.atomic_write import write_atomically
from ...settings.loader import SettingsLoader, validate_settings
from ...settings.schema import ENDPOINT_SETTINGS

_PLUGIN_DIRECTORY = Path(__file__).parents[1] / "dsh" / "plugin"
_ROW_MARKER = b"# written by `jupyter eli5 dsh`"
_SETTING_OPTION = re.compile(r"--Eli5\.(\w+)=(.*)", re.DOTALL)
_MANUAL_ROW = re.compile(rb"^[^#]*name\W.*(eli5-jupyter-dsh|eli5_jupyter)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--patch-file",
        type=Path,
        metavar="FILE",
        help="write the row to FILE, for `dsh web --patch FILE` (default: $DSH_HOME/cordis.patch.yml)",
    )
    parser.add_argument("--provider", help="one of DSH's providers (default: the conversation's)")
    parser.add_argument("--model", help="one of its models (default: the conversation's)")
    exclusive_options = parser.add_mutually_exclusive_group()
    exclusive_options.add_argument("--remove", action="store_true", help="remove the row")
    exclusive_options.add_argument(
        "--bundle", action="store_true", help="only print the directory of the DSH bundle"
    )
    parser.set_defaults(forwarded_args=[])


def run(arguments: argparse.Namespace, loader: SettingsLoader) -> int:
    if arguments.bundle:
        print(_PLUGIN_DIRECTORY)
        return 0
    home = Path(os.environ.get("DSH_HOME", "").strip() or "~/.dsh")
    path = (arguments.patch_file or home / "cordis.patch.yml").expanduser().resolve()
    row = b"" if arguments.remove else _build_row(arguments)
    try:
        original_text = path.read_bytes() if path.exists() else b""
        if arguments.remove and _ROW_MARKER not in original_text:
            print(f"{path} has no row that this command wrote.")
            return 0
        mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o644
        write_atomically(path, _replace_row(original_text, row, path), mode)
    except OSError as error:
        raise Eli5Error(400, f"{path} was not changed: {error.strerror}.") from None
    start_command = f'`dsh web --patch "{path}"`' if arguments.patch_file else "`dsh web`"
    print(
        f"Removed the plugin from {path}."
        if arguments.remove
        else f"Wrote {path}. Start DSH with {start_command}."
    )
    return 0


def _build_row(arguments: argparse.Namespace) -> bytes:
    """Return the row as one line of JSON, which is valid YAML and can be replaced as a line."""
    if arguments.provider and not arguments.model:
        raise Eli5Error(400, "--provider needs --model.")
    route = {name: value for name in ("provider", "model") if (value := getattr(arguments, name))}
    config = {"python": sys.executable, **route, **_parse_setting_options(arguments.forwarded_args)}
    entry = {"insert": [{"id": "eli5", "name": str(_PLUGIN_DIRECTORY / "index.js"), "config": config}]}
    return b"- %s %s" % (json.dumps(entry, ensure_ascii=False).encode(), _ROW_MARKER)


def _parse_setting_options(options: list[str]) -> dict[str, object]:
    settings = {}
    for option in options:
        if not (setting := _SETTING_OPTION.fullmatch(option)):
            raise Eli5Error(400, f"Unrecognized argument: {option}. See `jupyter eli5 dsh --help`.")
        if setting[1] in ENDPOINT_SETTINGS:
            raise Eli5Error(
                400, f"In DSH, `{setting[1]}` is DSH's. Use --provider and --model to pick a route."
            )
        settings[setting[1]] = setting[2]
    return validate_settings(settings, "--Eli5.{name}")


def _replace_row(text: bytes, row: bytes, path: Path) -> bytes:
    """Return `text` with the marked row replaced by `row`. Other rows and comments are preserved."""
    body = text.removeprefix(codecs.BOM_UTF8)
    newline = b"\r\n" if b"\r\n" in body else b"\n"
    lines = [line for line in body.splitlines() if line.rstrip() != b"[]"]
    row_index = next((index for index, line in enumerate(lines) if _ROW_MARKER in line), len(lines))
    other_lines = [line for line in lines if _ROW_MARKER not in line]
    content = [
        line for line in other_lines if line.strip() not in (b"", b"---") and line.lstrip()[:1] != b"#"
    ]
    first_row = re.match(rb"( *)-(\s|$)", content[0] if content else b"-")
    if not first_row:
        problem = "is not a UTF-8 list with a `-` at the start of each row"
        raise Eli5Error(400, f"{path} {problem}, so it was not changed. Use --patch-file with a new file.")
    if row and any(map(_MANUAL_ROW.match, content)):
        raise Eli5Error(400, f"{path} already has a row for the plugin. Remove it, then run this again.")
    # DSH requires a list, even if it is empty.
    other_lines[row_index:row_index] = [first_row[1] + row] if row else [] if content else [b"[]"]
    return text[: len(text) - len(body)] + newline.join(other_lines) + newline
