"""A command's result, in the three forms that the executable wrote it."""

from __future__ import annotations

import html
from collections.abc import Mapping
from typing import Any

# A frame keeps the page's style from the notebook, and the notebook's from the page. No script runs inside
# it. It grows to fit where the notebook allows a handler, and can be dragged where it does not.
_FRAME = (
    '<iframe title="gpurepro report" sandbox="allow-same-origin allow-popups" srcdoc="{page}"'
    ' style="width: 100%; height: 32em; border: 0; resize: vertical"'
    ' onload="const page = this.contentDocument.documentElement;'
    " new ResizeObserver(() => this.style.height = page.offsetHeight + 1 + 'px').observe(page)\"></iframe>"
)


class Result(dict[str, Any]):
    """Has the keys of the command's JSON, prints as its text, and shows as its page in a notebook.

    `exit_code` is the command's: 0 if all is well, 1 for a fault, 3 if it could not test. A triage's is 0.
    """

    def __init__(self, document: Mapping[str, Any], text: str, page: str, exit_code: int) -> None:
        super().__init__(document)
        self.text = text
        self.html = page
        self.exit_code = exit_code

    def __repr__(self) -> str:
        return self.text.rstrip("\n")

    def _repr_html_(self) -> str:
        return _FRAME.format(page=html.escape(self.html))
