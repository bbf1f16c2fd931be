"""SD(b) is the root of Var(b). SE(b) and V̂ar(b) are the same, with an estimate in place of σ."""

import re
from typing import NamedTuple

from derive.notes.meaning.environment import Environment
from derive.notes.read import words
from derive.notes.read.nodes import (
    BAR,
    BLANK,
    HAT,
    SIZES,
    TWO,
    Apply,
    Bracket,
    Builtin,
    MomentOf,
    Name,
    Node,
    Numeral,
    Pow,
    applied_name,
    around,
)

_ESTIMATE = re.compile(f"([αβθ]{HAT}|b)([0-9ijk]?)")
_ESTIMATE_OF_SIGMA = re.compile(f"(s|σ{HAT})(_[eεuE])?|S_[eE]|SER|RSE")
_MEAN_SQUARE = re.compile("MSE|MS_(E|[Rr]es)")
_DEVIATION = re.compile(r"(?i)s\.?t?d\.?(ev)?")
_ERROR = re.compile(rf"(?i)s\.?e\.?{HAT}?|sd{HAT}")
_ESTIMATED_MOMENT = re.compile(f"(?i)(v|var|cov){HAT}")


class Dispersion(NamedTuple):
    formula: Node
    may_be_estimated: bool


def _deviation(operand: Node) -> Node:
    return Builtin("sqrt", MomentOf("Var", BLANK, operand))


def _by_letter(letter: Node, operand: str) -> Dispersion | None:
    """σ or s, with a coefficient as its subscript or in its bracket."""
    is_estimated = bool(_ESTIMATE_OF_SIGMA.fullmatch(letter.key))
    found = _ESTIMATE.fullmatch(operand.replace("_", ""))
    if not (found and (is_estimated or letter.key == "σ")) or found[0] == "b":
        return None
    index = (Numeral(k) if k.isdecimal() else Name(k) for k in found[2])
    return Dispersion(_deviation(Name(found[1], *index)), is_estimated)


def _by_word(head: Node, items: tuple[Node, ...]) -> Dispersion | None:
    if _ESTIMATED_MOMENT.fullmatch(head.key) and len(items) <= 2:
        return Dispersion(MomentOf("Cov" if items[1:] else "Var", BLANK, *items), True)
    if items[1:]:
        return None
    if _DEVIATION.fullmatch(head.key) or _ERROR.fullmatch(head.key):
        return Dispersion(_deviation(items[0]), not _DEVIATION.fullmatch(head.key))
    return _by_letter(head, items[0].key)


def _dispersion(part: Node, environment: Environment) -> Dispersion | None:
    """What a name or a call measures, unless the notes have a formula for it."""
    if isinstance(part, Name) and part.args and not environment.definition(part):
        return _by_letter(part.with_args(), "".join(arg.key for arg in part.args))
    if not isinstance(part, Apply):
        return None
    is_squared = isinstance(part.first, Pow) and part.first.second == TWO
    head, items = part.first.first if is_squared else part.first, part.args[2:]
    found = _by_word(head, items) if isinstance(head, Name) else None
    if not found or environment.definition(applied_name(head, items)):
        return None
    formula = around(part.second, Bracket(found.formula))
    return found._replace(formula=Pow(formula, TWO) if is_squared else formula)


def _squared_root(part: Node) -> Node | None:
    is_a_square = isinstance(part, Pow) and part.second == TWO
    root = part.first.bare if is_a_square else part
    is_undone = is_a_square and root.text == "sqrt" and isinstance(root.first, MomentOf)
    return root.first if is_undone else None


def _sigma(environment: Environment) -> Node:
    """The name under which the notes last stated a variance."""
    stated = (fact.relation.second for fact in environment.facts if fact.moment and fact.is_usable)
    names = [name for value in stated for name in value.names if name.text == "σ"]
    return names[-1] if names else Name("σ")


def _is_an_estimate(scale: Node, environment: Environment) -> bool:
    """Whether the notes leave s or MSE as usual: a mean square of residuals, or its root."""
    formula = environment.definition(scale)
    if formula is None:
        return "spread of data" not in environment.mentions
    body = formula.body.bare
    if isinstance(body, Name):
        return _is_an_estimate(body, environment.forgetting(scale))
    has_root = any(part.text == "sqrt" for part in body.walk())
    is_square = formula.is_square or bool(_MEAN_SQUARE.fullmatch(scale.key))
    is_a_mean = any(name.key in (*SIZES, "MSE", "df") for name in body.names)
    return has_root != is_square and is_a_mean and not any(BAR in n.text for n in body.names)


def spelt_out(relation: Node, lead: str, environment: Environment) -> Node | None:
    found = {p: each for p in relation.walk() if (each := _dispersion(p, environment))}
    if not found or words.ANOTHER_FIT.search(lead) or words.ANOTHER_ERROR.search(lead):
        return None
    if any(BAR in name.text for each in found.values() for name in each.formula.names[:1]):
        return None  # The words say how many data a mean is of.
    plain = relation.rewritten(lambda p: found[p].formula if p in found else None)
    plain = plain.rewritten(_squared_root)
    if not any(each.may_be_estimated for each in found.values()):
        return plain
    if relation.text != "=" or relation.has(MomentOf):
        return None
    sigma = _sigma(environment)
    scales: dict[Node, Node] = {
        n: sigma for n in plain.names if _ESTIMATE_OF_SIGMA.fullmatch(n.key)
    }
    scales |= {n: Pow(sigma, TWO) for n in plain.names if _MEAN_SQUARE.fullmatch(n.key)}
    has_sigma = any(name.text == "σ" for name in plain.names)
    if not scales:  # Some call the deviation itself a standard error.
        is_true_error = has_sigma and not any(HAT in part.first.text for part in found)
        are_all_estimates = all(each.may_be_estimated for each in found.values()) and all(
            side.has(MomentOf) for side in plain.args
        )
        return plain if is_true_error or are_all_estimates else None
    is_one_estimate = len(scales) == 1 and all(_is_an_estimate(s, environment) for s in scales)
    return plain.rewritten(scales.get) if is_one_estimate and not has_sigma else None
