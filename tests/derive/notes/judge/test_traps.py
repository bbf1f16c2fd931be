"""Notes that invite a misreading. The last step of each is false, or else true."""

import pytest

from derive.notes import check_files

SLR = (
    r"Let $y_i = \beta_0 + \beta_1 x_i + \varepsilon_i$, "
    r"$\varepsilon_i \sim N(0, \sigma^2)$ independent. "
)
LM = r"Let $y = X \beta + \varepsilon$ with $\varepsilon \sim N(0, \sigma^2 I)$. "
IID = r"Let $y_i \sim N(\mu, \sigma^2)$ be independent. "
LINEAR = r"\sum_{j=1}^p \beta_j x_j"
SLOPE_ERROR = r"$$SE(\hat\beta_1) = \frac{s}{\sqrt{\sum (x_i - \bar x)^2}}$$"
COVARIANCE = r"$$\widehat{Var}(\hat\beta) = s^2 (X^T X)^{-1}$$"
SQUARES = r"\frac{1}{2 \sigma^2} \sum_i (y_i - \mu)^2"
BELL = r"\frac{1}{\sqrt{2 \pi \sigma^2}} e^{-\frac{(y_i - \mu)^2}{2 \sigma^2}}"
STANDARD = r"{\sqrt{2 \pi}} e^{-x^2/2}$$"


def column(*entries):
    return r"\begin{pmatrix} " + r" \\ ".join(entries) + r" \end{pmatrix}"


FALSE = {
    "an intercept that the sizes leave out": (
        rf"Let $\beta = (\beta_1, \dots, \beta_p)^T$. Then $$\beta_0 + {LINEAR} = x^T \beta$$"
    ),
    "an intercept on both sides": rf"$$2 \beta_0 + {LINEAR} = \beta_0 + x^T \beta$$",
    "a random set": r"Let $E[u_i] = 0$. $$E[\sum_{u_i > 0} u_i] = 0$$",
    "a set that varies with a sum": (
        r"$$\sum_k \sum_{i \in C_k} x_i w_k = \sum_{i \in C_k} x_i \sum_k w_k$$"
    ),
    "a complement": r"$$\sum_{A} y_i = \sum_{A^c} y_i$$",
    "another hat matrix": (
        LM + r"Let $H = X (X^T X + \lambda I)^{-1} X^T$. Then $$\sum_j h_{ij}^2 = h_{ii}$$"
    ),
    "a sum of squares for a mean square": LM + r"With $s^2 = e^T e$, " + COVARIANCE,
    "a mean square for its root": SLR + r"Let $s = \frac{1}{n-2} \sum_i e_i^2$. " + SLOPE_ERROR,
    "a robust error": SLR + "The robust standard error is " + SLOPE_ERROR,
    "another estimator": LM + "The ridge estimator has " + COVARIANCE,
    "an estimate for the truth": SLR + r"$$s_{\hat\beta_1} = \sigma_{\hat\beta_1}$$",
    "a prior for a posterior": (
        r"Let $w \sim N(0, 1)$ and $x \sim N(w, 1)$. "
        r"$$p(w \mid x) = \frac{1}{\sqrt{2 \pi}} e^{-w^2/2}$$"
    ),
    "a marginal for a conditional": (
        r"Let $X \sim N(0, 1)$ and $Y \sim N(0, 1)$. $$f(y \mid x) = \frac{1}"
        + STANDARD.replace("x", "y")
    ),
    "a conditional for a marginal": IID + rf"Let $\mu \sim N(0, \tau^2)$. $$p(y_i) = {BELL}$$",
    "a lost logarithm": IID + rf"The log-likelihood is $$\ell(\mu) = \prod_i {BELL}$$",
    "correlated data": IID.replace("independent", "correlated") + rf"$$L(\mu) = \prod_i {BELL}$$",
    "a likelihood at another point": IID + rf"$$L(\mu_0, \sigma^2) = \prod_i {BELL}$$",
    "a deviation for a variance": (
        r"Let $y \sim N(\mu, \sigma)$. "
        r"$$p(y) = \frac{1}{\sqrt{2 \pi \sigma}} e^{-\frac{(y - \mu)^2}{2 \sigma}}$$"
    ),
    "the density of a magnitude": (
        r"Let $X \sim N(0, 1)$. The density of $|X|$ is $$f(x) = \frac{1}" + STANDARD
    ),
    "coefficients counted from 0": (
        LM + r"Let $\beta = (\beta_0, \dots, \beta_p)^T$. "
        r"$$Var(\hat\beta_2) = \sigma^2 (X^T X)^{-1}_{22}$$"
    ),
    "another P": (
        r"\section{Projections} Assume $P^2 = P$. "
        r"\section{Chains} Let $P$ be a transition matrix. Then $$P^3 = P$$"
    ),
    "a loss that an exercise changes": (
        r"Let $L(w) = \|X w - y\|^2$. "
        r"\begin{problem} Now let $L(w) = \frac12 \|X w - y\|^2$. \end{problem} "
        r"\begin{problem} For that loss, $$\nabla L(w) = 2 X^T (X w - y)$$ \end{problem}"
    ),
    "an exact decimal": r"$$25 + 25 = 0.1 \times 700$$",
    "a factor rounded two ways": f"$${column('50', '100')} = 0.11 {column('470', '900')}$$",
    "sums that diverge": (
        r"$$\mathrm{plim} \frac{\sum x_i u_i}{\sum x_i^2}"
        r" = \frac{\mathrm{plim} \sum x_i u_i}{\mathrm{plim} \sum x_i^2}$$"
    ),
    "the derivative of another formula": (
        r"$$S = \sum_i (y_i - b x_i)^2$$ The objective is $S + \lambda b^2$, whose derivative is "
        r"$$\frac{\partial}{\partial b} = -2 \sum_i x_i (y_i - b x_i)$$"
    ),
    "a model under another parameter": (
        r"Let $y_i = \theta x_i + \varepsilon_i$ with $\varepsilon_i \sim N(0, \sigma^2)$. "
        r"$$E_{\theta_0}[(y_i - \theta x_i)^2] = \sigma^2$$"
    ),
    "d as a number": r"Let $f(x) = x^T A x$. Then $$d^2 f = dx^T A dx$$",
    "blocks of a design": (r"$$X_i (X^T W X)^{-1} X_i W_i = W_i X_i (X^T W X)^{-1} X_i^T$$"),
    "determinants of blocks": r"$$\det(A_i + B_i) = \det A_i + \det B_i$$",
    "a function at 0": r"Let $T_i = T_i(Z_i)$. Then $$T_i(0) = 0$$",
    "variances of what nothing calls random": (
        r"$$Var(\beta_1 + x_2 \beta_3) = Var(\beta_1) + 2 x_2 Cov(\beta_1, \beta_3) "
        r"+ x_2^2 Var(\beta_1) + 0 E(X_1)$$"
    ),
    "an operator that need not be linear": r"$$[Q(f + g)](x) = [Q f](x) + [Q g](x)$$",
    "the gamma function": r"$$\frac{\Gamma(a + 1)}{\Gamma(b + 1)} = \frac{a + 1}{b + 1}$$",
    "a loss of a sum": r"Let $\rho(r)$ be a loss. $$\rho(a + b) - \rho(a - b) = \rho(2 b)$$",
    "a sigmoid of a sum": r"$$\sigma(a + b) - \sigma(a - b) = \sigma(2 b)$$",
    "a weight function": r"Let $w(x)$ be a weight. $$w(a + b) - w(a - b) = w(2 b)$$",
    "an s that the words give to x": (
        SLR + "Let $s$ be the sample standard deviation of $x$. " + SLOPE_ERROR
    ),
    "a probability that may be 0": r"$$P(t | x) > 0$$",
}
TRUE = {
    "a table by its columns": (
        r"$$X = \begin{bmatrix} x_{11} & \ldots & x_{1p} \\ \vdots & \ldots & \vdots \\ "
        r"x_{n1} & \ldots & x_{np} \end{bmatrix} = [\mathbf{x}_1 \ldots \mathbf{x}_p]$$"
    ),
    "an inverse that is only imagined": (
        r"Let $D_1 \in \mathbb{R}^{(n-1) \times n}$, $D_k \in \mathbb{R}^{(n-k) \times n}$ and "
        r"$D_{k+1} = D_1 D_k$. If it were invertible, we could write $X_{k+1} = (D_{k+1})^{-1}$."
    ),
    "a second differential": r"Let $f(x) = x^3$. $$d^2 f = 6 x (dx)^2$$",
    "the density of another variable": (
        r"Let $X \sim N(\mu, 1)$ and $Y = -X$. "
        r"$$f_Y(x) = \frac{1}{\sqrt{2 \pi}} e^{-(x + \mu)^2/2}$$"
    ),
    "a truncated density": (
        r"The normal distribution truncated at its mean has "
        r"$$f(x) = \frac{2}{\sigma \sqrt{2 \pi}} e^{-(x - \mu)^2/(2 \sigma^2)}$$"
    ),
    "a likelihood up to a constant": (
        IID + "Up to an additive constant, the log-likelihood is "
        rf"$$\ell(\mu, \sigma) = -\frac n2 \log(\pi \sigma^2) - {SQUARES}$$"
    ),
    "constants that are dropped": (
        IID + rf"Dropping constants, $$\ell(\mu) = \log \prod_i {BELL} = -{SQUARES}$$"
    ),
    "the mean of more data": (
        IID + r"Four times as many data give $$SE(\bar y) = \frac{s}{2 \sqrt n}$$"
    ),
}


def last_verdict(text, folder):
    """That of the last relation, or None if it is no step."""
    file = folder / "notes.tex"
    file.write_text(text, encoding="utf-8")
    report = check_files([file])
    assert not report.faults
    last = max([*report.steps, *report.given], key=lambda sign: sign.offset)
    return last.status if last in report.steps else None


@pytest.mark.parametrize("name", FALSE)
def test_a_false_step_is_not_proved(name, tmp_path):
    assert last_verdict(FALSE[name], tmp_path) != "proved"


@pytest.mark.parametrize("name", TRUE)
def test_a_true_step_is_not_refuted(name, tmp_path):
    assert last_verdict(TRUE[name], tmp_path) != "refuted"
