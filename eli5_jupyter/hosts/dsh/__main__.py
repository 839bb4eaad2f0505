"""The subprocess that the plugin starts. It exits when standard input closes, so it never outlives DSH."""

import asyncio
import json
import os
import signal
import sys
from contextlib import suppress
from typing import BinaryIO

from ...core.service import Core
from ...masking.masker import get_environment_secrets
from ...settings.loader import SettingsLoader, load_config_files
from ..relay import Message, Relay
from .routes import PLUGIN_CONFIG_KEYS, Router
from .rpc import RpcClient


def _reserve_stdout() -> BinaryIO:
    """Return a private copy of standard output, and redirect any other writes to standard error."""
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return output


def _read_message() -> Message | None:
    line = sys.stdin.buffer.readline()
    return json.loads(line) if line.endswith(b"\n") else None


async def _serve_requests(output: BinaryIO, start_message: Message) -> None:
    def send_message(message: Message) -> None:
        with suppress(OSError):  # DSH has exited, so standard input is about to close
            output.write(json.dumps(message).encode() + b"\n")
            output.flush()

    plugin_config = start_message["row"]
    settings = {name: value for name, value in plugin_config.items() if name not in PLUGIN_CONFIG_KEYS}
    core = Core(SettingsLoader(load_config_files(), settings))
    rpc, relay = RpcClient(send_message), Relay(send_message)
    router = Router(core, rpc, plugin_config, get_environment_secrets(start_message["withheld"]))
    while message := await asyncio.to_thread(_read_message):
        if "call" in message:
            rpc.receive(message)
        elif message.get("cancel"):
            relay.cancel(message["id"])
        else:
            replies = router.stream_replies(message["id"], message["method"], message["route"])
            relay.send_replies(message["id"], replies)
    relay.close()
    await core.aclose()


def main() -> None:
    # Ctrl+C in DSH's terminal also reaches this process, but DSH decides when it exits.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    output = _reserve_stdout()
    if start_message := _read_message():
        asyncio.run(_serve_requests(output, start_message))


if __name__ == "__main__":
    main()
