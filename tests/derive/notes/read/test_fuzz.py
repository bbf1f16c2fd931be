"""No text makes a reader raise, or puts a token outside the math that it came from."""

import os
import random

import pytest

from derive.errors import DeriveError
from derive.notes.read import formulas, packages, spellings
from tests.derive.notes.read.helpers import passages

ROUNDS = 40_000 if os.environ.get("HYPOTHESIS_PROFILE") == "deep" else 600
TEX = r"""{ { { } } } [ ] ( ) ^ _ & = = : * , x y 1 \\ \a \b \a \b #1 #2 ##1 # \ % ² ᵢ x̄ ½ √ 𝐱 Σ â
    \def \gdef \edef \let \global \newcommand \providecommand \newenvironment \DeclareMathOperator
    \DeclarePairedDelimiter \NewDocumentCommand {m} {O} \IfValueTF \begin{a} \end{a} \begin{array}
    \end{array} \begin{Vmatrix} \end{Vmatrix} \begin{equation} \end{equation} \begingroup \endgroup
    \{ \} \over \frac \times \sim \sum \min \else \fi \begin \end `r ` {}""".split()  # noqa: SIM905
MARKUP = [
    *r"""$ $ $$ $$ \[ \] \( \) \\[ \\] ``` ```` ~~~ ::: {math} {note} {r} {include} {toctree} math
    {eval-rst} ` <!-- --> <script> </script> <pre> # > - 1. --- === !!! : [^1]: .. math:: :math:
    :: include:: toctree:: \section \input \usepackage \verb| \iffalse \begin{document} {{< >}}
    include macros: header-includes: " ' &a *a provenfit: skip assume""".split(),  # noqa: SIM905
    *["\n", "\n", "\n\n", "\n    ", "\t", "\r", "\f", "\0", "\x85", "\u2028", "\udcff"],
]
COMMANDS = sorted({*formulas._RULES, *packages.commands(), *spellings.ARITY})


def soup(rng, pieces, length):
    choices = (rng.choice(rng.choice(pieces)) for _ in range(rng.randrange(length)))
    return "".join(choice + rng.choice(["", "", " "]) for choice in choices)


def nested(tokens):
    for token in tokens:
        yield token
        for arg in token.args:
            yield from nested(arg)


@pytest.mark.parametrize("name", ["a.md", "a.Rmd", "a.tex", "a.rst"])
def test_soup(name, write):
    rng, count = random.Random(name), 0
    for _ in range(ROUNDS):
        math = soup(rng, [TEX, TEX, COMMANDS], 8)
        text = rf"{soup(rng, [MARKUP, MARKUP, TEX], 16)}\[{math}\]{soup(rng, [MARKUP], 8)}"
        try:
            found = passages(text, name)
        except DeriveError:  # The one kind of bad input.
            assert "provenfit:" in text
            continue
        for passage in found:
            assert 0 <= passage.start <= passage.end <= len(passage.source.text), text
            for token in nested(passage.tokens):
                assert passage.start <= token.start <= token.end <= passage.end, text
                count += 1
    assert count > ROUNDS / 2  # Enough of the soup is math.
