"""One small note for each rule, with the verdicts of its steps by their initials."""

import pytest
from sympy import IndexedBase, Symbol
from sympy.core.cache import clear_cache

from derive.notes import check
from derive.notes.meaning.leaves import free_indices, index_symbol

LINE = r"In the regression $y_i = \beta_0 + \beta_1 x_i + \varepsilon_i$, "
MATRIX = r"In the regression $y = X\beta + \varepsilon$, "
NORMAL = MATRIX + r"with $\varepsilon \mid X \sim N(0, \sigma^2 I)$, "
DESIGN = r"Let $X \in \mathbb{R}^{n \times p}$, $\beta \in \mathbb{R}^p$ and $y \in \mathbb{R}^n$. "
SVD = r"""Let $X \in \mathbb{R}^{n \times p}$, $U \in \mathbb{R}^{p \times p}$,
$D \in \mathbb{R}^{n \times p}$, $V \in \mathbb{R}^{n \times n}$ and $X = U D V^T$."""

NOTES = {
    "a slip that one reading would hide by making both sides zero": (
        r"With $x_i$ and $y_i$, $$\frac{Cov(x, y)}{Var(x)} = \frac{3 Cov(x, y)}{s_x s_x}$$",
        "r",
    ),
    "centred rows": (
        r"The data are centred, and $y_i = \mathbf{x}_i^T \mathbf{a}$."
        r"$$\sum_i (y_i - \bar y)^2 = \sum_i y_i^2$$",
        "u",
    ),
    "the sample's, of formulas": (
        r"$$\mathrm{sCov}(y, \hat a + \hat b x) = \hat b \, \mathrm{sCov}(x, y)"
        r" = 3 \hat b \, \mathrm{sCov}(y, x)$$",
        "pr",
    ),
    "H as a transpose": (r"$$(U S V^H)^H = V S^H U^H$$", "p"),
    "a lone equation": ("$$(a + b)^2 = a^2 + b^2$$", "u"),
    "one for all values": ("For all values, $$(a + b)^2 = a^2 + b^2$$", "r"),
    "a coefficient's formula": (LINE + r"$$\hat\beta_0 = \bar y - \hat\beta_1 \bar x$$", "p"),
    "its wrong sign": (LINE + r"$$\hat\beta_0 = \bar y + \hat\beta_1 \bar x$$", "r"),
    "another estimator": (MATRIX + r"$$\hat\beta = (X^T X + \lambda I)^{-1} X^T y$$", ""),
    "a lost inverse": (MATRIX + r"$$\hat\beta = (X^T X) X^T y$$", "r"),
    "the usual errors": (MATRIX + r"$$\mathrm{Var}(\hat\beta) = \sigma^2 (X^T X)^{-1}$$", "p"),
    "unequal errors": (
        MATRIX + r"which is heteroskedastic, $$V(\hat\beta) = \sigma^2 (X^T X)^{-1}$$",
        "u",
    ),
    "an assumption is not derived": (MATRIX + r"we have $E[\varepsilon] = 0$.", ""),
    "a normal estimate": (NORMAL + r"$$\hat\beta \sim N(\beta, \sigma^2 (X^T X)^{-1})$$", "p"),
    "its wrong variance": (NORMAL + r"$$\hat\beta \sim N(\beta, 2 \sigma^2 (X^T X)^{-1})$$", "r"),
    "errors that may not be normal": (
        MATRIX + r"$$\hat\beta \sim N(\beta, \sigma^2 (X^T X)^{-1})$$",
        "",
    ),
    "one family": (r"$$z \sim N(a - a, 2 b) \sim N(0, b + b) \sim N(0, b - b)$$", "pr"),
    "moments under another law": (
        r"Let $z \sim N(m, 1)$. $$-E_{m_0}[z - m_0] (m_0 - m) - \frac12 (m - m_0)^2 + c"
        r" = -\frac12 (m - m_0)^2 + c$$",
        "p",
    ),
    "the sample's covariance": (
        r"$$\frac{\sum_i (x_i - \bar x)(y_i - \bar y)}{\sum_i (x_i - \bar x)^2}"
        r" = \frac{Cov(x, y)}{Var(x)}$$",
        "p",
    ),
    "a Jacobian": (
        r"$$\frac{\partial}{\partial w^T} (X^T X w - X^T y) + A = X^T X + A = A - X^T X$$",
        "pr",
    ),
    "an unknown gradient": (
        r"$$\nabla f(\mathbf{x})^T (\mathbf{a} + \mathbf{b})"
        r" = \mathbf{a}^T \nabla f(\mathbf{x}) + \nabla f(\mathbf{x})^T \mathbf{b}$$",
        "p",
    ),
    "a star as a transpose": (r"Take $Q^* Q$. $$(A B)^* C = B^* A^* C$$", "p"),
    "a prime as a label": (r"With $P^T$ and $P^2 = P$, $$P (P \vec v) = P \vec v'$$", "u"),
    "declared shapes": (DESIGN + r"$$\|y - X\beta\|^2 = \|y - X^T\beta\|^2$$", "r"),
    "shapes that a definition belies": (
        SVD + r"$$X^T X = V D^T U^T U D V^T = V D^T D V^T$$",
        "rup",
    ),
    "a typo in a definition's chain": (
        r"$$S = \sum_i (x_i - c)^2 = \sum_i x_i^2 + 2 c \sum_i x_i + n c^2$$"
        r"$$\frac{dS}{dc} = 2 n c - 2 \sum_i x_i$$",
        "rp",
    ),
    "a divisor that did not matter": (
        r"$$\frac{s_{xy}}{s_x^2} = \frac{\sum_i (x_i - \bar x) y_i}{\sum_i (x_i - \bar x)^2}$$"
        r"$$n s_x^2 + c = \sum_i (x_i - \bar x)^2 + c$$",
        "pu",
    ),
    "a factor on a term that may vanish": (
        r"The data may be centred. $$\sum_i (x_i + c) = 3 \sum_i x_i + n c$$",
        "r",
    ),
    "terms that were shown to vanish": (
        r"$$\bar q_j = \sum_k q_{ij} = 0$$ $$r \bar q_0 + \sum_k r_k \bar q_k = r \bar q_0$$",
        "p",
    ),
    "two shapes in a list": (
        r"$U$ and $V$ are $n \times p$ and $p \times p$, and $D$ is $p \times p$."
        r"$$(U D V^T)^T U = V D^T U^T U$$",
        "p",
    ),
    "another section's moments": (
        "Let $s \\sim N(0, c)$.\n\n# Next\n\n"
        r"$$E[s_n^2] + a = c + c - 2 c + a + c/n - 2 c/n + c$$",
        "u",
    ),
    "a function beside its vector": (
        r"Let $g = S f$. $$E[(f(x_0) - \hat f(x_0))^2]"
        r" = f(x_0)^2 - 2 f(x_0) E[\hat f(x_0)] + E[\hat f(x_0)^2]$$",
        "p",
    ),
    "one minimiser": (
        r"$$\arg\min_b \sum_i (y_i - b)^2 = \arg\min_b \sum_i (b - y_i)^2"
        r" = \arg\min_b 2 \sum_i (b - y_i)^2 = \arg\min_b 2 \sum_i (b + y_i)^2$$",
        "ppr",
    ),
    "a polynomial with dots": (
        r"$$c_1 x + \dots + c_d x^d = \sum_{j=1}^d c_j x^j = c_d x^d + \dots + c_1 x$$",
        "pp",
    ),
    "upright letters": (r"$\mathrm{A}$, $\mathrm{x}$: $$(\mathrm{Ax})^T = \mathrm{x^T A^T}$$", "p"),
    "the usual error": (
        MATRIX[:18] + r"$$(X^T X)^{-1} X^T y = \beta + (X^T X)^{-1} X^T \epsilon$$",
        "p",
    ),
    "a remark in another language": (r"$$a + a = 2 a \quad \text{e} \quad b + b = 2 b$$", "pp"),
    "a range that an older one includes": (r"Assume $k > 0$. The moments need $-1 < k < a$.", ""),
    "a label that looks like a power": (r"It is subject to $0 < p_0^M \leq 1$.", ""),
    "restrictions": (r"We set $\beta_1 = \beta_2$, $\beta_0 = \beta_1$, $\beta_0 = \beta_2$.", ""),
    "an event": (r"We observe $X_n = x_n$.", ""),
    "three variants of a recurrence": (
        r"$l_t = a y_t + l_{t-1}$ or $l_t = a (y_t - s_t) + l_{t-1}$ or "
        r"$l_t = a (y_t + s_t) + l_{t-1}$",
        "",
    ),
    "a chain that opens with a defined constant": (r"$$0 \equiv t_0 + a \leq t_1 + a$$", "uu"),
    "a star between matrices": (
        r"Let $A \in \mathbb{R}^{n \times p}$ and $B \in \mathbb{R}^{n \times p}$."
        r"$$A^T * B^T + A^T = B^T * A^T + A^T$$",
        "u",
    ),
    "a vector's square": (
        r"$$(\mathbf{y} - \mathbf{X b})^2"
        r" = (\mathbf{y} - \mathbf{X b})^T (\mathbf{y} - \mathbf{X b})$$",
        "p",
    ),
    "any fit with an intercept": (
        r"In least squares, $$\sum_i (y_i - \bar y)^2"
        r" = \sum_i (y_i - \hat y_i)^2 + \sum_i (\hat y_i - \bar y)^2$$",
        "p",
    ),
    "a fit through the origin": (
        r"In least squares through the origin, $$\sum_i (y_i - \bar y)^2"
        r" = \sum_i (y_i - \hat y_i)^2 + \sum_i (\hat y_i - \bar y)^2$$",
        "u",
    ),
    "singular vectors": (
        r"Take the SVD $X = U D V^T$. $$X^T X = V D^T U^T U D V^T = V D^T D V^T$$",
        "pp",
    ),
    "a projection": (MATRIX + r"$$M_Z Z + Z = P_Z Z$$", "p"),
    "a minimiser's formula": (
        DESIGN + r"$$\arg\min_\beta \|y - X\beta\|^2 = (X^T X)^{-1} X^T y$$",
        "p",
    ),
    "a wrong minimiser": (
        DESIGN + r"$$\arg\min_\beta \|y - X\beta\|^2 = 2 (X^T X)^{-1} X^T y$$",
        "u",
    ),
    "a maximum that is a minimum": (
        DESIGN + r"$$\arg\max_\beta \|y - X\beta\|^2 = (X^T X)^{-1} X^T y$$",
        "u",
    ),
    "names under braces": (
        r"$$(a + b)^2 = \underbrace{a^2 + b^2}_{Q} + 2 a b = Q + 2 a b$$",
        "pp",
    ),
    "differences": (
        r"With $F = a x^2$, $$\delta F = 2 a x \, \delta x = 2 \, \delta x \, a x$$",
        "up",
    ),
    "the logistic function": (r"$$\frac{1}{1 + e^{-z}} = \frac{e^z}{e^z + 1}$$", "p"),
    "a primed index that skips one": (
        r"$$z_i + \sum_{i'=1, i' \neq i}^K z_{i'} = \sum_{j=1}^K z_j$$",
        "p",
    ),
    "a lost square": (
        r"$$(\mathbf{u} - \mathbf{v})^T (\mathbf{u} - \mathbf{v})"
        r" = \|\mathbf{u}\|^2 - 2 \mathbf{u}^T \mathbf{v} + \|\mathbf{v}\|$$",
        "r",
    ),
    "a zero that is a matrix": (DESIGN + r"$$X^T y - X^T y = 0 \cdot y = 0$$", "pp"),
    "a power that may be of each entry": (DESIGN + r"$$X^T y + X^T y = 2 X^T X^2 \beta$$", "u"),
    "a dot that may be another product": (DESIGN + r"$$X + X = 2 X \cdot X$$", "u"),
    "a product with one meaning": (DESIGN + r"$$X + X = 2 X X$$", "r"),
    "a slip that the solution would hide": (
        r"The answer is $w = (X^T X)^{-1} X^T y$."
        r"$$g = X^T X w + X^T X w - 2 X^T y = X^T X w - X^T y$$",
        "u",
    ),
    "a derivative's layout": (r"$$\frac{\partial}{\partial A} A B = B^T = 2 B^T - B^T$$", "up"),
    "a slip under the usual moments": (
        MATRIX
        + r"$$E[\hat\beta] + c = \beta + (X^T X)^{-1} X^T E[\varepsilon] + c = 3 \beta + c$$",
        "pr",
    ),
    "a declared shape that nothing fits": (
        r"Let $c \in \mathbb{R}^r$, $R \in \mathbb{R}^{r \times r}$"
        r" and $S \in \mathbb{R}^{k \times r}$."
        r"$$A B = \begin{bmatrix} R & S \end{bmatrix}$$ $$R y + c = 2 c - S z$$",
        "uu",
    ),
    "a transpose for an inverse": (
        MATRIX + r"$$\hat\beta = (X^T X)^T X^T y$$ $$X \hat\beta + y = X (X^T X)^{-1} X^T y + y$$",
        "rp",
    ),
    "a typo in a usual formula": (
        MATRIX + r"we assume $\hat\beta = (X^T X)^T X^T y$."
        r"$$c + \hat\beta = c + (X^T X)^{-1} X^T y = (X^T X)^{-1} X^T y + c$$",
        "up",
    ),
    "a transposed name is no number": (
        r"$$z^T (X^T X + c I) z = z^T X^T X z + c z I z$$",
        "u",
    ),
    "a function called R": (
        r"In least squares, $$R(a) + b = b + R(a) \leq b + R(a + c^2)$$",
        "pu",
    ),
    "moments of an earlier y": (
        r"Take $y \sim N(0, 1)$. Now $y = b x + \varepsilon$. Let $$q = E[y^2]$$"
        r"$$t = q + c = 1 + c$$",
        "u",
    ),
    "a word that may be a product": (
        r"$$c + 2 S^T f - f^T SS^T f = c + 2 S^T f - f^T SS^T SS^T (SS^T)^{-1} f$$",
        "u",
    ),
    "a macro that tests its argument": (
        r"\newcommand{\by}[2][]{#2\ifx\\#1\\\else + #1\fi} $$\by[a]{a} = \by{2a} + 0$$",
        "p",
    ),
}


@pytest.mark.parametrize("name", NOTES)
def test_verdicts(name):
    text, initials = NOTES[name]
    assert "".join(step.status[0] for step in check(text).steps) == initials


def test_an_index_is_known_after_sympy_has_forgotten_it():
    index = index_symbol("j")
    clear_cache()
    assert free_indices(IndexedBase("q")[index] > 0) == [index]
    assert free_indices(IndexedBase("r")[Symbol("j", integer=True)] > 0) == [index]
