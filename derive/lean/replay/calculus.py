"""The rules of derivatives and gradients, of terms that are polynomials in the variable."""

from derive.errors import ExportError
from derive.lean.replay.chance import ChanceReplay
from derive.lean.replay.proof import ForEach, Have
from derive.lean.replay.ring import Elimination, equation, rewriting
from derive.lean.syntax import ONE, REAL, ZERO, Tree, applied, bind, call, local


class CalculusReplay(ChanceReplay):
    def derivative_rule(self, atom: Tree) -> Elimination | None:
        function, point = atom.args
        body = applied(function, t := local(REAL, [atom]))
        parts = self.monomials(body, t)
        if any(part.term != ONE and {*part.factors} != {t} for part in parts):
            raise ExportError(
                "it differentiates something that is not a polynomial in the variable"
            )
        coefficients = {len(part.factors): part.coefficient for part in parts}
        # Horner's form, its value at the point, and its slope there.
        form, value, slope, proof = ZERO, ZERO, ZERO, "slope_nil"
        for power in range(max(coefficients, default=-1), -1, -1):
            c = coefficients.get(power, ZERO)
            form, value, slope = c + t * form, c + point * value, value + point * slope
            proof = f"(slope_cons {proof})"
        same = self.equal(body, form)
        return same and rewriting(atom, slope, "deriv_congr", ForEach(t, same), proof)

    def gradient_rule(self, letter: Tree) -> Have | None:
        function, point = letter.args
        direction = local(letter.sort, [letter])
        t = local(REAL, [letter, direction])
        change = call("deriv", bind(t, applied(function, point + t * direction)), ZERO)
        value = self.read_off(change, direction)
        same = value and self.equal(change, call("tr", direction.T * value))
        return (
            value and same and equation(letter, value, "gradient_tested", ForEach(direction, same))
        )
