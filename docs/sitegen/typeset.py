"""Typeset all the math with one run of KaTeX, so that pages need no script for it."""

import json
import re
import subprocess
from collections.abc import Mapping
from html import unescape
from pathlib import Path

from mkdocs.exceptions import PluginError

KATEX = Path(__file__).parents[2] / "node_modules" / "katex" / "dist"
MARK = 'class="arithmatex"'
# Punctuation after a formula is kept on its line.
MATH = re.compile(rf"(<(span|div) {MARK}[^>]*>)\s*\\[(\[](.*?)\\[)\]]\s*</\2>([.,;:?]?)", re.S)
NATIVE = "data-mathml"  # On a formula that the browser is to lay out, in a tenth of the bytes.

_typeset: dict[tuple[str, bool, bool], str] = {}


def assets() -> dict[str, Path]:
    """KaTeX's style sheet, fonts and script (for the checker), by their place in the site."""
    if not KATEX.is_dir():
        raise PluginError("KaTeX is not installed: run `npm ci`, or build with `make site`")
    paths = [KATEX / "katex.min.css", KATEX / "katex.mjs", *KATEX.glob("fonts/*.woff2")]
    return {f"assets/katex/{path.relative_to(KATEX).as_posix()}": path for path in paths}


def _formula(match: re.Match[str]) -> tuple[str, bool, bool]:
    tex = unescape(match[3]) + (match[4] and rf"\text{{{match[4]}}}")
    return tex, match[2] == "div", NATIVE in match[1]


def prepare(pages: Mapping[str, str]) -> None:
    """Typeset the formulas of these pages, and refuse one that KaTeX cannot read."""
    homes = {_formula(match): name for name, html in pages.items() for match in MATH.finditer(html)}
    script = Path(__file__).with_name("katex.cjs")
    output = subprocess.check_output(["node", script], input=json.dumps([*homes]).encode())
    for (formula, name), result in zip(homes.items(), json.loads(output), strict=True):
        if "error" in result:
            raise PluginError(f"{name}: {result['error']}")
        _typeset[formula] = result["html"]


def apply(html: str) -> str:
    return MATH.sub(lambda match: f"{match[1]}{_typeset[_formula(match)]}</{match[2]}>", html)
