"""Notation with a reading of its own: for each, a true step, and a false one that is not proved."""

import pytest

from derive.notes import check, check_files
from tests.derive.notes.judge.test_paraphrases import MATRIX as FIT
from tests.derive.notes.judge.test_verdicts import LINE, MATRIX

SQUARES = r"\sum_{i=1}^n (y_i - w x_i)^2"
DENSITY = r"\frac{1}{\sqrt{2 \pi \sigma^2}} e^{-\frac{(y_i - w x_i)^2}{2 \sigma^2}}"
NORM = r"\|y - X w\|"
GRAM = r"(X^T X)"


def argmins(*objectives):
    return "$$" + " = ".join(rf"\arg\min_w {objective}" for objective in objectives) + "$$"


def cases(side, first, condition, second, opposite):
    rows = rf"{first} & {condition} \\ {second} & {opposite}"
    return rf"$$t = {side} = \begin{{cases}} {rows} \end{{cases}}$$"


NOTES = {
    "a minimiser under a positive factor": (
        argmins(rf"\frac{{1}}{{2 \sigma^2}} {SQUARES} + n \log \sigma", SQUARES),
        "p",
    ),
    "under a factor of either sign": (argmins(f"c {SQUARES}", SQUARES), "u"),
    "under a negative factor": (argmins(f"-2 {SQUARES}", SQUARES), "r"),
    "a penalty that is scaled too": (
        argmins(rf"\frac12 {SQUARES} + \frac{{\lambda}}{{2}} w^2", rf"{SQUARES} + \lambda w^2"),
        "p",
    ),
    "a penalty that is not": (
        argmins(rf"\frac12 {SQUARES} + \lambda w^2", rf"{SQUARES} + \lambda w^2"),
        "u",
    ),
    "a name that may hide the variable": (argmins(r"\mathrm{RSS} + w^2", "w^2"), "u"),
    "a constant that is defined by it": ("Let $c = 2 w$. " + argmins("w^2 + c", "w^2"), "u"),
    "a square of a norm": (argmins(NORM, NORM + "^2"), "p"),
    "a likelihood": (rf"$$\arg\max_w \prod_{{i=1}}^n {DENSITY} = \arg\min_w {SQUARES}$$", "p"),
    "its wrong direction": (
        rf"$$\arg\min_w \prod_{{i=1}}^n {DENSITY} = \arg\min_w {SQUARES}$$",
        "u",
    ),
    "the least values differ": (rf"$$\min_w 2 {SQUARES} = \min_w {SQUARES}$$", "u"),
    "a proportion": (
        r"$$p(w | y) \propto p(y | w) p(w)$$ $$q(w) \propto \exp(-(y - w)^2) \propto"
        r" \exp(-w^2 + 2 y w) \propto \exp(-w^2)$$",
        "pupu",
    ),
    "Bayes' rule": (
        r"$$\frac{p(w, y)}{p(y)} = \frac{p(y | w) p(w)}{p(y)} = \frac{p(w | y) p(w)}{p(y)}$$",
        "pu",
    ),
    "plus a constant": (
        r"$$f(w) = (y - w)^2 = w^2 - 2 y w + \text{const} = w^2 + 2 y w + \text{const}"
        r" = w^2 + \text{const}$$",
        "pru",
    ),
    "an inverse of rows": (
        r"$$t = (\frac1n \sum_{i=1}^n x_i x_i^T)^{-1} \frac1n \sum_{i=1}^n x_i y_i"
        r" = (X^T X)^{-1} X^T y = 2 (\sum_{i=1}^n x_i x_i^T)^{-1} \sum_{i=1}^n x_i y_i$$",
        "pr",
    ),
    "normal equations from rows": (
        r"$$\sum_{i=1}^n x_i (y_i - x_i^T \beta) = 0 \Rightarrow X^T X \beta = X^T y$$",
        "p",
    ),
    "a slope by one entry": (
        r"$$\frac{\partial}{\partial \beta_j} (y - X\beta)^T (y - X\beta)"
        r" = -2 \sum_{i=1}^n x_{ij} (y_i - \sum_{k=1}^p x_{ik} \beta_k)$$",
        "p",
    ),
    "a symmetric matrix": (r"Let $W$ be symmetric. $$q = a^T W b = b^T W a$$", "p"),
    "another one": (r"Let $V$ be symmetric. $$q = a^T W b = b^T W a$$", "u"),
    "a skew one": (r"Let $W$ be skew-symmetric. $$q = a^T W b = b^T W a$$", "u"),
    "one that is supposed": (
        r"If $W$ is symmetric, $a^T W b = b^T W a$. In general, $$q = a^T W b = b^T W a$$",
        "pu",
    ),
    "one that is said not to be": (r"$W$ is not symmetric. $$q = a^T W b = b^T W a$$", "r"),
    "a projector": (r"Take a projector $P$. $$Q = (I - P)^2 = I - 2P + P^2 = I - P$$", "pp"),
    "a generalised inverse": (
        rf"$$t = a^T X {GRAM}^- X^T X b = a^T X b = a^T X {GRAM}^- {GRAM}^- X^T X b$$",
        "pu",
    ),
    "it is no inverse": (rf"$$t = {GRAM}^- X^T X b = b$$", "u"),
    "a root of a formula": (
        rf"$$T = X {GRAM}^{{-1}} X^T = X {GRAM}^{{-1/2}} {GRAM}^{{-1/2}} X^T$$",
        "p",
    ),
    "a positive part": (r"$$t = (a b)^+ = (a)^+ (b)^+$$", "u"),
    "a slope at a point": (
        rf"$$S(w) = {SQUARES}$$ $$\frac{{dS}}{{dw}} \Big|_{{w = \hat w}}"
        r" = -2 \sum_i x_i (y_i - \hat w x_i) = 2 \sum_i x_i (y_i - \hat w x_i)$$",
        "pr",
    ),
    "a value at a point": (r"$$t = (x^2 + a)|_{x = 2} = 4 + a = (x^2 + a)|_{x = 3}$$", "pr"),
    "a bar with two limits": (r"$$t = (x^2)|_{x = 1}^{3} = 1$$", "u"),
    "a sum of magnitudes": (r"$$t = \|w\|_1 = \sum_{j=1}^p |w_j|$$", "p"),
    "not of all entries": (r"$$t = \|w\|_1 = \sum_{j=2}^p |w_j|$$", "u"),
    "a cosine": (r"$$t = \|x\| \|y\| \cos(x, y) = x^T y$$", "p"),
    "blocks without a comma": (
        r"$$T = [X_1 \; X_2] \begin{bmatrix} X_1' \\ X_2' \end{bmatrix} = X_1 X_1' + X_2 X_2'$$",
        "p",
    ),
    "a trace in plain letters": (r"$$t = TrAB = Tr BA$$", "p"),
    "a bracket left open": (r"$$t = 2 a + 2 b = 2 (a + b)) = 2 (a - b$$", "pu"),
    "a wide space in a product": (r"$$t = a (b + c) = (c + b) \quad a$$", "p"),
    "a comment with a formula": (
        r"$$t &= 2 (a + b) & (a \text{ is a number}) \\ &= 2 a + b + b$$",
        "p",
    ),
    "an example that took the name": (
        LINE + r"we draw $y = 2 + 3 x$. Let $\beta_1 = \frac{\sum_i x_i y_i}{\sum_i x_i^2}$."
        "\n\n# Moments\n"
        r"$$\mathrm{Var}(\hat\beta_1) = \frac{\sigma^2}{\sum_i (x_i - \bar x)^2}$$",
        "p",
    ),
    "a penalised fit stays": (
        MATRIX + r"let $\hat\beta = (X^T X + k I)^{-1} X^T y$."
        "\n\n# Moments\n"
        r"$$E[\hat\beta] = \beta$$",
        "u",
    ),
    "a capital response": (
        r"In regression, $$t = (X^T X)^{-1} X^T E[Y] = (X^T X)^{-1} X^T X \beta$$",
        "p",
    ),
    "a line in b": (r"In regression, $$t = \sum_i \hat y_i = \sum_i (b_0 + b_1 x_i)$$", "p"),
    "a linear hypothesis": (r"In regression, $$t = h_\theta(x) - y = \theta^T x - y$$", "p"),
    "eigenvectors are no residuals": (
        r"In regression, let $\hat y = x (x y) / x^2$ and $e = y - \hat y$. $$e_i^T e_j = 0$$",
        "u",
    ),
    "residuals that are always zero": (
        r"In regression, let $\hat y = x (x y) / x^2$ and $e = y - \hat y$. $$c e = 0$$",
        "u",
    ),
    "a recurrence is no formula": (
        r"$$f(a_k) = f(a_{k-1}) + c$$ $$t = f(a_1) + c = f(a_2) + c$$",
        "u",
    ),
    "a bold expectation": (r"$$t = \mathbf{E}(y + u) = \mathbf{E}(y) + \mathbf{E}(u)$$", "p"),
    "a root past the range of floats": (
        r"$$t = a \sqrt{1000003^{60} + 2} = a \sqrt{1000003^{60} + 4} + b$$",
        "u",
    ),
    "another vector in a formula in entries": (
        r"$$f(x) = \sum_{j=1}^p w_j x_j$$ $$t = f(z) = \sum_{j=1}^p w_j z_j = 2 f(z) - f(z)$$",
        "pp",
    ),
    "a name at the end of a clause": (
        r"Take the $n \times p$ matrix $X$, and $$X = U D V^T$$ where $U$ is an $n \times p$ basis "
        r"for the span of $X$, $V$ is a $p \times p$ matrix, and $D$ is a $p \times p$ matrix.",
        "",
    ),
    "a result from elsewhere": (
        r"By the lemma, $$t = \sum_i (x_i + y_i)^2 = \sum_i x_i^2 + \sum_i y_i^2$$",
        "u",
    ),
    "a constant that is left out": (
        r"Dropping constants, $$t = \sum_i (y_i - w)^2 + n \log \pi = \sum_i (y_i - w)^2$$",
        "u",
    ),
    "a limit is no value": (
        r"Let $s = z^2$. $$t = \mathrm{Var}(s + 1) = 3 \mathrm{Var}(s) \to 0$$",
        "r",
    ),
    "a cross term that vanishes": (
        MATRIX + r"we have $$A X = 0$$ $$T = (A + (X^T X)^{-1} X^T) (A + (X^T X)^{-1} X^T)^T"
        r" = A A^T + (X^T X)^{-1} \succeq (X^T X)^{-1} \succeq 2 A A^T$$",
        "uppu",
    ),
    "restrictions": (
        r"Let $V = R (X^T X)^{-1} R^T$. $$t = R (X^T X)^{-1} R^T V^{-1} q = q$$",
        "p",
    ),
    "a matrix of second moments": (
        r"$$T = E[e e^T] = \begin{bmatrix} E[e_1^2] & \dots & E[e_1 e_n] \\ \vdots & & \vdots \\"
        r" E[e_n e_1] & \dots & E[e_n^2] \end{bmatrix}$$",
        "p",
    ),
    "one number on a diagonal": (
        r"$$T = \begin{bmatrix} c & \dots & 0 \\ \vdots & \ddots & \vdots \\ 0 & \dots & c"
        r" \end{bmatrix} = c I = 2 c I$$",
        "pr",
    ),
    "a diagonal of weights": (
        r"$$t = e^T \mathrm{diag}(w_1, \dots, w_n) e = \sum_{i=1}^n w_i e_i^2"
        r" = \sum_{i=1}^n \sum_{j=1}^n \delta_{ij} w_i e_i e_j$$",
        "pp",
    ),
    "a gradient of entries": (
        r"$$g = \frac{\partial}{\partial \mathbf{x}} (x_1^2 + \dots + x_n^2) = 2 \mathbf{x}$$",
        "p",
    ),
    "columns of the design": (MATRIX + r"$$T = X_1^T X (X^T X)^{-1} X^T y = X_1^T y$$", "p"),
    "ridge by the SVD": (
        MATRIX + r"$$t = X (X^T X + \lambda I)^{-1} X^T y"
        r" = U D V^T (V D U^T U D V^T + \lambda I)^{-1} V D U^T y$$",
        "p",
    ),
    "a labelled estimate": (MATRIX + r"$$t = X \hat\beta^{ls} = X (X^T X)^{-1} X^T y$$", "p"),
    "a fixed capital regressor": (
        r"In regression, $$t = E[\sum_i X_i Y_i] = \sum_i X_i E[Y_i]$$",
        "p",
    ),
    "a random one": (r"In regression, $$t = E[X_i Y_i] = E[X_i] E[Y_i]$$", "u"),
    "an empty script in a script": (r"$$t = S_{^{}x} + 0 = S_{^{}x}$$", "p"),
    "a bold V": (r"$$T = \mathbf{V}(A + B) = \mathbf{V} A + \mathbf{V} B$$", "p"),
    "a parameter is not its estimate": (
        r"Let $b = q / r$. The least value is taken only for $\beta = b$. "
        r"We ask about $$r \beta = q$$",
        "u",
    ),
    "leverages": (
        MATRIX + r"$$\sum_{i=1}^n h_{ii} = p$$ $$\mathrm{Var}(e_i) = \sigma^2 (1 - h_i)$$",
        "pp",
    ),
    "data are not their fit": (
        r"$$\hat y(t) = w t$$ $$J(w) = \sum_{t=1}^n (y(t) - w t)^2$$ $$c = J'(w) = 0 w$$",
        "u",
    ),
    "a projection is not cancelled": (r"Let $P^2 = P$, for a matrix $P$. So $P v = v$.", ""),
    "two estimates with one letter": (
        r"Let $\mathrm{Var}(\hat a_1) = s$. "
        r"$$t = \mathrm{Var}(\hat a_1 + \hat a_2) = \mathrm{Var}(\hat a_1)$$",
        "u",
    ),
    "a condition that is dropped": (
        MATRIX + r"$$t = E[\varepsilon | X] = E[\varepsilon]$$",
        "u",
    ),
    "a condition on one row": (
        MATRIX + r"$$t = E[\varepsilon_i | X] = E[\varepsilon_i | x_i]$$",
        "u",
    ),
    "endogenous regressors": (
        MATRIX + r"the regressors are endogenous. $$t = E[X^T \varepsilon + c] = c$$",
        "u",
    ),
    "an assumption": (r"We make the assumption $a b = c$. $$t = a b + d = c + d$$", "p"),
    "one that is withdrawn": (
        r"We drop the assumption that $a b = c$. $$t = a b + d = c + d$$",
        "u",
    ),
    "a power of a scale before a bracket": (
        r"$$t = \sigma^4 (a + b) = \sigma^4 a + \sigma^4 b = \sigma^{-2} (a + b) \sigma^6$$",
        "pp",
    ),
    "an inverse function": (r"$$t = \sigma^{-1}(a + b) = (a + b) / \sigma$$", "u"),
    "a capital random column": (
        r"$$T = \mathrm{Var}(A Z) = A \mathrm{Var}(Z) A^T$$ $$S = E[A V V^T] = A E[V V^T]$$",
        "pp",
    ),
    "features of a design": (
        MATRIX + r"$$t = \phi(X)^T \phi(X) \phi(X)^T = \phi(X)^T \|\phi(X)^T\|^2$$",
        "u",
    ),
    "coefficients are not one number": (r"$$t = \beta X^T X \beta = (X \beta)^T X \beta$$", "u"),
    "projections that are orthogonal to each other": (
        r"$P$ and $I - P$ are symmetric, idempotent and orthogonal. $$t = a^T P P b = a^T b$$",
        "u",
    ),
    "facts that leave only the identity": (
        r"Assume $P P = P$ and $P^T P = I$. $$t = a^T P b = a^T b$$",
        "u",
    ),
    "a slip where n counts the columns": (
        r"Let $X$ be $N \times p$. $$t = w^T A^T A w + c w^T w + \|y\|^2 N"
        r" = w^T (A^T A - c I) w + \|y\|^2 N$$",
        "r",
    ),
    "a slip in a random sample": (
        r"$$t = E[\sum_{i=1}^n (X_i - c)^2] = E[\sum_{i=1}^n X_i^2]"
        r" + 2 c E[\sum_{i=1}^n X_i] + n c^2$$",
        "r",
    ),
    "a slip beside a misprinted shape": (
        r"Let $A$ be an $m \times k$ matrix, and $X$ an $n \times k$ matrix. "
        r"$$t = A^T (X u + X v) = A^T X u + A^T X v = A^T X u - A^T X v$$",
        "pr",
    ),
    "two cases": (cases("|x - c|", "x - c", r"x \ge c", "c - x", r"\text{otherwise}"), "p"),
    "two cases the wrong way round": (cases("|x - c|", "c - x", "x > c", "x - c", r"x \le c"), "r"),
    "cases that are no opposites": (cases("|x - c|", "x - c", "x > c", "c - x", "x < 0"), "u"),
    "cases of two indices": (
        r"Let $u_i \sim N(0, \sigma^2)$ be independent. "
        + cases(r"\mathrm{Cov}(u_i, u_j)", r"\sigma^2", "i = j", "0", r"i \ne j"),
        "p",
    ),
    "one event": (r"$$t = P(a + u \ge 0) = P(u \ge -a) = P(-u \le a)$$", "pp"),
    "events that are alike by symmetry": (r"$$t = P(u \ge -a) = P(u \le a) = P(u < a)$$", "uu"),
    "a sum under a condition": (
        r"$$t = \sum_{y_i > c} (2 y_i - 2) = 2 \sum_{y_i > c} (y_i - 1)"
        r" = 2 \sum_{y_i < c} (y_i - 1)$$",
        "pu",
    ),
    "a sum over a group": (r"$$t = \sum_A 2 y_i = 2 \sum_A y_i = 2 \sum_B y_i$$", "pu"),
    "an indicator": (
        r"$$t = \frac{d}{dw} \sum_i [y_i = 1] w x_i = \sum_i [y_i = 1] x_i"
        r" = \sum_i [y_i = 0] x_i$$",
        "pu",
    ),
    "a derivative at a point": (
        "$$g(z) = z^3 + z$$ $$t = g'(2) = 13$$ $$v = g'(-z) = -g'(z)$$",
        "pr",
    ),
    "a Jacobian": (
        r"$$T = \frac{\partial (w^T a)^2 b}{\partial w^T} = 2 (w^T a) b a^T$$"
        r" with $a, b, w \in \mathbb{R}^p$.",
        "p",
    ),
    "iterates": (
        r"$$x^{t+1} = x^t - a d^t$$ $$s = g^T x^{t+1} = g^T x^t - a g^T d^t$$",
        "p",
    ),
    "rows with raised numbers": (
        r"$$t = \begin{bmatrix} 2 y^{(1)} \\ \vdots \\ 2 y^{(m)} \end{bmatrix}"
        r" = 2 \begin{bmatrix} y^{(1)} \\ \vdots \\ y^{(m)} \end{bmatrix}$$",
        "p",
    ),
    "a falling polynomial": (
        r"$$t = c_n x^n + c_{n-1} x^{n-1} + \dots + c_1 x + c_0 = \sum_{i=0}^n c_i x^i$$",
        "p",
    ),
    "an intercept within the design": (
        r"$$t = \sum_{i=1}^n (y_i - \theta_0 - \sum_{j=1}^p \theta_j x_{ij})^2"
        r" = \|y - X \theta\|^2$$",
        "p",
    ),
    "a penalty that takes in the intercept": (
        r"$$t = \sum_{i=1}^n (y_i - \theta_0 - \sum_{j=1}^p \theta_j x_{ij})^2"
        r" + \sum_{j=1}^p \theta_j^2 = \|y - X \theta\|^2 + \|\theta\|^2$$",
        "u",
    ),
    "a numbered coefficient": (
        FIT + r"$$t = \mathrm{Var}(\hat\beta_2) = \sigma^2 (X^T X)^{-1}_{22}$$"
        r"$$v = \mathrm{Var}(\hat\beta_1) = \sigma^2 (X^T X)^{-1}_{33}$$",
        "pu",
    ),
    "the residual sum of a matrix fit": (
        FIT
        + r"$$t = E[\mathrm{RSS}] = (n - p) \sigma^2$$ $$v = E[2 \mathrm{RSS}] = 2 n \sigma^2$$",
        "pu",
    ),
    "an error that is defined first": (
        r"In least squares let $e_i = y_i - x_i^T \beta$. Then $e_i \sim N(0, \sigma^2)$."
        r"$$t = \mathrm{Var}((X^T X)^{-1} X^T y) = \sigma^2 (X^T X)^{-1}$$",
        "p",
    ),
    "a rounded matrix": (
        r"$$\begin{pmatrix} 2 & 1 \\ 1 & 2 \end{pmatrix}^{-1}"
        r" = \begin{pmatrix} 0.67 & -0.33 \\ -0.33 & 0.67 \end{pmatrix}$$",
        "p",
    ),
    "one that is wrong in an entry": (
        r"$$\begin{pmatrix} 2 & 1 \\ 1 & 2 \end{pmatrix}^{-1}"
        r" = \begin{pmatrix} 0.67 & -0.33 \\ -0.33 & 0.69 \end{pmatrix}$$",
        "u",
    ),
    "an assumption that is made again": (
        "# One\n\nAssume $E[u_i] = 0$.\n\n## Two\n\nAgain $E[u_i] = 0$.",
        "",
    ),
    "a logistic one": (r"In logistic regression, $$t = h_\theta(x) - y = \theta^T x - y$$", "u"),
}


@pytest.mark.parametrize("name", NOTES)
def test_verdicts(name):
    text, initials = NOTES[name]
    assert "".join(step.status[0] for step in check(text).steps) == initials


@pytest.mark.parametrize(("between", "status"), [("", "undecided"), ("So far $u$.", "proved")])
def test_one_exercise_proves_nothing_in_the_next(tmp_path, between, status):
    problems = r"Assume $\sum_i x_i = 0$.", r"$$t = \sum_i x_i (y_i + 1) = \sum_i x_i y_i$$"
    file = tmp_path / "sheet.tex"
    file.write_text(between.join(rf"\begin{{problem}} {p} \end{{problem}}" for p in problems))
    assert [step.status for step in check_files([file]).steps] == [status]
