"""Each spelling gives the tokens of the plainest one."""

import pytest

from derive.notes.causes import Cause
from derive.notes.read.formulas import read_formula
from derive.notes.read.spellings import is_standard
from derive.notes.read.tokens import Unreadable
from tests.derive.notes.read.helpers import shape


def read(tex):
    return shape(read_formula(tex).tokens)


SAME = r"""
\dfrac12 ~ {1 \over 2} ~ \frac{1}{2} ~ \tfrac 1 2 ~ ½ ~ \frac{\ \ \ 1\quad}{2}
\binom{n}{2} ~ {n \choose 2} ~ \dbinom n2
\mathbf{x} ~ {\bf x} ~ \bm x ~ \textbf{x} ~ \mbox{\boldmath $x$} ~ 𝐱 ~ \vb*{x} ~ \underset{\sim}{x}
\mathbf{x} ~ \boldsymbol{\mathbf{x}} ~ \vec x ~ x⃗ ~ \mathrm{\mathbf x}
\mathcal{L} ~ {\cal L} ~ \mathscr L ~ ℒ
\mathbb{R} ~ ℝ ~ \R ~ \Bbb R
\hat\beta ~ \widehat{β} ~ β̂ ~ \overset{\wedge}{\beta} ~ \hat\upbeta ~ \hat 𝛽
\bar x ~ \overline{x} ~ x̄ ~ x̅ ~ \overset{-}{x} ~ \mkern1.5mu\overline{\mkern-1.5mu x}
X^{-1} ~ X⁻¹ ~ X^{−1} ~ X^{\!-1}
x_{ij}^{12} ~ xᵢⱼ¹²
X^T ~ Xᵀ
\sum_{i=1}^n x ~ \sum\limits_{i=1}^{n} x ~ \Sigma_{i=1}^n x ~ \overset{n}{\underset{i=1}{\sum}} x
\sum_{i,j} ~ \sum_{\substack{i\\j}} ~ \sum_{\begin{subarray}{l}i\\j\end{subarray}}
\prod_{i=1}^n ~ \Pi_{i=1}^n
\mathrm{argmin}_w ~ \underset{w}{\operatorname*{arg\,min}} ~ \argmin_w ~ \mathop{\rm argmin}_w
\mathrm{Var} ~ \operatorname{Var} ~ {\rm Var} ~ \Var
\|x\| ~ \norm{x} ~ \norm*{x} ~ \left\lVert x \right\rVert ~ \norm[\big]{x}
a \ne b ~ a \not= b ~ a ≠ b
a := b ~ a \coloneqq b ~ a \overset{\text{def}}{=} b ~ a \mathrel{\mathop:}= b
a = b ~ a \overset{\eqref{eq:def}}{=} b ~ a \stackrel{(3)}{=} b ~ a ＝ b ~ a \xlongequal{} b
a = b ~ a = b \tag*{1} ~ a = b \eqno(1) ~ a = b (\#eq:one) ~ a = \begingroup b \endgroup
a = b ~ \boxed{a = \color[rgb]{1,0,0} b} ~ a \space = \textcolor{red}{b} % c
a \overset{?}{=} b ~ a \overset{H_0}{=} b ~ a \stackrel{\text{set}}{=} b
a \sim b ~ a \overset{d}{=} b ~ a \stackrel{iid}{\sim} b
a \to b ~ a \xrightarrow{p} b ~ a \overset{p}{\longrightarrow} b
a \\ b ~ a \\[2pt] b ~ a \\[-.5\baselineskip] b ~ a \cr b ~ \begin{aligned}[t] a \\ b \end{aligned}
\sqrt{x+1} ~ √(x+1) ~ \sqrt[2]{x+1}
a \quad b ~ a \hskip 1cm b ~ a \ \ \ b ~ a\;\;\;\;b ~ a~~~b ~ a \hspace{2em} b ~ a \hfill b
ab ~ a \hspace{1pt} b ~ a\;\;b ~ a \hspace*{-1cm} b ~ a\!\!\!\!\!\!b ~ a \uncover<2->{b}
\langle a \rangle ~ \left< a \right>
a \dots b ~ a ... b ~ a . . . b ~ a \cdot\cdot\cdot b
a \implies b ~ a => b
\mathbf{y} = \mathbf{Xb} ~ \mathbf{y = Xb} ~ {\bf y = Xb}
a = b \\ c = d ~ \begin{array}\ a = b \\ c = d \end{array}
1,000 ~ 1{,}000
\frac{\partial f}{\partial x} ~ \pdv{f}{x} ~ \pdv*{f}{x}
\frac{\partial^2 f}{\partial x^2} ~ \pdv[2]{f}{x}
\frac{\partial^2 f}{\partial x \partial y} ~ \pdv{f}{x}{y}
\frac{d}{dx} (f) ~ \dv{x} (f) ~ \dv{x} \qty(f) ~ \dv{x} \pqty{f}
\begin{matrix}a&b\end{matrix} ~ \begin{array}{c|c}a&b\end{array} ~ \mqty[a&b] ~ \pmatrix{a&b}
\begin{matrix}\sum_{i=1}\end{matrix} ~ \begin{array}{c}\sum_{i=1}\end{array}
\begin{cases}a\\b\end{cases} ~ \left\{\begin{array}{l}a\\b\end{array}\right.
\text{for all} ~ \textit{for all} ~ \mbox{for\,all} ~ \textbf{for all} ~ \text{\emph{for} all}
"""


@pytest.mark.parametrize("line", SAME.strip().splitlines())
def test_spellings_of_one_thing_give_the_same_tokens(line):
    plainest, *others = line.split(" ~ ")
    assert {other: read(other) for other in others} == dict.fromkeys(others, read(plainest))


@pytest.mark.parametrize(
    ("tex", "tokens"),
    [
        (r"\hat\beta_1^2", r"\hat{β} _{1} ^{2}"),
        (r"\sqrt[3]{x}", r"\root{x}{3}"),
        (r"\Sigma_{xy}^2", "Σ _{x y} ^{2}"),
        (r"a \\ [b]", r"a \\ [ b ]"),
        (r"\text{if $a$ is}", r"\text{i f  } a \text{  i s}"),
        (r"\overset{k}{x}", r"x \overset{k}"),
        ("`r f(x)`", r"\code{f ( x )}"),
        ("`r round(a + 4*b, 2)`", r"( \code{a} + 4 * \code{b} )"),
        ("a âˆ’ b", "a âˆ’ b"),
    ],
)
def test_tokens(tex, tokens):
    assert read(tex) == tokens


def test_a_label_of_a_brace_is_a_claim():
    formula = read_formula(r"\underbrace{a + b}_{=0} \underbrace{X}_{n \times p} \cancelto{1}{c}")
    assert shape(formula.tokens) == "a + b X c"
    claims = ["a + b = 0", r"X ∈ \mathbb{R} ^{n × p}", "c = 1"]
    assert [*map(shape, formula.braced)] == claims


def test_each_token_keeps_its_place():
    tex = r"\frac{a}{b} = \norm{x} \le y"
    places = [tex[t.start - 7 : t.end - 7] for t in read_formula(tex, 7).tokens]
    assert places == [r"\frac{a}{b}", "=", r"\norm{x}", "x", r"\norm{x}", r"\le", "y"]


@pytest.mark.parametrize(
    ("tex", "cause"),
    [
        ("{a", Cause.NOTATION),
        (r"\frac{a}", Cause.NOTATION),
        (r"\begin{matrix} a }", Cause.NOTATION),
        (r"\hat" * 5000 + " a", Cause.LIMIT),
        (r"\frac{" * 5000 + "a" + "}{b}" * 5000, Cause.LIMIT),
        (r"\def\x{\x} \x", Cause.LIMIT),
        (r"\def\x#1{#1#1} " + r"\x{" * 30 + "a" + "}" * 30, Cause.LIMIT),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_says_why(tex, cause):
    with pytest.raises(Unreadable) as refusal:
        read_formula(tex)
    assert refusal.value.cause is cause


def test_standard_commands_are_told_from_macros():
    assert all(map(is_standard, [r"\int", r"\otimes", r"\lfloor", r"\log", r"\%", r"\varrho"]))
    assert not any(map(is_standard, [r"\bx", r"\hb", r"\SSR"]))
