"""The files of numeric/generated/, written from the theorems."""

from pathlib import Path

from derive import codegen
from derive.theorems import computing, error, line, polynomial
from derive.theorems.moments import mu_X, mu_Y, rho, sigma_X, sigma_XY, sigma_Y

PACKAGE = '"""Code generated from the theorems by `provenfit generate`. Do not edit it."""\n'


def line_source(language: str) -> str:
    """The line, with its moments and the error identity."""
    identity, slope = error.error_identity(), line.slope_by_correlation()
    outputs = {"mean_x": mu_X, "mean_y": mu_Y, "sigma_x": sigma_X, "sigma_y": sigma_Y}
    outputs |= {"covariance": sigma_XY, "rho": rho}
    outputs |= {
        "slope": slope.statement.rhs,
        "rss": identity.statement.lhs,
        "rss_by_rho": identity.statement.rhs,
    }
    statistics = codegen.StatedOutputs(
        outputs, (slope, identity), computing.moments_from_the_first_point()
    )
    return codegen.emit(polynomial.polynomial(1).recipe, language, statistics)


def sources() -> dict[str, str]:
    return {
        "__init__.py": PACKAGE,
        "line.py": line_source("numpy"),
        "quadratic.py": polynomial.QUADRATIC.code("numpy"),
    }


def drifted(folder: Path) -> dict[str, str | None]:
    """The files that are not as the theorems would write them: their text, or None if extra."""
    expected = sources()
    found = {path.name: path.read_text(encoding="utf-8") for path in folder.glob("*.py")}
    return {
        name: expected.get(name)
        for name in sorted(expected | found)
        if expected.get(name) != found.get(name)
    }
