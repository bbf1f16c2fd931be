"""Arithmetic as source text. The three languages differ only in a few names."""

import sympy as sp
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from derive.codegen.program import is_column
from derive.kernel.terms import Term


class Arithmetic(StrPrinter):
    """Every number is printed as a double, so that no division is a division of integers."""

    printmethod = "_source"  # Nothing prints itself.
    library = ""
    renamed: dict[str, str] = {"Abs": "fabs"}  # noqa: RUF012

    def call(self, function: str, *arguments: Term) -> str:
        name = self.library + self.renamed.get(function, function)
        return f"{name}({', '.join(map(self.doprint, arguments))})"

    def _as_ordered_terms(self, e: Term, order: Term = None) -> list[Term]:
        return sorted(e.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())

    def _print_Indexed(self, e: Term) -> str:
        return f"{e.base.name}[i]"

    def _print_Rational(self, e: Term) -> str:
        is_short = max(abs(e.p), e.q) < 2**53
        return f"{e.p}.0/{e.q}.0" if is_short and e.q > 1 else repr(e.p / e.q)

    _print_Integer = _print_Zero = _print_Rational

    def _print_NumberSymbol(self, e: Term) -> str:
        return repr(float(e))

    _print_Pi = _print_Exp1 = _print_NumberSymbol

    def _print_Function(self, e: Term) -> str:
        return self.call(type(e).__name__, *e.args)

    def _print_Pow(self, e: Term, rational: bool = False) -> str:
        if e.exp.is_Rational and e.exp < 0:
            return f"1.0/{self.parenthesize(e.base**-e.exp, PRECEDENCE['Mul'])}"
        if e.exp in (2, 3):
            return f"({'*'.join([self.parenthesize(e.base, PRECEDENCE['Mul'])] * e.exp)})"
        return self.call("sqrt", e.base) if e.exp is sp.S.Half else self.call("pow", *e.args)


class CArithmetic(Arithmetic):
    def call(self, function: str, *arguments: Term) -> str:
        if function not in ("max", "min"):
            return super().call(function, *arguments)
        pair = ", ".join(map(self.doprint, arguments))
        return f"(isunordered({pair}) ? (double)NAN : f{function}({pair}))"  # fmax hides a NaN


class JavaScriptArithmetic(Arithmetic):
    library = "Math."
    renamed = {"Abs": "abs"}  # noqa: RUF012

    def _print_Sum(self, e: Term) -> str:
        return f"sum(N, (i) => {self.doprint(e.function)})"


class NumPyArithmetic(Arithmetic):
    """A term with the index i is a whole array."""

    library = "np."
    renamed = {"Abs": "abs", "atan": "arctan", "pow": "power"}  # noqa: RUF012
    renamed |= {"max": "maximum", "min": "minimum"}

    def _print_Indexed(self, e: Term) -> str:
        return str(e.base.name)

    def _print_Sum(self, e: Term) -> str:
        factors = []
        for factor in sp.Mul.make_args(e.function):
            factors += [factor.base] * 2 if factor.is_Pow and factor.exp == 2 else [factor]
        last = max(factors, key=is_column)
        factors.remove(last)
        if not is_column(last):
            return f"({self.doprint(e.function * e.limits[0][2])})"
        if any(map(is_column, factors)):
            return self.call("dot", sp.Mul(*factors), last)
        return self.call("sum", e.function)
