"""The `{= ... =}` includes, by which pages show formulas and results that nobody typed."""

import json
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

import derive
import numeric
from derive import display
from derive.kernel.terms import Term
from sitegen import (
    accuracy,
    calls,
    downloads,
    exercises,
    femur,
    figures,
    lean,
    library,
    listings,
    rivals,
    typeset,
)
from sitegen.checker import bundle

SHORT_BRACKET = re.compile(r"(?<!\\left)\([^()]{,40}\)")
MACROS = "claim, define, equations, exercise, proof, slip, statement, steps, system, theorem_link"


def math(formula: Term, large: bool = False, native: bool = False) -> Markup:
    """Inline math, which can break across the lines of a narrow screen."""
    tex = formula if isinstance(formula, str) else display.latex(formula)
    tex = SHORT_BRACKET.sub(r"{\g<0>}", tex)  # A group is never broken.
    style = r"\displaystyle " if large else ""
    mark = f" {typeset.NATIVE}" if native else ""
    return Markup(r'<span class="arithmatex"{}>\({}\)</span>').format(mark, style + tex)


def prose(text: str) -> Markup:
    """A theorem's words, with σ_X as a subscript."""
    return Markup(re.sub(r"_([A-Z]+)", r"<sub>\1</sub>", str(escape(text))))


def verbatim(text: str) -> Markup:
    """Text for an attribute or a box, in which nothing passes for markup or for math."""
    return Markup(re.sub(r"[^\w ]", lambda match: f"&#{ord(match[0])};", text))


def theorem_page(entry: library.Entry) -> str:
    tags = json.dumps(entry.textbook_names, ensure_ascii=False)
    return f'---\nhide: [toc]\ntags: {tags}\n---\n{{=% include "theorem.md" %=}}'


@cache
def crosscheck() -> object:
    """The report of the cross-check. The site is not built if it fails."""
    from derive.crosschecking import compare_solvers

    report = compare_solvers()
    if not report.passed:
        raise PluginError(f"the cross-check fails:\n{report}")
    return report


# TeX and the pages' own examples are full of Jinja's usual brackets.
JINJA = Environment(
    *("{=%", "%=}", "{= ", " =}", "{=#", "#=}"),
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
JINJA.filters |= {
    "math": math,
    "prose": prose,
    "n": lambda value, digits=4: femur.number(value, digits).replace("-", "−"),
    "verbatim": verbatim,
    "percent": "{:.0%}".format,
}
JINJA.globals |= {
    "accuracy": accuracy,
    "bundle": bundle,
    "calls": calls,
    "chapters": library.chapters,
    "crosscheck": crosscheck,
    "derive": derive,
    "exercises": exercises,
    "femur": femur,
    "latex": display.latex,
    "lean_file": lean.lean_file,
    "listings": listings,
    "numeric": numeric,
    "public": lambda package: sorted(package.__all__, key=lambda name: name.swapcase()),
    "rivals": rivals,
    "theorems": library.entries(),
    "wheel": downloads.wheel(),
    "zip": zip,
}


def expand(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    def url(path: str) -> str:
        target = File(path, None, config.site_dir, config.use_directory_urls)
        return target.url_relative_to(page.file)

    def figure(name: str, caption: str = "") -> Markup:
        (svg, alt), path = figures.render(name), f"assets/figures/{name}.svg"
        if files.get_file_from_path(path) is None:
            files.append(File.generated(config, path, content=svg))
        html = '<figure><img class="plot" src="{}" alt="{}"><figcaption>{}</figcaption></figure>'
        return Markup(html).format(url(path), alt, caption)

    def lesson_title(path: str) -> str:
        return next(f"Chapter {f.page.title}" for f in files if f.page and f.src_uri == path)

    if "{=" not in markdown:
        return markdown
    header = f'{{=% from "macros.html" import {MACROS} with context %=}}\n'
    return JINJA.from_string(header + markdown).render(
        page=page,
        url=url,
        figure=figure,
        lesson_title=lesson_title,
        address=config.site_url or downloads.UNKNOWN_ADDRESS,
        repository=config.extra["repository"],
    )
