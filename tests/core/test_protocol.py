"""The protocol's literal types agree with the tables that they describe."""

from typing import get_args

from eli5_jupyter.analysis.fact import ROLES
from eli5_jupyter.core import protocol
from eli5_jupyter.prompts.actions import ACTIONS, SelectionActionName
from eli5_jupyter.settings.schema import LEVELS


def test_literal_types_match_their_tables():
    assert get_args(protocol.Level.__value__) == LEVELS
    assert get_args(protocol.FactRole.__value__) == ROLES
    selection_actions = tuple(name for name, action in ACTIONS.items() if not action.is_notebook_wide)
    assert get_args(SelectionActionName.__value__) == selection_actions
    assert {name for name, action in ACTIONS.items() if action.is_notebook_wide} == {"ask", "btw"}
