"""Results that look like definitions. One that is neither proved nor refuted is taken for one."""

import pytest

from derive.notes import check

NORMAL = r"$\varepsilon_i \sim N(0, \sigma^2)$. "
LINE = r"Least squares for $y_i = \beta_0 + \beta_1 x_i + \varepsilon_i$, with " + NORMAL
MATRIX = (
    r"Least squares for $y = X \beta + \varepsilon$, $X$ an $n \times p$ matrix, "
    r"$\varepsilon \sim N(0, \sigma^2 I)$. "
)
SCALE = r"\frac{1}{\sqrt{2 \pi \sigma^2}}"
GAP = r"(y_i - \beta_0 - \beta_1 x_i)"
LOSS = r"$$Q(w) = (y - X w)^T (y - X w)$$ "
NOISE = r"Let $u \sim N(0, \sigma^2 I)$, with $b, u \in \mathbb{R}^n$ and a matrix $A$. "


def intercept(sign):
    return rf"\sqrt{{\frac{{1}}{{n}} {sign} \frac{{\bar x^2}}{{S_{{xx}}}}}}"


def density(sign="-"):
    return rf"{SCALE} \exp\left({sign}\frac{{{GAP}^2}}{{2 \sigma^2}}\right)"


def log_likelihood(sign="-"):
    squares = rf"\frac{{1}}{{2 \sigma^2}} \sum_{{i=1}}^n {GAP}^2"
    return rf"$$\ell(\beta_0, \beta_1) = -\frac{{n}}{{2}} \log(2 \pi \sigma^2) {sign} {squares}$$"


NOTES = {
    "a standard deviation": (LINE + rf"$$SD[\hat\beta_0] = \sigma {intercept('+')}$$", "p"),
    "a standard error": (LINE + rf"$$SE(\hat\beta_0) = s {intercept('+')}$$", "p"),
    "its wrong sign": (LINE + rf"$$SE(\hat\beta_0) = s {intercept('-')}$$", "r"),
    "one as a subscript": (LINE + r"$$s^2_{\hat\beta_1} = \frac{MSE}{S_{xx}}$$", "p"),
    "one from the spread of y": (
        LINE + r"$$s^2 = \frac{1}{n-1} \sum_i (y_i - \bar y)^2$$"
        r"$$SE(\hat\beta_1) = \frac{s}{\sqrt{S_{xx}}}$$",
        "",
    ),
    "a robust one": (
        LINE + r"$$SE(\hat\beta_1) = \frac{\sqrt{\sum_i (x_i - \bar x)^2 e_i^2}}{S_{xx}}$$",
        "",
    ),
    "an estimated variance": (
        MATRIX + r"$$\widehat{\mathrm{Var}}(\hat\beta) = \hat\sigma^2 (X^T X)^{-1}$$",
        "p",
    ),
    "an estimate is not the variance": (
        MATRIX + r"$$\widehat{\mathrm{Var}}(\hat\beta) = \sigma^2 (X^T X)^{-1}$$",
        "",
    ),
    "a standardised estimate": (
        LINE + r"$$\frac{\hat\beta_1 - \beta_1}{SD[\hat\beta_1]} \sim N(0, 1)$$",
        "p",
    ),
    "a studentised one is not normal": (
        LINE + r"$$\frac{\hat\beta_1 - \beta_1}{SE[\hat\beta_1]} \sim N(0, 1)$$",
        "",
    ),
    "a density": (LINE + rf"$$p(y_i \mid x_i) = {density()}$$", "p"),
    "its lost sign": (LINE + rf"$$p(y_i \mid x_i) = {density('+')}$$", "r"),
    "a joint density is another": (LINE + rf"$$p(y_i, x_i) = {density()}$$", ""),
    "a posterior is not the prior": (
        r"Let $w \sim N(0, \sigma^2)$. "
        rf"$$p(w \mid y) = {SCALE} e^{{-\frac{{w^2}}{{2 \sigma^2}}}}$$",
        "",
    ),
    "errors that are no longer normal": (
        LINE
        + rf"Now $\varepsilon_i \sim \mathrm{{Laplace}}(0, b)$. $$p(y_i \mid x_i) = {density()}$$",
        "",
    ),
    "any normal density": (
        rf"The normal density is $$f(z) = {SCALE} e^{{-\frac{{(z - \mu)^2}}{{2 \sigma^2}}}}$$",
        "p",
    ),
    "a likelihood": (LINE + rf"$$L(\beta_0, \beta_1) = \prod_{{i=1}}^n {density()}$$", "p"),
    "a log-likelihood": (LINE + "The log-likelihood is " + log_likelihood(), "p"),
    "a slip in it": (LINE + "The log-likelihood is " + log_likelihood("+"), "r"),
    "a loss is defined at will": (LINE + "The loss is " + log_likelihood("+"), ""),
    "a normal term": (
        NOISE + r"$$t = b + A u \sim b + A \cdot N(0, \sigma^2 I) \sim N(b, \sigma^2 A A^T)$$",
        "pp",
    ),
    "with a wrong variance": (
        NOISE + r"$$t = b + A u \sim b + A \cdot N(0, \sigma^2 I) \sim N(b, \sigma^2 A)$$",
        "pr",
    ),
    "differentials": (
        LOSS + r"$$dQ(w) = -2 (y - X w)^T X dw$$ and $$d^2 Q(w) = 2 dw^T X^T X dw$$",
        "pp",
    ),
    "a slip in a differential": (LOSS + r"$$dQ(w) = -2 (y + X w)^T X dw$$", "r"),
    "a bare derivative": (LOSS + r"$$\nabla_w = -2 X^T (y - X w)$$", "p"),
    "one of two formulas": (
        LOSS + r"$$G(w) = w^T w$$ $$\frac{\partial}{\partial w} = -2 X^T (y - X w)$$",
        "u",
    ),
    "logarithms under a mean": (r"$$t = E[\log \frac{X}{Y}] = E[\log X] - E[\log Y]$$", "p"),
    "a mean under a logarithm": (r"$$t = E[\log X] = \log E[X]$$", "u"),
    "a product of means": (r"$$t = E[e^X e^Y] = E[e^X] E[e^Y]$$", "u"),
    "limits in probability": (
        r"$$t = \mathrm{plim} (\beta + \frac{A}{B})"
        r" = \beta + \frac{\mathrm{plim} (A)}{\mathrm{plim} (B)}$$",
        "p",
    ),
    "an estimate is not its limit": (r"$$t = \mathrm{plim} (b + c) = c + b$$", "u"),
}


@pytest.mark.parametrize("name", NOTES)
def test_verdicts(name):
    text, initials = NOTES[name]
    report = check(text)
    assert "".join(step.status[0] for step in report.steps) == initials
    assert not report.faults
