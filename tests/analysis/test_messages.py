"""The message catalogues and their formats."""

from string import Formatter

import pytest

from eli5_jupyter.analysis import Location
from eli5_jupyter.analysis.messages import CATALOGUE_DIRECTORY, DataValue, Message, load_catalogue


@pytest.mark.parametrize("topic", sorted(path.stem for path in CATALOGUE_DIRECTORY.glob("*.toml")))
def test_every_message_has_valid_english_and_chinese_templates(topic):
    for key, templates in load_catalogue(topic).items():
        assert templates.keys() == {"en", "zh"}, key
        for template in templates.values():
            assert all(conversion is None for *_, conversion in Formatter().parse(template)), key


def test_data_value_is_rendered_only_with_include_data():
    clause = Message("values.data_scalar", type="str", literal=DataValue("'Jane'"))
    sentence = Message("definitions.value", name="patient", description=clause)
    assert sentence.render(include_data=True) == "`patient` is a str (`'Jane'`)."
    assert sentence.render() == "`patient` is a str."
    assert "Jane" not in Message("common.text", text=[DataValue("Jane")]).render("zh")


def test_parameter_text_is_not_interpreted_as_a_template():
    assert Message("common.text", text="{a} [[{b}]]").render() == "{a} [[{b}]]"


def test_locations_are_collected_from_nested_messages():
    inner = Message("definitions.assigned", name="x", location=Location(3, line=2))
    assert Message("common.text", text=[inner]).get_locations() == [Location(3, line=2)]
