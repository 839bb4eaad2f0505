"""Rule modules are imported by trigger."""

import subprocess
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import get_args

import pytest

from eli5_jupyter.analysis import rules
from eli5_jupyter.analysis.rule import Trigger, get_rules

LIST_RULES_SCRIPT = """
import sys
from eli5_jupyter.analysis.rule import get_rules
print(*(rule.id for rule in get_rules(sys.argv[1])))
print(*sys.modules)
"""


def load_rules_in_new_process(trigger):
    """Return the ids of the rules for `trigger`, and the names of the imported modules."""
    output = subprocess.check_output([sys.executable, "-c", LIST_RULES_SCRIPT, trigger], text=True)
    return [line.split() for line in output.splitlines()]


@pytest.mark.parametrize("trigger", get_args(Trigger.__value__))
def test_a_trigger_loads_all_of_its_rules(trigger):
    for module in iter_modules(rules.__path__):
        import_module(f"{rules.__name__}.{module.name}")
    rule_ids, module_names = load_rules_in_new_process(trigger)
    assert rule_ids == [rule.id for rule in get_rules.__wrapped__(trigger)]
    assert (f"{rules.__name__}.python_types" in module_names) == (trigger == "exception")
