"""The kernel against sympy.simplify on a lecture's derivation, and `provenfit prove` as a whole.

The steps are those of Ilias Bilionis's ME 297 lecture on regression with one variable.
"""

import signal
import sys
from itertools import pairwise

import sympy as sp

from derive import prove
from tests.benchmarks.harness import best_process, record, seconds

CAP = 10

x, y = sp.IndexedBase("x"), sp.IndexedBase("y")
i, N = sp.symbols("i N", integer=True, positive=True)
a, b = sp.symbols("a b", real=True)


def S(summand):
    return sp.Sum(summand, (i, 1, N))


def lecture_steps():
    """Pairs of terms that the lecture says are equal, with every definition written out.

    A step that only opens a definition then has the same term on both sides.
    """
    X, Y, XX, XY = S(x[i]), S(y[i]), S(x[i] ** 2), S(x[i] * y[i])
    mx, my, miss = X / N, Y / N, a * x[i] + b - y[i]
    dx, dy = x[i] - mx, y[i] - my
    sx, sy, sxy = sp.sqrt(S(dx**2) / N), sp.sqrt(S(dy**2) / N), S(dx * dy) / N
    rho = sxy / (sx * sy)
    k = rho * sy / sx
    loss = S(miss**2)
    chains = [
        [*[sp.Derivative(loss, a)] * 2, S(sp.Derivative(miss**2, a)), S(2 * miss * x[i]),
         2 * S(a * x[i] ** 2 + b * x[i] - y[i] * x[i]), 2 * (a * XX + b * X - XY)],
        [*[sp.Derivative(loss, b)] * 2, S(sp.Derivative(miss**2, b)), S(2 * miss), 2 * S(miss),
         2 * (a * X + b * N - Y)],
        [(Y - a * X) / N, Y / N - a * X / N, my - a * mx],
        # A chain of equations, as left side minus right side, times what it was divided by.
        [a * XX + (my - a * mx) * X - XY, a * (XX - mx * X) - (XY - my * X),
         N * (a * (XX - mx * X) / N - (XY / N - my * X / N)),
         N * (a * (XX / N - mx * X / N) - (XY / N - my * X / N)),
         *[N * (a * (XX / N - mx**2) - (XY / N - my * mx))] * 2],
        [sx**2, XX / N - mx**2],
        [sxy, XY / N - mx * my],
        [sxy / sx**2, k],
        [*[S((k * x[i] + my - k * mx - y[i]) ** 2)] * 3, S((k * dx - dy) ** 2),
         S((k**2 * dx**2 + dy**2 + 2 * k * dx * dy) ** 2),
         k**2 * S(dx**2) + S(dy**2) - 2 * k * S(dx * -dy),
         k**2 * N * sx**2 + N * sy**2 + 2 * k * N * sxy,
         N * (sy**2 + rho**2 * sy**2 - 2 * rho * sy / sx * sxy),
         N * (sy**2 + rho**2 * sy**2 - 2 * rho**2 * sy**2), N * (sy**2 - rho**2 * sy**2),
         N * (1 - rho**2) * sy**2],
    ]  # fmt: skip
    return [step for chain in chains for step in pairwise(chain)]


def out_of_time(*_):
    raise TimeoutError


def simplifies_to_zero(lhs, rhs):
    signal.signal(signal.SIGALRM, out_of_time)
    signal.alarm(CAP)
    try:
        return sp.simplify(lhs - rhs) == 0
    except Exception:  # It raises StopIteration on some of these.
        return False
    finally:
        signal.alarm(0)


def main():
    steps, verdicts, zeros = lecture_steps(), [], []
    prove(S(a * y[i]), a), simplifies_to_zero(S(a * y[i]), a)  # Both load their modules.
    sp.core.cache.clear_cache()
    ours = seconds(lambda: verdicts.extend(prove(*step).status for step in steps))
    sp.core.cache.clear_cache()
    theirs = seconds(lambda: zeros.extend(simplifies_to_zero(*step) for step in steps))
    assert "undecided" not in verdicts
    decided = f"{verdicts.count('proved')} proved, {verdicts.count('refuted')} refuted"
    importing = best_process([sys.executable, "-c", "import sympy"])
    command = best_process([sys.executable, "-m", "derive", "prove"])
    rows = [
        [f"{len(steps)} steps of a lecture", f"{ours:.2f} s: {decided}",
         f"`sympy.simplify`, {theirs:.1f} s: {sum(zeros)} proved", f"{theirs / ours:.0f}× faster"],
        ["`provenfit prove`, whole process", f"{command:.2f} s",
         f"`import sympy`, {importing:.2f} s", f"{command / importing:.1f}× as long"],
    ]  # fmt: skip
    method = (
        "The steps are from Ilias Bilionis's ME 297 lecture, with every definition written out, run"
        f" once each from empty caches; `simplify` gets {CAP} s a step. Processes: best of 5."
    )
    record("prove", ["Work", "provenfit", "Against", "Ratio"], rows, method, ["sympy"])


if __name__ == "__main__":
    main()
