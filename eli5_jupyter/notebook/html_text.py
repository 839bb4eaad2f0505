"""Convert an HTML output to plain text."""

import re

lazy from bs4 import BeautifulSoup

_MAX_HTML_CHARS = 200_000
# Removed before the size limit applies: a chart's script can contain megabytes of data rows.
_INVISIBLE_ELEMENT = re.compile(r"<(script|style)\b.*?(?:</\1\s*>|\Z)", re.IGNORECASE | re.DOTALL)
_BLOCK_TAGS = ("br", "p", "div", "li", "tr", "pre", "caption", "dt", "dd", "h1", "h2", "h3", "h4", "h5", "h6")


def convert_html_to_text(html: str) -> str:
    """Return the visible text of `html`, with each table row on one line."""
    html = _INVISIBLE_ELEMENT.sub("", html)
    is_truncated = len(html) > _MAX_HTML_CHARS
    if is_truncated:
        html = html[: html.rfind("<", 0, _MAX_HTML_CHARS) + 1 or _MAX_HTML_CHARS].removesuffix("<")
    soup = BeautifulSoup(f"<div>{html}</div>", "html.parser")
    for row in reversed(soup.find_all("tr")):
        cells = row.find_all(("td", "th"), recursive=False)
        row.string = " | ".join(" ".join(cell.get_text(" ").split()) for cell in cells)
    for element in soup.find_all(_BLOCK_TAGS):
        element.append("\n")
    lines = [line.rstrip() for line in soup.get_text().split("\n") if line.strip()]
    return "\n".join([*lines, "[… the rest is left out …]"] if is_truncated else lines)
