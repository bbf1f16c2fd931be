"""Theorems, and the three rules that make them: `deduce`, `instantiate` and `conclude`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from importlib import import_module
from itertools import pairwise
from typing import NamedTuple, NoReturn, final
from weakref import WeakKeyDictionary

import sympy as sp

from derive import display
from derive.errors import ShapeError, Undecided
from derive.kernel.chance import Randomness, averaged
from derive.kernel.decide import decide
from derive.kernel.scalars import MAX_PARTS
from derive.kernel.terms import Definition, Term, is_matrix, substitute, term


class _Content(NamedTuple):
    statement: Term
    hypotheses: tuple[Term, ...]
    uses: tuple["Theorem", ...] = ()
    steps: tuple["Theorem", ...] = ()
    reason: str = ""
    name: str = ""
    folded: frozenset[Definition] = frozenset()
    values: tuple[tuple[Term, Term], ...] = ()


# Kept beside the theorems and not in them, so that a copied or forged object states nothing.
_contents: WeakKeyDictionary["Theorem", _Content] = WeakKeyDictionary()


@final
class Theorem:
    """A relation that holds for all real values that meet its hypotheses, and so for every N."""

    __slots__ = ("__weakref__",)

    def __new__(cls, *args: object, **kwargs: object) -> "Theorem":
        raise TypeError("only the kernel makes a Theorem: use derive.prove or derive.calc")

    def __init_subclass__(cls) -> NoReturn:
        raise TypeError("Theorem cannot be subclassed")

    @property
    def statement(self) -> Term:
        """The sympy equation or inequality that was proved."""
        return _contents[self].statement

    @property
    def hypotheses(self) -> tuple[Term, ...]:
        """What was assumed, and what its divisions, roots and inverses need."""
        return _contents[self].hypotheses

    @property
    def steps(self) -> tuple["Theorem", ...]:
        """The steps of the proof, each a Theorem. A single step is its own proof."""
        return _contents[self].steps or (self,)

    @property
    def uses(self) -> tuple["Theorem", ...]:
        """The theorems that this one cites."""
        return _contents[self].uses

    @property
    def reason(self) -> str:
        """Words for the reader. The kernel does not rely on them."""
        return _contents[self].reason

    @property
    def name(self) -> str:
        """Its name, if it was given one."""
        return _contents[self].name

    @property
    def folded(self) -> frozenset[Definition]:
        """The definitions that the kernel did not open to prove this step."""
        return _contents[self].folded

    @property
    def values(self) -> dict[Term, Term]:
        """If it is an instance of the theorem that it cites, what was put for each symbol."""
        return dict(_contents[self].values)

    def lean(self) -> str:
        """A Lean 4 file that states and proves it, and needs nothing but Lean.

        Raises:
            DeriveError: It cannot be exported. The message says why.
        """
        # By name: the exporter is built on the kernel, and is no part of it.
        return str(import_module("derive.lean").source(self))

    def titled(self, name: str, reason: str) -> "Theorem":
        """The same theorem under a name, with a sentence that says what it means."""
        return _make(_contents[self]._replace(steps=self.steps, name=name, reason=reason))

    def __repr__(self) -> str:
        return display.theorem_text(self)

    def _repr_latex_(self) -> str:
        return f"$${display.provided_latex(self.statement, self.hypotheses)}$$"


def _make(content: _Content) -> Theorem:
    theorem = object.__new__(Theorem)
    _contents[theorem] = content
    return theorem


def _distinct(items: Iterable[Term]) -> tuple[Term, ...]:
    return tuple(item for item in dict.fromkeys(items) if item is not sp.true)


def _joined(contents: Iterable[_Content], hypotheses: Sequence[Term]) -> Randomness:
    """A theorem takes as fixed whatever it does not declare. More hypotheses must not undo that."""
    joined = Randomness(hypotheses)
    for content in contents if joined.declared else ():
        own = Randomness(content.hypotheses)
        changed = joined.tied | (joined.varying - own.varying)
        changed |= {name for name, e in own.naming.items() if joined.naming.get(name) != e}
        inside = own.with_sources(averaged(content.statement, *content.hypotheses))
        if inside and (names := sorted(map(str, changed & (inside | own.parameters)))):
            raise Undecided(f"{names[0]} is fixed in one theorem and random in another")
    return joined


def deduce(
    claim: Term,
    given: Iterable[Term] = (),
    using: Sequence[Theorem] = (),
    *,
    reason: str = "",
    folded: Collection[Definition] = (),
    parts: int = MAX_PARTS,
) -> Theorem:
    """Prove a claim from assumptions and earlier theorems, or raise Undecided.

    Definitions in `folded` are not opened: the claim is proved whatever their values are.
    The kernel gives up once it has written out so many `parts`.
    """
    given, cited = [*map(term, given)], [_contents[theorem] for theorem in using]
    assumed = _distinct([*given, *(h for c in cited for h in c.hypotheses)])
    # An assumed equation has done its work in the theorem that assumed it.
    inherited = [h for h in assumed if h in given or not isinstance(h, sp.Eq)]
    known = [content.statement for content in cited]
    randomness, needed, folded = _joined(cited, assumed), [], frozenset(folded)
    if claim not in known:
        needed = decide(claim, [*inherited, *known], folded, randomness, parts)
    hypotheses = _distinct([*assumed, *needed])
    return _make(_Content(claim, hypotheses, tuple(using), reason=reason, folded=folded))


def instantiate(theorem: Theorem, values: Mapping[Term, Term]) -> Theorem:
    """The theorem with scalar terms in place of symbols that may take any value."""
    for symbol, value in values.items():
        if not symbol.is_Symbol or symbol.assumptions0 != {"commutative": True} or is_matrix(value):
            raise Undecided(f"{symbol} is not free to take any value")
    content = _contents[theorem]
    if Randomness(content.hypotheses).declared:
        raise Undecided("a theorem about random variables cannot be instantiated")
    statement, *hypotheses = (
        substitute(e, values) for e in (content.statement, *content.hypotheses)
    )
    return _make(_Content(statement, tuple(hypotheses), (theorem,), values=tuple(values.items())))


def _require_one_shape(relations: Sequence[Term]) -> None:
    """0 stands for a matrix of any shape, so a chain could change its shape there."""
    sides = (side for relation in relations for side in relation.args)
    shaped = (e for e in sides if e is not sp.S.Zero and not isinstance(e, sp.Derivative))
    shapes = {e.shape if is_matrix(e) else (1, 1) for e in shaped}
    if len(shapes) > 1 and any(relation.rhs is sp.S.Zero for relation in relations[:-1]):
        raise ShapeError("the shapes do not match on the two sides of a 0")


def conclude(steps: Sequence[Theorem], linked: int = 1) -> Theorem:
    """Join steps into a proof. The last `linked` of them run a = b ≤ c ..., which gives a ≤ c."""
    contents = [_contents[step] for step in steps]
    relations = [content.statement for content in contents[-linked:]]
    if any(first.rhs != second.lhs for first, second in pairwise(relations)):
        raise Undecided("a step does not start where the one before it ended")
    _require_one_shape(relations)
    kinds = {type(relation) for relation in relations} - {sp.Eq}
    if len(kinds) > 1 and kinds not in ({sp.Le, sp.Lt}, {sp.Ge, sp.Gt}):
        raise Undecided("the inequalities of a chain must point the same way")
    if sp.Ne in kinds and len(relations) > 1:
        raise Undecided("≠ does not chain")
    kind = next((k for k in (sp.Lt, sp.Gt, sp.Le, sp.Ge, sp.Ne) if k in kinds), sp.Eq)
    statement = kind(relations[0].lhs, relations[-1].rhs, evaluate=False)
    hypotheses = _distinct(h for content in contents for h in content.hypotheses)
    _joined(contents, hypotheses)
    uses = _distinct(used for content in contents for used in content.uses if used not in steps)
    return _make(_Content(statement, hypotheses, uses, tuple(steps)))
