"""Blocks of code: Copy gives only what runs, and a link gives each file that it needs."""

import doctest
import re
from collections.abc import Callable
from html import escape, unescape

from sitegen.downloads import EXAMPLES

BLOCK = re.compile(r'<div class="([^"]*\bhighlight\b[^"]*)">(.*?</pre>)</div>', re.S)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.M)


def _statements(session: str) -> str:
    statements = []
    for example in doctest.DocTestParser().get_examples(session):
        source = example.source
        if example.exc_msg:  # It would stop a script.
            source = re.sub(r"(?m)^(?=.)", "# ", f"This raises an error:\n{source}")
        elif source.count("\n") > 1:
            source += "\n"  # Which ends a block at the prompt.
        statements.append(source)
    return "".join(statements)


def _runnable(classes: list[str], text: str) -> str | None:
    """What was typed in a session, without its prompts and its output."""
    if "language-pycon" in classes:
        return _statements(text)
    if "language-console" in classes:
        return "".join(f"{command}\n" for command in COMMAND.findall(text))
    return None


def prepare(html: str, url: Callable[[str], str]) -> str:
    unlinked = [path.name for path in EXAMPLES]

    def block(match: re.Match[str]) -> str:
        classes, body = match[1].split(), match[2]
        text = unescape(re.sub("<[^>]*>", "", body[body.index("<pre") :]))
        if "doc-signature" in classes:
            classes.append("no-copy")
        start = f'<div class="{" ".join(classes)}"'
        if (typed := _runnable(classes, text)) is None:
            return f"{start}>{body}</div>"
        links = []
        for name in [name for name in unlinked if name in typed]:
            unlinked.remove(name)
            links.append(f'<a href="{url(f"downloads/{name}")}" download>{name}</a>')
        needs = f'<p class="needs" data-search-exclude>To run this, save {" and ".join(links)}.</p>'
        return f'{start} data-copy="{escape(typed)}">{body}</div>{needs if links else ""}'

    return BLOCK.sub(block, html)
