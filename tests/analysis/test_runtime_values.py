"""Introspection in a real kernel runs no user code and has no side effects."""

import json
import re
import subprocess
import sys
import time
from uuid import uuid4

import pytest

from tests.support.kernel_runner import KernelRunner

INSTRUMENTED_OBJECTS = """
import collections, functools, numpy as np, pandas as pd
alarms = []
armed = False
def create_alarm(name, result=None):
    def hook(*arguments, **keywords):
        if armed:
            alarms.append(name)
        return result(*arguments, **keywords) if result else 0
    return hook
SPECIAL_METHODS = "repr str format iter len bool getitem contains dir index float array".split()
def create_hooks(base):
    names = [f"__{name}__" for name in SPECIAL_METHODS]
    return {name: create_alarm(name, getattr(base, name, None)) for name in names} | {
        "__getattribute__": create_alarm("getattribute", base.__getattribute__),
        "__eq__": create_alarm("eq", base.__eq__),
        "__hash__": create_alarm("hash", lambda self: hash("key")),
    }
def create_properties(names):
    return {name: property(create_alarm(name)) for name in names.split()}
metaclass_members = create_hooks(type) | create_properties("__name__ __mro__")
Meta = type("Meta", (type,), metaclass_members)
members = create_properties("shape dtype columns size __class__ __dict__ __doc__")
members |= {"lazy": functools.cached_property(create_alarm("lazy"))}
Trap = Meta("Trap", (), create_hooks(object) | members)
trap = Trap()
trap_list = Meta("L", (list,), create_hooks(list))([1])
trap_dict = Meta("D", (dict,), create_hooks(dict))(key=1)
trap_text, trap_number = Meta("S", (str,), create_hooks(str))("a"), Meta("I", (int,), create_hooks(int))(3)
trap_array = np.zeros(2).view(type("ndarray", (np.ndarray,), create_hooks(np.ndarray)))
trap_scalar = type("float64", (np.float64,), create_hooks(np.float64))(1)
trap_frame = type("DataFrame", (pd.DataFrame,), {"shape": property(create_alarm("frame"))})({"a": [1]})
in_list, in_dict, in_set, in_array = [trap], {trap: trap}, {trap}, np.empty(1, object)
in_array[0] = in_list
in_series, in_frame = pd.Series(in_array), pd.DataFrame([[1]])
in_frame.columns = pd.Index([type("Label", (), {"__repr__": create_alarm("label", lambda self: "x")})()])
in_index = pd.Series([1], index=pd.Index([object()]))
in_index.index._data[0] = trap
in_category = pd.Series(pd.Categorical([object()]))
in_category.array.categories._data.flags.writeable = True
in_category.array.categories._data[0] = trap
with_attrs = pd.DataFrame({"a": [1]})
with_attrs.attrs["key"] = trap
from sklearn.base import BaseEstimator
estimator = type("Model", (BaseEstimator,), create_properties("classes_ n_features_in_"))()
estimator.option = estimator.feature_names_in_ = trap
stream = (create_alarm("generator")() for _ in range(3))
defaults = collections.defaultdict(create_alarm("default"))
def function(argument=trap): return argument.nothing
armed = True
"""
INSTRUMENTED_EXPRESSIONS = (
    "Trap Trap.shape trap trap.shape.x trap.lazy trap.other trap[0] trap_list[0] trap_dict['key'] trap_text "
    "trap_number trap_array trap_scalar trap_frame in_list[0] in_dict['key'] in_set in_array "
    "in_series in_frame in_index in_category with_attrs estimator stream defaults['new'] function"
)
PRINT_KERNEL_STATE = (
    "import sys; shell = get_ipython(); "
    "print(shell.execution_count, sorted(shell.user_ns), _, In, list(Out), "
    "id(sys.last_value), len(__import__('warnings').filters))"
)


def get_stdout(kernel_runner, code):
    return "".join(output["text"] for output in kernel_runner.run(code)["outputs"])


@pytest.mark.parametrize("last_cell", ["function()", "in_dict['absent']", "pass"])
def test_no_user_code_runs(kernel_runner, last_cell):
    assert kernel_runner.run(INSTRUMENTED_OBJECTS)["outputs"] == []
    kernel_runner.run(last_cell)
    kernel_runner.run("alarms.clear()")
    kernel_runner.run(f"# The recorder describes every name in a cell: {INSTRUMENTED_EXPRESSIONS}")
    live = kernel_runner.read_live_values([INSTRUMENTED_EXPRESSIONS, last_cell], overview=True)
    assert get_stdout(kernel_runner, "print(alarms); armed = False") == "[]\n"
    assert live["values"]["trap"] == {"type": "Trap", "package": "__main__"}
    assert live["values"]["trap_frame"].keys() == {"type", "package"}
    assert live["values"]["in_list"]["item_types"] == ["Trap"]
    assert live["values"]["in_frame"]["columns"] == [None]
    kernel_runner.run("%reset -f")


def test_secrets_are_redacted_and_data_appears_only_in_data_values(kernel_runner):
    kernel_runner.run("""
import numpy as np, pandas as pd, polars as pl, types
rows, record, long_text = ["ROW"], {"ROW": "ROW"}, "ROW" * 30
frame, array = pd.DataFrame({"name": ["ROW"]}, index=["ROW"]), np.array(["ROW"])
series, kinds = frame["name"], pd.DataFrame({"kind": pd.Categorical(["ROW"])})
polar = pl.DataFrame({"kind": pl.Series(["ROW"], dtype=pl.Enum(["ROW"]))})
person = types.SimpleNamespace(name="ROW")
password, apiKey, DB_PWD, pin = "HIDDEN1", "HIDDEN2", "HIDDEN3", 97531
copy, address, city = password, f"db://me:{DB_PWD}@host", "Oslo"
""")
    names = (
        "rows[0] record long_text frame array series kinds polar person.name password apiKey DB_PWD pin copy"
    )
    live = kernel_runner.read_live_values([f"{names} address city"], overview=True)
    reply_text = json.dumps([live["values"], live["overview"], live["history"]])
    assert [word for word in ("HIDDEN", "97531") if word in reply_text] == []
    assert "ROW" not in re.sub(r'"literal": "[^"]*"', "", reply_text)
    assert live["values"]["city"]["scalar"] == "'Oslo'"
    assert live["values"]["polar"] | {"shape": [1, 1], "dtypes": ["Enum"]} == live["values"]["polar"]


@pytest.fixture
def new_kernel(tmp_path):
    """A kernel without the execution history of other tests, which would count towards peak memory."""
    with KernelRunner(tmp_path) as runner:
        yield runner


def test_large_objects_are_described_without_being_copied(new_kernel):
    new_kernel.run("""
import numpy as np, pandas as pd, tracemalloc
from eli5_jupyter.hosts.kernel.introspection.collector import collect_runtime_values
tall, wide = pd.DataFrame({"a": np.zeros(10_000_000, "int8")}), pd.DataFrame(np.zeros((1, 20_000)))
items, table = [0] * 5_000_000, dict.fromkeys(range(500_000))
globals().update((f"v{number}", number) for number in range(10_000))
""")
    live = new_kernel.read_live_values(["tall wide items table"], overview=True)
    assert live["values"]["tall"]["shape"] == [10_000_000, 1]
    assert len(json.dumps([value.pop("profile", None) for value in live["values"].values()])) < 100_000
    assert len(json.dumps([live["values"], live["overview"]])) < 30_000
    measure = "tracemalloc.start(); collect_runtime_values(get_ipython(), ['tall items table'], True); "
    peak = get_stdout(new_kernel, measure + "print(tracemalloc.get_traced_memory()[1]); tracemalloc.stop()")
    assert int(peak) < 1_000_000


def request_via_comm(kernel_runner, request):
    content = {"comm_id": uuid4().hex, "target_name": "eli5.live", "data": request}
    kernel_runner.client.shell_channel.send(kernel_runner.client.session.msg("comm_open", content))
    messages = []
    while not messages or messages[-1]["content"].get("execution_state") != "idle":
        message = kernel_runner.client.get_iopub_msg(timeout=60)
        if message["parent_header"].get("msg_type") == "comm_open":
            messages.append(message)
    assert [message["msg_type"] for message in messages] == ["status", "comm_msg", "comm_close", "status"]
    return messages[1]["content"]["data"]


def test_both_channels_return_the_same_reply_without_side_effects(kernel_runner):
    for code in ("import pandas as pd; df = pd.DataFrame({'a': [1]}); 6 * 7", "df['b']"):
        kernel_runner.run(code)
    kernel_runner.run(PRINT_KERNEL_STATE, silent=True)  # it sets two names itself
    before = kernel_runner.run(PRINT_KERNEL_STATE, silent=True)["outputs"]
    request = {"code": ["df.sort_values('\\d')"], "overview": True}
    assert request_via_comm(kernel_runner, request) == kernel_runner.read_live_values(**request)
    assert kernel_runner.run(PRINT_KERNEL_STATE, silent=True)["outputs"] == before != []


@pytest.mark.parametrize("request_", [{}, {"code": "df"}, {"code": [1, None, "\ud7ff[" * 9000]}])
def test_a_malformed_request_gets_no_values(kernel_runner, request_):
    assert request_via_comm(kernel_runner, request_)["values"] == {}


def test_a_running_cell_keeps_its_status_and_its_half_drawn_figure(kernel_runner, tmp_path):
    release_file = tmp_path / "release_file"
    request_id = kernel_runner.client.execute(f"""
import os, time, matplotlib.pyplot as plt
plt.plot([1, 2])
progress = 41
while not os.path.exists({str(release_file)!r}):
    time.sleep(0.01)
plt.plot([2, 1])
print(len(plt.gca().lines))
del progress
""")
    deadline = time.monotonic() + 90
    while "progress" not in (values := kernel_runner.read_live_values(["progress plt.plot"])["values"]):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    release_file.touch()
    assert values["progress"]["scalar"] == "41"
    events = []
    while events[-1:] != ["idle"]:
        message = kernel_runner.client.get_iopub_msg(timeout=60)
        content = message["content"]
        if message["parent_header"].get("msg_id") == request_id:
            events.append(content.get("execution_state") or content.get("text") or message["msg_type"])
        else:
            assert message["msg_type"] == "status"
    assert "".join(events) == "busyexecute_input2\ndisplay_dataidle"


def test_enable_is_idempotent_and_unloading_removes_every_hook(tmp_path):
    hook_state = (
        "print([len(get_ipython().events.callbacks[f'{prefix}_run_cell']) for prefix in ('pre', 'post')], "
        "__import__('warnings').showwarning.__name__)"
    )
    module = "__import__('importlib').import_module('eli5_jupyter.hosts.kernel.introspection')"
    with KernelRunner(tmp_path, enable=False) as runner:
        initial_state = get_stdout(runner, hook_state)
        assert runner.run(f"{module}.enable()")["outputs"] == []
        enabled_state = get_stdout(runner, hook_state)
        runner.run(f"{module}.enable(); {module}.install(get_ipython())()")
        assert get_stdout(runner, hook_state) == enabled_state != initial_state
        assert runner.read_live_values([])["variables"] == {}
        runner.run(f"{module}.unload_ipython_extension(get_ipython())")
        assert get_stdout(runner, hook_state) == initial_state
        assert runner.read_live_values(["print"]) is None
        runner.run(f"{module}.enable(persist=True)")
    with KernelRunner(tmp_path, enable=False) as runner:
        assert get_stdout(runner, hook_state) == enabled_state
        assert runner.read_live_values([])["variables"] == {}
    (startup_file,) = tmp_path.glob(".ipython/profile_default/startup/*.py")
    without_package = subprocess.run(
        [sys.executable, "-I", "-S", startup_file], capture_output=True, timeout=60
    )
    assert (without_package.returncode, without_package.stdout, without_package.stderr) == (0, b"", b"")


@pytest.mark.parametrize(
    ("source", "is_data"),
    [
        ("price, count = 2, 3\ntotal = 7000 + 331", False),
        ("price = 7000\ntotal = price + (331 * 1)", False),
        ("rows = [7331]\ntotal = rows[0]", True),
        ("rows = [7331]\nlargest = max(rows)\ntotal = largest + 0", True),
        ("total = 0\nfor row in [7331]:\n    total += row", True),
    ],
)
def test_number_is_data_unless_it_is_computed_from_literals(kernel_runner, source, is_data):
    kernel_runner.run("get_ipython().reset(new_session=True)", silent=True)
    kernel_runner.run(source, "cell")
    assert kernel_runner.read_live_values(["total"])["values"]["total"]["is_data"] is is_data
