import pytest

from eli5_jupyter.masking.masker import Masker
from eli5_jupyter.notebook.model import Output, normalize_output


def test_caret_notation_escapes_are_removed():
    assert normalize_output('prices[^[[33m"Sundae"^[[39;49;00m]') == 'prices["Sundae"]'


def test_html_table_has_one_line_per_row():
    html = "<style>td {}</style><table>\n<tr>\n<th>dish</th>\n<th>price</th></tr>"
    html += "<tr><td>Tea</td><td>3</td></tr></table>"
    output = Output({"data": {"text/plain": "<pandas.io.formats.style.Styler at 0x7f>", "text/html": html}})
    assert output.text == "dish | price\nTea | 3"


@pytest.mark.parametrize("separator", ["\n", " "])
@pytest.mark.parametrize("secret", ["ghp_" + "Zq7" * 12, "password = 'Zq7 Zq7 Zq7'", "ftp://ann:Zq7Zq7@host"])
def test_front_end_cut_exposes_no_partial_secret(secret, separator):
    text = (secret + separator) * 150
    for index in range(2000, 2000 + len(secret)):
        clipped_text = f"{text[:index]}\n[… 99 characters cut …]\n{text[-index:]}"
        masked_text = Masker()(Output({"text": clipped_text, "clipped": 99}).text)
        assert "[MASKED]" in masked_text
        assert "Zq" not in masked_text
        assert "q7" not in masked_text
