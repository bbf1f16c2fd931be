"""The rules of derivatives and gradients."""

from derive.errors import ExportError
from derive.lean.replay.chance import ChanceReplay
from derive.lean.replay.proof import ForEach, Have, Proof
from derive.lean.replay.ring import Elimination, equation, rewriting
from derive.lean.replay.sums import summed
from derive.lean.syntax import (
    ONE,
    PROP,
    REAL,
    WHOLE,
    ZERO,
    Tree,
    applied,
    bind,
    call,
    local,
    number,
    substituted,
)


class CalculusReplay(ChanceReplay):
    def derivative_rule(self, atom: Tree) -> Elimination:
        function, point = atom.args
        t = local(REAL, [atom])
        fact = self._slope(applied(function, t), t, point)
        return rewriting(atom, _rate(fact), "deriv_is", fact)

    def _slope(self, body: Tree, t: Tree, point: Tree) -> Have:
        """`HasSlope`: at once for a polynomial in t, and otherwise by the rule for its form."""

        def has(slope: Tree, *proof: Proof) -> Have:
            return Have(call("HasSlope", bind(t, body), point, slope, sort=PROP), *proof)

        def like(other: Tree, same: Proof = "(fun _ => by ring)") -> Have:
            fact = self._slope(other, t, point)
            return has(_rate(fact), "slope_congr", same, fact)

        if found := self._of_polynomial(body, t, point):
            return has(*found)
        if unfolded := self.unfolded(body):
            return like(unfolded, "(fun _ => rfl)")
        first, last = body.args[0], body.args[-1]
        match body.op:
            case "neg":
                return like(-ONE * first)
            case "-":
                return like(first + -ONE * last)
            case "^":
                return like(first ** (body.number - 1) * first if body.number > 1 else first)
            case "/" if first != ONE:
                return like(first * (ONE / last), "(fun _ => as_product)")
            case "+" | "*":
                f, g = (self._slope(part, t, point) for part in body.args)
                if body.op == "+":
                    return has(_rate(f) + _rate(g), "slope_add", f, g)
                u, v = (substituted(part, {t: point}) for part in body.args)
                return has(_rate(f) * v + u * _rate(g), "slope_mul", f, g)
            case "sum":
                self.entered(i := local(WHOLE, [t, body], *body.args[:2]))
                each = self._slope(applied(last, i), t, point)
                return has(summed(i, _rate(each)), "slope_sum", ForEach(i, each))
        if not (outer := self._of_function(body.op, substituted(last, {t: point}))):
            raise ExportError(f"the prelude has no rule for this derivative of `{body.op}`")
        inner = self._slope(last, t, point)
        return has(_rate(inner) * outer[0], "slope_chain", inner, outer[1])

    def _of_polynomial(self, body: Tree, t: Tree, point: Tree) -> tuple[Tree, Proof] | None:
        parts = self.monomials(body, t)
        if any(part.term != ONE and {*part.factors} != {t} for part in parts):
            return None
        coefficients = {len(part.factors): part.coefficient for part in parts}
        # Horner's form, its value at the point, and its slope there.
        form, value, slope, proof = ZERO, ZERO, ZERO, "slope_nil"
        for power in range(max(coefficients, default=-1), -1, -1):
            c = coefficients.get(power, ZERO)
            form, value, slope = c + t * form, c + point * value, value + point * slope
            proof = f"(slope_cons {proof})"
        same = self.equal(body, form)
        return same and (slope, ("slope_congr", ForEach(t, same), proof))

    def _of_function(self, op: str, at: Tree) -> tuple[Tree, Proof] | None:
        slopes = {"exp": call("exp", at), "sin": call("cos", at), "cos": -call("sin", at)}
        if op in slopes:
            return slopes[op], f"(Functions.{op}_slope _)"
        if op not in ("/", "log", "sqrt") or not (apart := self.nonzero(at)):
            return None
        if op == "/":
            return -((ONE / at) ** 2), ("slope_reciprocal", apart)
        if not (sign := self.nonneg(at)):
            return None
        positive = "is_positive", sign, apart
        if op == "log":
            return ONE / at, ("Functions.log_slope", positive)
        return ONE / (number(2) * call("sqrt", at)), ("slope_sqrt", positive)

    def gradient_rule(self, letter: Tree) -> Have | None:
        function, point = letter.args
        direction = local(letter.sort, [letter])
        t = local(REAL, [letter, direction])
        change = call("deriv", bind(t, applied(function, point + t * direction)), ZERO)
        value = self.read_off(change, direction)
        if not (value and (same := self.equal(change, call("tr", direction.T * value)))):
            return None
        return equation(letter, value, "gradient_tested", ForEach(direction, same))


def _rate(fact: Have) -> Tree:
    return fact.statement.args[2]
