"""Terms as one line of text for a terminal, and as LaTeX.

Terms are printed as they were built, except that a sum of terms starts with a positive one.
"""

import re
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import sympy as sp
from sympy.core.basic import _args_sortkey
from sympy.printing.conventions import split_super_sub
from sympy.printing.latex import translate
from sympy.printing.pretty.pretty_symbology import greek_unicode, sub, sup

Term = Any

RELATION, SUM, PRODUCT, OPERATOR, POWER, ATOM = range(6)
LETTERS = {**greek_unicode, "lambda": "λ", "Lambda": "Λ", "ell": "ℓ"}
ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}


def _name_parts(name: str) -> tuple[str, str, str]:
    """Split a name such as `beta_hat_1` into its letter, its accent and its subscript."""
    stem, *subscripts = name.split("_")
    if not subscripts:
        stem, _, subscripts = split_super_sub(name) if name.isalnum() else (name, [], [])
    accent = subscripts.pop(0) if subscripts and subscripts[0] in ACCENTS else ""
    return stem, accent, ",".join(subscripts)


def _greek(name: str) -> str:
    return str(LETTERS.get(name, name))


class _Printer:
    """Decides what goes where, and where brackets are needed. Subclasses spell the pieces."""

    relations: dict[str, str]
    forms: dict[str, str]

    def __init__(self, counts: tuple[str, ...] = ("N", "n")) -> None:
        self.counts = counts  # A range from 1 to one of these goes without saying.

    def name(self, name: str) -> str:
        raise NotImplementedError

    def script(self, base: str, script: str, raised: bool) -> str:
        raise NotImplementedError

    def fraction(self, above: list[Term], below: list[Term]) -> tuple[str, int]:
        raise NotImplementedError

    def __call__(self, e: Term, least: int = RELATION) -> str:
        printed, strength = self._print(sp.S(e))
        return printed if strength >= least else self._form("group", printed)

    def _form(self, form: str, *parts: str) -> str:
        return self.forms[form].format(*parts)

    def _listed(self, terms: Term, separator: str = ", ") -> str:
        return separator.join(map(self, terms))

    @lru_cache(maxsize=4096)  # noqa: B019 (the printers live for ever anyway)
    def _print(self, e: Term) -> tuple[str, int]:
        kind = type(e).__name__
        if isinstance(e, sp.Rel):
            return f"{self(e.lhs)} {self.relations[e.rel_op]} {self(e.rhs)}", RELATION
        if isinstance(e, sp.Add):
            return self._sum(e), SUM
        if isinstance(e, sp.Mul) or _is_reciprocal(e) or (e.is_Rational and (e < 0 or e.q > 1)):
            return self._product(e)
        if isinstance(e, sp.Pow | sp.MatPow):
            if e.exp is sp.S.Half:
                return self._form("root", self(e.base)), POWER
            if isinstance(e.base, sp.sin | sp.cos | sp.tan) and e.exp.is_Integer:
                name = self.script(self.name(type(e.base).__name__), self(e.exp), raised=True)
                return name + self._form("call", self(*e.base.args)), POWER
            if isinstance(e.base, sp.Function) and not isinstance(e.base, sp.Abs):
                return self.script(self._form("group", self(e.base)), self(e.exp), True), POWER
            return self.script(self(e.base, ATOM), self(e.exp), raised=True), POWER
        if isinstance(e, sp.Trace) and e.arg.shape == (1, 1):
            factors = list(e.arg.args) if isinstance(e.arg, sp.MatMul) else []
            if len(factors) == 2 and factors[0] == sp.Transpose(factors[1]):
                return self.script(self._form("norm", self(factors[1])), "2", raised=True), POWER
            return self._print(e.arg)
        if isinstance(e, sp.Transpose):
            return self._form("transpose", self(e.arg, ATOM)), POWER
        if kind == "Random":
            return self._declaration(e), RELATION
        if kind == "Whole":
            return self._form("whole", self(*e.args)), RELATION
        if isinstance(e, sp.Subs):
            pairs = zip(e.variables, e.point, strict=True)
            point = ", ".join(f"{self(variable)} = {self(value)}" for variable, value in pairs)
            return self._form("at", self(e.expr), point), ATOM
        if kind in ("Sum", "Product", "MatrixSum", "Derivative", "Gradient"):
            return self._operator(e, kind), OPERATOR
        if kind == "ForAll":
            condition, (index, *ends) = e.args
            is_usual = not ends or (ends[0] == 1 and str(ends[1]) in self.counts)
            indices = self(index) if is_usual else self._form("range", *map(self, [index, *ends]))
            return self._form("every", self(condition), indices), RELATION
        return self._atom(e, kind), POWER if kind == "Named" and "^" in e.definition.name else ATOM

    def _declaration(self, e: Term) -> str:
        moments = {"mean": e.mean, "variance": e.variance}
        known = [self._form(name, self(x)) for name, x in moments.items() if x is not None]
        if not known:
            return self._form("random", self(e.variable))
        stated = self._form("has", self(e.variable), self.forms["and"].join(known))
        return (
            stated + self.forms["uncorrelated"] if e.indices and e.variance is not None else stated
        )

    def _atom(self, e: Term, kind: str) -> str:
        if is_named(e):
            (name, _, exponent), parameters = (
                e.definition.name.partition("^"),
                e.definition.parameters,
            )
            name = self.script(self.name(name), exponent, True) if exponent else self.name(name)
            if parameters and all(p.is_integer for p in parameters):
                return self._indexed(e.definition.name, e.arguments)
            return name + (self._form("call", self._listed(e.arguments)) if parameters else "")
        match e:
            case sp.Indexed():
                return self._indexed(e.base.name, e.indices)
            case sp.Symbol() | sp.Idx() | sp.MatrixSymbol():
                return self.name(e.name)
            case sp.MatrixBase():
                rows = (self._listed(row, self.forms["cell"]) for row in e.tolist())
                return self._form("matrix", self.forms["row"].join(rows))
            case sp.BlockMatrix():
                return self(e.blocks)
            case sp.FunctionMatrix():
                from_one = {index: index - 1 for index in e.lamda.variables}
                return self._form("matrix", self(e.lamda.expr.xreplace(from_one)))
            case sp.Identity() | sp.ZeroMatrix() | sp.OneMatrix():
                return {"Identity": "I", "ZeroMatrix": "0", "OneMatrix": self.forms["ones"]}[kind]
            case sp.Abs():
                return self._form("abs", self(*e.args))
            case sp.Function() | sp.Trace() | sp.Determinant():
                name = {"Trace": "tr", "Determinant": "det", "KroneckerDelta": "delta"}.get(
                    kind, kind
                )
                return self.name(name) + self._form("call", self._listed(e.args))
        if kind in ("Mean", "MeanMatrix"):
            return self._form("moment", "E") + self._form("call", self(*e.args))
        if kind in ("Covariance", "CovarianceMatrix"):
            name, operands = ("Var", e.args[:1]) if e.args[0] == e.args[1] else ("Cov", e.args)
            return self._form("moment", name) + self._form("call", self._listed(operands))
        if kind == "Unit":
            return self._form("unit", self(e.args[1]))
        if kind == "MatrixElement":
            places = e.args[1:2] if e.parent.cols == 1 else e.args[1:]
            return self.script(
                self(e.parent, ATOM), self._listed((k + 1 for k in places), ","), False
            )
        return {"Pi": self.name("pi"), "Exp1": "e"}.get(kind) or str(e)

    def _indexed(self, name: str, indices: Term) -> str:
        stem, accent, subscript = _name_parts(name)
        base = self.name(f"{stem}_{accent}" if accent else stem)
        labels = [re.sub(" (?=[-−+])|(?<=[-−+]) ", "", self(k)) for k in indices]
        if subscript:
            labels.insert(0, subscript)
        return self.script(base, ",".join(labels), raised=False)

    def _sum(self, e: Term) -> str:
        parts = [
            self(part, SUM if _is_negative(part) and not part.is_Add else PRODUCT)
            for part in _terms(e)
        ]
        minus = self.forms["minus"]
        signed = (
            f" {minus} {p.removeprefix(minus)}" if p.startswith(minus) else f" + {p}"
            for p in parts[1:]
        )
        return parts[0] + "".join(signed)

    def _product(self, e: Term) -> tuple[str, int]:
        above, below, is_negative = [], [], False
        for factor in _factors(e):
            if factor.is_Rational:
                is_negative ^= bool(factor < 0)
                if abs(factor.p) != 1:
                    above.append(sp.S(abs(factor.p)))
                if factor.q != 1:
                    below.append(sp.S(factor.q))
            elif _is_reciprocal(factor):
                inverse = sp.Pow(factor.base, -factor.exp, evaluate=False)
                below += _factors(factor.base if factor.exp == -1 else inverse)
            else:
                above.append(factor)
        printed, strength = self.fraction(above, below) if below else (self.factors(above), PRODUCT)
        return (self.forms["minus"] + printed, SUM) if is_negative else (printed, strength)

    def factors(self, factors: list[Term]) -> str:
        """An operator reaches to the end of its product, so only the last one goes bare."""
        if len(factors) == 1 and isinstance(factors[0], sp.Trace):
            return self(factors[0], PRODUCT)
        printed = before = ""
        for k, factor in enumerate(factors or [sp.S.One]):
            part = self(factor, OPERATOR if k == len(factors) - 1 else POWER)
            looks_like_a_call = "mathrm" in before and part.startswith(("(", r"\left("))
            if before:
                printed += self.forms["dot" if part[0].isdigit() or looks_like_a_call else "times"]
            printed += part
            before = part
        return printed

    def _operator(self, e: Term, kind: str) -> str:
        operand, *tail = e.args
        if kind == "Gradient":
            prefix = self.script(self.forms["nabla"], self(tail[0]), raised=False)
        elif kind == "Derivative":
            prefix = " ".join(self._partial(*pair) for pair in tail)
        else:
            prefix = " ".join(
                self.series(self.forms[kind if kind == "Product" else "Sum"], *limit)
                for limit in reversed(tail)
            )
        return f"{prefix} {self(operand, PRODUCT)}"

    def _partial(self, variable: Term, order: Term) -> str:
        once = self._form("partial", self(variable))
        return once if order == 1 else self.script(self._form("group", once), self(order), True)

    def series(self, sign: str, index: Term, low: Term, high: Term) -> str:
        return sign + self._form("limits", self(index), self(low), self(high))


def is_named(e: Term) -> bool:
    return type(e).__name__ in ("Named", "NamedMatrix")


def _is_reciprocal(e: Term) -> bool:
    return bool(e.is_Pow and e.exp.is_Rational and e.exp < 0)


def _is_negative(e: Term) -> bool:
    return len([factor for factor in _factors(e) if factor.is_Rational and factor < 0]) % 2 == 1


def _factors(e: Term) -> list[Term]:
    """Numbers first, then symbols, names, data, brackets and sums. Matrices keep their order."""
    if not isinstance(e, sp.Mul):
        return [e]

    def place(factor: Term) -> tuple[int, str]:
        base = factor.base if factor.is_Pow else factor
        if not factor.is_commutative or isinstance(
            base, sp.Sum | sp.Product | sp.Derivative | sp.Trace
        ):
            return 7, ""
        if isinstance(base, sp.Indexed):
            return 4, base.base.name
        if base.is_number or base.is_Symbol:
            return 0 if base.is_number else 1, ""
        is_bracket = base.is_Add or base.is_Mul
        if base.has(sp.Indexed):
            return 6 if is_bracket else 5, ""
        return 3 if is_bracket else 2, ""

    return sorted((inner for factor in e.args for inner in _factors(factor)), key=place)


def _terms(e: Term) -> list[Term]:
    """Sympy's own order means nothing to a reader; any other was chosen, and is kept."""
    terms = list(e.args)
    in_sympy_order = sorted(terms, key=lambda part: (not part.is_Number, _args_sortkey(part)))
    # An order that starts with a name was chosen too, or is as good as any.
    if terms == in_sympy_order and (len(terms) == 2 or type(terms[0]).__name__ != "Named"):
        terms.sort(key=lambda part: (_is_negative(part), bool(part.is_Number), _TEXT(part)))
    return terms


class _Text(_Printer):
    relations = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥", "<": "<", ">": ">"}  # noqa: RUF012
    forms = {  # noqa: RUF012
        "abs": "|{}|",
        "call": "({})",
        "cell": ", ",
        "dot": "·",
        "every": "{} for every {}",
        "group": "({})",
        "matrix": "[{}]",
        "minus": "−",
        "nabla": "∇",
        "norm": "‖{}‖",
        "ones": "𝟙",
        "partial": "∂/∂{}",
        "range": "{}={}..{}",
        "root": "√({})",
        "row": "; ",
        "limits": "[{}={}..{}]",
        "Sum": "Σ",
        "Product": "Π",
        "and": " and ",
        "at": "[{} at {}]",
        "has": "{} has {}",
        "mean": "mean {}",
        "moment": "{}",
        "random": "{} is random",
        "uncorrelated": " (uncorrelated)",
        "unit": "I[:, {}]",
        "variance": "variance {}",
        "whole": "{} is a whole number",
        "times": " ",
        "transpose": "{}ᵀ",
    }

    def name(self, name: str) -> str:
        if call := re.fullmatch(r"([^(]*[^(_^])\((.*)\)", name):  # As f_1(x_i) is.
            return f"{self.name(call[1])}({', '.join(map(self.name, call[2].split(', ')))})"
        stem, accent, subscript = _name_parts(name)
        letter = _greek(stem) + ACCENTS.get(accent, "")
        letter, subscript = normalize("NFC", letter), _greek(subscript)
        return self.script(letter, subscript, raised=False) if subscript else letter

    def script(self, base: str, script: str, raised: bool) -> str:
        small = sup if raised else {**sub, ",": ",", "j": "ⱼ"}
        script = script.replace("−", "-")
        if all(small.get(c) for c in script):
            return base + "".join(small[c] for c in script)
        return base + ("^" if raised else "_") + (script if script.isalnum() else f"({script})")

    def fraction(self, above: list[Term], below: list[Term]) -> tuple[str, int]:
        top = self(above[0], POWER) if len(above) == 1 else self.factors(above)
        top = (
            f"({top})"
            if above[1:] and isinstance(above[-1], sp.Sum | sp.Product | sp.Derivative)
            else top
        )
        bottom = self(below[0], POWER) if len(below) == 1 else f"({self.factors(below)})"
        return f"{top}/{bottom}", PRODUCT

    def series(self, sign: str, index: Term, low: Term, high: Term) -> str:
        if low == 1 and str(high) in self.counts:
            return self.script(sign, self(index), raised=False)
        return super().series(sign, index, low, high)


class _Latex(_Printer):
    relations = {"==": "=", "!=": r"\neq", "<=": r"\le", ">=": r"\ge", "<": "<", ">": ">"}  # noqa: RUF012
    forms = {  # noqa: RUF012
        "abs": r"\left|{}\right|",
        "call": r"\left({}\right)",
        "cell": " & ",
        "dot": r" \cdot ",
        "every": r"{} \text{{ for every }} {}",
        "group": r"\left({}\right)",
        "matrix": r"\begin{{bmatrix}} {} \end{{bmatrix}}",
        "minus": "-",
        "nabla": r"\nabla",
        "norm": r"\left\|{}\right\|",
        "ones": r"\mathbf{1}",
        "partial": r"\frac{{\partial}}{{\partial {}}}",
        "range": r"{} = {}, \dots, {}",
        "root": r"\sqrt{{{}}}",
        "row": r" \\[1ex] ",
        "limits": "_{{{}={}}}^{{{}}}",
        "Sum": r"\sum",
        "Product": r"\prod",
        "and": r" \text{ and }",
        "at": r"\left.{}\right|_{{{}}}",
        "has": r"{} \text{{ has }} {}",
        "mean": r"\text{{mean }} {}",
        "moment": r"\operatorname{{{}}}",
        "random": r"{} \text{{ is random}}",
        "uncorrelated": r" \text{ (uncorrelated)}",
        "unit": "I_{{:,{}}}",
        "variance": r"\text{{variance }} {}",
        "whole": r"{} \text{{ is a whole number}}",
        "times": " ",
        "transpose": r"{}^{{\top}}",
    }

    def name(self, name: str) -> str:
        stem, accent, subscript = _name_parts(name)
        if stem in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "log", "det", "atan"):
            stem = "\\" + stem.replace("atan", "arctan")
        elif _greek(stem) != stem:
            stem = translate(stem)
        elif len(stem) > 1 and stem.isalnum():
            stem = rf"\mathrm{{{stem}}}"
        letter = rf"\{accent}{{{stem}}}" if accent else stem
        if _greek(subscript) != subscript:
            subscript = translate(subscript)
        return self.script(letter, subscript, raised=False) if subscript else letter

    def _form(self, form: str, *parts: str) -> str:
        """Brackets stretch only around something tall."""
        printed = super()._form(form, *parts)
        is_tall = any(
            tall in printed for tall in (r"\sum", r"\prod", r"\frac", r"\begin", r"\sqrt")
        )
        return printed if is_tall else printed.replace(r"\left(", "(").replace(r"\right)", ")")

    def script(self, base: str, script: str, raised: bool) -> str:
        return f"{base}{'^' if raised else '_'}{{{script}}}"

    def fraction(self, above: list[Term], below: list[Term]) -> tuple[str, int]:
        operator = [factor for factor in above[-1:] if isinstance(factor, sp.Sum)]
        if operator and all(factor.is_Atom for factor in below):
            return f"{self.fraction(above[:-1], below)[0]} {self(*operator)}", PRODUCT
        top, bottom = (
            self(*part) if len(part) == 1 else self.factors(part) for part in (above, below)
        )
        return rf"\frac{{{top}}}{{{bottom}}}", OPERATOR


class _Marked(_Text):
    """Text in which control characters mark out each matrix, for a terminal to stack its rows."""

    forms = _Text.forms | {"matrix": "\f{}\f", "row": "\n", "cell": "\t"}


_TEXT, _LATEX, marked = _Text(), _Latex(), _Marked()
_TEXT_WITH_N = _Text(counts=("N",))


def text(e: Term) -> str:
    """One line of Unicode.

    >>> x, (i, N) = sp.IndexedBase("x"), sp.symbols("i N", integer=True)
    >>> text(sp.Sum((x[i] - sp.Symbol("mu_X")) ** 2, (i, 1, N)) / N)
    '(Σᵢ (xᵢ − μ_X)²)/N'
    """
    return texts(e)[0]


def texts(*terms: Term) -> list[str]:
    """Terms that are read together. Beside an N, a sum to n says where it ends."""
    has_N = any(str(symbol) == "N" for e in terms for symbol in sp.S(e).atoms(sp.Symbol))
    return [*map(_TEXT_WITH_N if has_N else _TEXT, terms)]


def name_text(name: str) -> str:
    return _TEXT.name(name)


def latex(e: Term) -> str:
    return _LATEX(e)
