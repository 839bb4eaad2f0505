"""`%load_ext` changes the kernel's state, and `%unload_ext` restores it."""

import json

from tests.support.kernel import Kernel

STATE_HELPERS = """
import ipywidgets, threading
def get_state():
    shell = get_ipython()
    return [
        {kind: sorted(table) for kind, table in shell.magics_manager.magics.items()},
        list(shell.input_transformer_manager.token_transformers),
        {event: list(callbacks) for event, callbacks in shell.events.callbacks.items()},
        sorted(shell.kernel.comm_manager.targets),
        sorted(shell.kernel.comm_manager.comms),
        sorted(getattr(shell.kernel.debugger, "static_debug_handlers", ())),
        dict(shell.meta),
    ]
def join_threads():
    threads = [thread for thread in threading.enumerate() if thread.name == "eli5"]
    return [thread.join(30) or thread.is_alive() for thread in threads].count(True) == 0
initial_state = get_state()
"""


def test_load_defers_core_import_and_unload_restores_state(provider, tmp_path):
    with Kernel(tmp_path, **provider.variables) as kernel:
        kernel.run(STATE_HELPERS)
        load_result = kernel.run("%load_ext eli5_jupyter")
        assert load_result.last_mime_bundle["text/plain"] == "✦ eli5-jupyter is loaded."
        synced_state = [
            message["content"]["data"] for message in load_result if message["msg_type"] == "comm_open"
        ]
        assert 0 < len(json.dumps(synced_state)) < 5000
        imported = kernel.run("import sys; print(*sys.modules)").stream_text
        assert "eli5_jupyter.core.service" not in imported
        assert "httpx" not in imported

        assert "A plain answer." in kernel.run("%eli5 p-value").last_mime_bundle["text/markdown"]
        assert kernel.run("print(get_state() == initial_state)").stream_text == "False\n"
        kernel.run("%unload_ext eli5_jupyter")
        assert kernel.run("print(get_state() == initial_state, join_threads())").stream_text == "True True\n"

        kernel.run("%load_ext eli5_jupyter")
        assert "A plain answer." in kernel.run("%btw still there?").last_mime_bundle["text/markdown"]


def test_load_under_voila_registers_no_widget_or_comm_target(provider, tmp_path):
    with Kernel(tmp_path, VOILA_PREHEAT="False", **provider.variables) as kernel:
        assert not kernel.run("%load_ext eli5_jupyter").last_mime_bundle
        assert kernel.run("print(*get_ipython().kernel.comm_manager.targets)").stream_text.count("eli5") == 0
        assert "A plain answer." in kernel.run("%eli5 p-value").last_mime_bundle["text/markdown"]
