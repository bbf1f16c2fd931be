"""Give a parsed formula its meaning: unfold names, bind indices and tell calls from products."""

import re
from collections.abc import Mapping
from enum import IntEnum
from itertools import count

from derive.notes.causes import Cause
from derive.notes.meaning import conventions
from derive.notes.meaning.choices import Choices
from derive.notes.meaning.environment import Abbreviation, Environment
from derive.notes.meaning.reach import (
    differentiated,
    free_indices,
    narrowed,
    widened,
    with_longer_sum,
)
from derive.notes.meaning.symbols import Range, is_capital
from derive.notes.read.nodes import (
    BAR,
    BLANK,
    DOTS,
    HAT,
    HOLE,
    ONE,
    RANGED,
    SIZES,
    TWO,
    Add,
    Angles,
    Apply,
    Beside,
    Binder,
    Bracket,
    Bracketless,
    Builtin,
    Call,
    Derivative,
    Div,
    Entry,
    Index,
    Listed,
    Mean,
    Moment,
    Mul,
    Name,
    Neg,
    Node,
    Numeral,
    Opaque,
    Pow,
    Prime,
    Relation,
    Slash,
    Special,
    Stack,
    Transpose,
    Unfolded,
    applied_name,
    over,
    product,
    unsigned,
)
from derive.notes.read.tokens import Unreadable

MAX_NODES = 20_000
MAX_NESTING = 100
EACH = "∑"  # Stands for the index that a sum such as Σxy leaves unwritten.
ROOT = "^½"  # Ends the name of a matrix's square root.
_DATA, _PERHAPS_DATA = frozenset("xyzXYeε"), frozenset("dftuvwr")
_SPECIAL = {"I": "I", "1": "1", "ι": "1", "0": "0"}
_FITTED = re.compile(rf"[yY]{HAT}|[er]{HAT}?|[εu]{HAT}|[A-Z]{{2,}}")

Bindings = Mapping[str, Node]
_UNBOUND: Bindings = {}


class Depth(IntEnum):
    """How much is unfolded. What holds with less unfolded holds with more."""

    WRITTEN = 0  # Only what a derivative or a call needs.
    SECTION = 1  # This section's definitions, and statistics such as x̄.
    BOOK = 2  # Earlier definitions too.
    CONTEXT = 3  # The usual names of the linear model too.
    VALUES = 4  # As SECTION, with the numbers of a worked example in place of their names.


class Expansion:
    """Turns parsed trees into trees whose names are all free, for one reading of one step."""

    def __init__(
        self,
        environment: Environment,
        choices: Choices,
        depth: Depth,
        step: Node,
        held: frozenset[str],
    ) -> None:
        self.environment, self.symbols = environment, environment.symbols
        self.choices, self.depth, self.step = choices, depth, step
        self.held = held  # Variables of differentiation, which no definition replaces.
        self.loose = set(free_indices(step, self.symbols))
        self.used: dict[str, Abbreviation] = {}
        self.folded: set[str] = set()  # The names that a greater depth would unfold.
        self.guesses: set[str] = set()  # The ranges that the notes do not give.
        self.random: set[str] = set()  # Folded names that stand for something random.
        self.ranges: dict[str, Range] = {}  # Of each index letter, within this step.
        self.roots: dict[str, Node] = {}
        self.unfolding: list[str] = []
        self.variables: list[Node] = []  # Those of the derivatives around the present node.
        self.known: dict[object, tuple[Node, int]] = {}  # Each unfolded name, and its size.
        self.budget, self.nesting, self.serials = MAX_NODES, 0, count()

    def whole(self, relation: Node) -> Node:
        """The meaning of a relation. Beside its square root, a matrix is the square of that."""
        self.budget = MAX_NODES
        tree = self(relation)
        self.roots |= {n.text.removesuffix(ROOT): n for n in tree.names if n.text.endswith(ROOT)}
        return tree.rewritten(self.squared_root) if self.roots else tree

    def squared_root(self, part: Node) -> Node | None:
        root = self.roots.get(part.key) if isinstance(part, Name) else None
        return root and Unfolded(part.key, Mul(root, root))

    def __call__(self, node: Node, bound: Bindings = _UNBOUND) -> Node:
        self.budget -= 1
        if self.budget < 0 or self.nesting > MAX_NESTING:
            limit = f"{MAX_NODES:,} terms, or {MAX_NESTING} deep"
            raise Unreadable(f"its definitions unfold past the limit of {limit}", Cause.LIMIT)
        self.nesting += 1
        try:
            return self.meaning(node, bound) or node.with_args(*(self(a, bound) for a in node.args))
        finally:
            self.nesting -= 1

    def meaning(self, node: Node, bound: Bindings) -> Node | None:
        """None if the node means what it says."""
        match node:
            case Name():
                return self.name(node, bound)
            case Bracket(inner):
                return self(inner, bound)
            case Add():
                return self.add(node.args, bound)
            case Binder(kind) if kind in RANGED:
                return self.ranged(node, bound)
            case Binder(kind, body):
                return Call(kind, self(body, bound))
            case Angles(body) if not self.symbols.are_angles_means:
                self.random |= {name.text for name in body.names}
                return self(Moment("E", BLANK, body), bound)
            case Mean(body) | Angles(body):
                total = self.ranged(over("sum", body), bound)
                return Div(total, _length(*total.args[2:4]))
            case Apply(head, scripts):
                return self.apply(head, scripts, node.args[2:], bound)
            case Derivative():
                return self.derivative(node, bound)
            case Moment():
                return self.moment(node, bound)
            case Opaque():
                return self.opaque(node, bound)
            case Slash():
                return self(self.slash(*node.args), bound)
            case Bracketless(function):
                reach = 1 if node.args[1:] and self.choices.maybe("log ab is (log a)b") else None
                factors = node.args[:reach]
                return self(
                    product(Builtin(function, product(*factors)), *node.args[len(factors) :]), bound
                )
            case Prime(base):
                return self.prime(base, bound)
            case Transpose(base) if node.text in bound:  # λ^t in a sum over t.
                return self(Pow(base, Name(node.text)), bound)
            case Pow(base, exponent):
                return self.power(base, exponent, bound)
            case Entry(base):
                return Entry(self(base, bound), *(self.index(i, bound) for i in node.args[1:]))
            case Listed(row):
                row = self(row, bound)
                return Transpose(row) if self.choices.maybe("(a, b) is a column") else row
        if node == DOTS:
            raise Unreadable("cannot tell what the dots stand for")
        return None

    def slash(self, top: Node, first: Node, *rest: Node) -> Node:
        """1/2 x and 1/n Σx are products, and a/bc is a/(bc). The other reading is a rival."""
        if not rest:
            return Div(top, first)
        is_factor = isinstance(unsigned(top), Numeral) and isinstance(first, Numeral)
        is_factor |= isinstance(rest[0], Binder | Bracket | Moment)
        if is_factor != self.choices.maybe("a/bc is read the other way"):
            return Mul(Div(top, first), *rest)
        return Div(top, Mul(first, *rest))

    def prime(self, base: Node, bound: Bindings) -> Node:
        if isinstance(base, Name):
            primed = base.with_text(base.text + "′")
            known = self.environment.definition(base)
            if known and known.parameters:
                raise Unreadable(
                    f"cannot tell by what {primed.key} differentiates", Cause.AMBIGUOUS
                )
            is_number = self.symbols.sense(base).kind == "number" or not (
                known or self.symbols.is_array(base)
            )
            if self.environment.definition(primed) or is_number:
                return self.name(primed, bound)
        return Transpose(self(base, bound))

    def power(self, base: Node, exponent: Node, bound: Bindings) -> Node | None:
        if not isinstance(base, Name):
            return None
        if base.key in ("x", "y") and self.symbols.is_index(exponent):
            if not self.choices.maybe(f"{base.key}^{exponent.key} is a power"):
                return self(base.with_args(exponent), bound)
        elif base == Name("e") and not isinstance(exponent, Numeral):
            return Builtin("exp", self(exponent, bound))
        elif exponent.text in ("2", "4") and (square := self.unfolded(base, bound, is_square=True)):
            return square if exponent == TWO else Pow(square, TWO)
        elif is_capital(base.key) and self.symbols.is_array(base) and _is_half(exponent):
            root = self.subscripted(base.with_text(base.text + ROOT), bound)
            return Pow(root, Neg(ONE)) if "-" in exponent.key else root
        return None

    def add(self, terms: tuple[Node, ...], bound: Bindings) -> Node:
        """A sum reaches past its own term only to take in an index that would dangle."""
        if (wide := widened(terms)) and self.choices.rivalled(
            "a derivative covers all that follows"
        ):
            return self(wide, bound)
        for at, term in enumerate(terms[:-1] if any(t.has(Binder) for t in terms[:-1]) else ()):
            stop = next((k for k in range(at + 1, len(terms)) if terms[k].has(Binder)), len(terms))
            for end in range(stop, at + 1, -1):
                loose = set(free_indices(terms[end - 1], self.symbols)) - set(bound)
                if not (loose and with_longer_sum(term, terms[at + 1 : end], loose)):
                    continue
                if self.choices.maybe("a sum ends with its first term"):
                    break
                self.choices.note("a sum without brackets reaches over the terms with its index")
                if end < stop and not self.choices.maybe("a sum ends at its last indexed term"):
                    end = stop
                longer = with_longer_sum(term, terms[at + 1 : end], loose) or term
                return self(Add(*terms[:at], longer, *terms[end:]), bound)
        return Add(*(self(term, bound) for term in terms))

    def ranged(self, node: Node, bound: Bindings) -> Node:
        body, index, low, high, condition = node.args
        inside = list(free_indices(body, self.symbols))
        letter = (
            index.text
            if index != BLANK
            else next((i for i in inside if i not in bound), [*inside, "i"][0])
        )
        if condition != BLANK:
            return self.conditional(node, bound)
        taken = {part.text for value in bound.values() for part in value.walk()}
        if self.unfolding:
            taken |= self.loose
        fresh = Index(next(text for k in count() if (text := letter + "′" * k) not in taken))
        inner = {key: value for key, value in bound.items() if key != EACH} | {letter: fresh}
        if letter not in inside:
            inner[EACH] = fresh
        if high == BLANK:
            usual_low, high = self.limits(letter, body)
            low = usual_low if low == BLANK else low
        low = ONE if low == BLANK else low
        if not any(name.text in bound for name in (*low.names, *high.names)):
            self.ranges.setdefault(letter, (low, high))
        limits = (
            self.index(limit, bound) if self.symbols.is_index(limit) else self.size(limit, bound)
            for limit in (low, high)
        )
        return over(node.text, self(body, inner), fresh, *limits)

    def size(self, limit: Node, bound: Bindings) -> Node:
        """A limit stays in its own letters, unless a call or an index gives them values."""
        return limit.rewritten(
            lambda part: (
                (bound.get(part.key) or self.subscripted(part, bound))
                if isinstance(part, Name)
                else None
            )
        ).rewritten(lambda part: part.bare if isinstance(part, Bracket) else None)

    def conditional(self, node: Node, bound: Bindings) -> Node:
        """A sum over i < j, i ≠ j or i ∈ S, in terms of sums over ranges."""
        body, index, _, high, condition = node.args
        if condition.text == "∈" and node.text == "sum":
            return self(
                over("sum", Mul(Name(f"[∈{condition.second.text}]", index), body), index), bound
            )
        other = condition.second if condition.first == index else condition.first
        low, last = self.limits(index.text, body)
        high = last if high == BLANK else high
        if condition.text == "≠" and node.text == "sum":
            diagonal = body.rewritten(lambda part: other if part == index else None)
            inner: Node = Add(Bracket(over("sum", body, index, low, high)), Neg(diagonal))
        elif condition.text in "<>≤≥":
            is_below = (condition.text in "<≤") == (condition.first == index)
            step = [] if condition.text in "≤≥" else [Neg(ONE) if is_below else ONE]
            end = Add(other, *step) if step else other
            inner = over(node.text, body, index, *((low, end) if is_below else (end, high)))
        else:
            raise Unreadable(f"there is no rule for a product over {condition.text}")
        is_outer = other.text in bound or other.text in self.loose
        return self(inner if is_outer else over(node.text, inner, other, low, high), bound)

    def limits(self, letter: str, body: Node) -> Range:
        """The range of a sum that gives none: that of its columns, or else that of its letter."""
        table, index = self.symbols, Name(letter)
        columns = [name for name in body.names if index in name.args]
        columns = columns or [
            n.with_args(index) for n in body.names if n.text in _DATA | _PERHAPS_DATA and not n.args
        ]
        candidates = [table.ranges.get(table.slot(c, c.args.index(index))) for c in columns]
        for column in (c for c in columns if len(c.args) == 1):
            shape = table.sense(Name(column.text)).shape
            candidates.append((ONE, shape[0]) if shape and shape[0] != ONE else None)
        stated = self.ranges.get(letter) or self.stated(letter)
        found = next(filter(None, candidates), None)
        if stated and found and stated != found and self.choices.maybe("columns differ in length"):
            return found
        if stated:
            return stated
        is_data = letter == "i" or any(len(c.args) == 1 and c.text[0] in _DATA for c in columns)
        if not found and is_data:
            found = table.ranges.get("Σi", (ONE, Name(table.size)))
        elif not found:
            found = table.ranges.get("Σ" + letter, (ONE, Name(f"#{letter}")))
            self.guesses.add(f"the range of {letter}")
        sizes = [name for name in self.step.names if name.key in ("n", "N", table.size)]
        is_other = is_data and sizes and found[1].key in SIZES and found[1] not in sizes
        if is_other and not self.choices.maybe(f"sums without limits do not run to {sizes[0].key}"):
            return found[0], sizes[0]
        return found

    def stated(self, letter: str) -> Range | None:
        """The limits with which the step itself writes this index."""
        for part in self.step.walk():
            if isinstance(part, Binder) and part.index == Name(letter) and part.high != BLANK:
                return ONE if part.low == BLANK else part.low, part.high
        return None

    def index(self, part: Node, bound: Bindings) -> Node:
        """A subscript, with its indices marked. Any other letter in it is a label."""
        if not isinstance(part, Name):
            return part.bare.with_args(*(self.index(arg, bound) for arg in part.bare.args))
        return bound.get(part.key) or (Index(part.key) if self.symbols.is_index(part) else part)

    def subscripted(self, name: Node, bound: Bindings) -> Node:
        return name.with_args(*(self.index(part, bound) for part in name.args))

    def name(self, name: Node, bound: Bindings) -> Node:
        if name.key in bound:
            return bound[name.key]
        if EACH in bound and not name.args and self.is_column(name):
            return self.name(name.with_args(Name(EACH)), bound)
        if defined := self.unfolded(name, bound):
            return defined
        if square := self.unfolded(name, bound, is_square=True):
            return Unfolded(name.key, Builtin("sqrt", square))
        if name.key in self.loose and not name.bold:
            return Index(name.key)
        sign = "1" if name.text == "J" and name.bold and name.args else _SPECIAL.get(name.text)
        if sign and not (name.text == "I" and any(part.key in "ijt" for part in name.args)):
            sizes = [size for part in name.args for size in re.split("×", part.key)]
            shape: list[Node] = [
                Numeral(size) if size.isdecimal() else Name(size) for size in sizes
            ]
            shape = list(name.args) if len(sizes) == len(name.args) else shape
            return Special(f"{sign}{next(self.serials)}", *(self.size(s, bound) for s in shape[:2]))
        return self.linked(name, bound) or self.subscripted(name, bound)

    def is_column(self, name: Node) -> bool:
        """Whether a bare name under a sum without an index, as in Σxy, runs over the data."""
        letter = name.text.removesuffix(HAT)
        if name.bold or letter not in _DATA | _PERHAPS_DATA:
            return False
        if letter in _DATA and f"{letter}_•" not in self.symbols.columns:
            return True
        return not self.choices.maybe(f"{name.text} is a constant in a sum")

    def lookup(
        self, name: Node, is_square: bool = False, is_needed: bool = False
    ) -> Abbreviation | None:
        """What a name stands for at this depth. One that `is_needed` is unfolded at any depth."""
        environment = self.environment
        key = name.key + "²" if is_square else name.key
        if self.symbols.family(name) in self.held or key in self.unfolding:
            return None
        value = environment.find(environment.values, name, is_square)
        if value and not all(name in side.names for side in self.step.args):
            self.folded.add(key)
            if self.depth == Depth.VALUES:
                return value
        found, depth = environment.find(environment.definitions, name, is_square), Depth.SECTION
        if found and found.section != environment.section:
            depth = Depth.BOOK
            if conventions.statistic(key) and BAR in key and self.depth != Depth.BOOK:
                found = None
        elif found and found.body.has(Stack) and found.body.has(Binder):
            depth = Depth.BOOK  # Entries get in the way of what holds of the whole.
        if not found and not is_square and self.shows_entries(name):
            found, depth = environment.listings.get(key), Depth.BOOK
        if not found and (model := self.model(name)) and not is_square:
            found, depth = (
                model,
                Depth.SECTION if model.section == environment.section else Depth.BOOK,
            )
        if not found and not environment.definition(name):
            found, depth = environment.find(environment.regression, name, is_square), Depth.CONTEXT
            if found and self.is_noise(name):
                found = None
        if not found:
            return None
        if self.variables and self.depends(found):
            if found.is_solution and not self.choices.maybe(f"{found.key} varies with its formula"):
                return None
            is_needed = depth != Depth.CONTEXT or is_needed
        if not (
            is_needed or depth <= self.depth < Depth.VALUES or depth == Depth.SECTION <= self.depth
        ):
            self.folded.add(key)
            if any(map(self.symbols.is_random, found.body.names)) or any(
                map(environment.definition, found.body.names)
            ):
                self.random.add(name.text)
            return None
        if found.earlier and self.choices.rivalled(f"{found.key} keeps its earlier definition"):
            return found.earlier
        return found

    def shows_entries(self, whole: Node) -> bool:
        """Whether the step has entries of an array, and does not differentiate."""
        letter = whole.text.lower()
        has_entries = any(name.args and name.text.lower() == letter for name in self.step.names)
        return has_entries and not self.step.has(Derivative)

    def model(self, name: Node) -> Abbreviation | None:
        """Under a moment a response is signal plus noise. Elsewhere the noise is what is left."""
        environment = self.environment
        if not self.step.has(Moment, Angles):
            return environment.find(environment.noises, name)
        twin = name.with_text(name.text.swapcase()) if name.text in "yY" else name
        return environment.find(environment.models, name) or environment.find(
            environment.models, twin
        )

    def is_noise(self, name: Node) -> bool:
        return any(noise.head.text == name.text for noise in self.environment.noises.values())

    def depends(self, abbreviation: Abbreviation, seen: frozenset[str] = frozenset()) -> bool:
        """Whether a formula has in it, at any depth, a name by which it is being differentiated."""
        letters = {name.text for variable in self.variables for name in variable.names}
        names = set(abbreviation.body.names)
        if any(name.text in letters for name in names) or abbreviation.body.has(Opaque):
            return True
        inner = (self.environment.definition(name) for name in names if name.key not in seen)
        seen |= {name.key for name in names}
        return any(self.depends(found, seen) for found in inner if found)

    def unfolded(
        self, name: Node, bound: Bindings, is_square: bool = False, arguments: tuple[Node, ...] = ()
    ) -> Node | None:
        """A name, or its square, as the notes define it or else as convention does."""
        if name.key in bound:
            return None
        is_moved = any(
            not isinstance(value, Index) and value.key != key for key, value in bound.items()
        )
        found = self.lookup(
            name, is_square, is_needed=bool(arguments) or (is_moved and self.is_tied(name, bound))
        )
        if found is None:
            is_defined = self.environment.find(self.environment.definitions, name, not is_square)
            return None if is_defined or name.bold else self.statistic(name, is_square, bound)
        subscripts = tuple(self.index(part, bound) for part in name.args)
        # Arguments reach into nested definitions, as w does in J(w) = e'e with e = y - Xw.
        inner = {k: v for k, v in bound.items() if not isinstance(v, Index) or k == EACH}
        for slot, part in zip(found.head.args, subscripts, strict=False):
            if isinstance(slot, Name) and (slot != part or isinstance(part, Index)):
                inner[slot.key] = part
        for parameter, argument in zip(found.parameters, arguments, strict=False):
            if isinstance(parameter, Pow):  # ℓ(μ, σ²) is written in σ.
                parameter = parameter.first
                is_squared = isinstance(argument, Pow) and argument.second == TWO
                argument = argument.first if is_squared else Builtin("sqrt", argument)
            inner[parameter.key] = self(argument, bound)
        label = name.with_args(*subscripts).key + ("²" if is_square else "")
        if arguments:
            label += f"({', '.join(argument.key for argument in arguments)})"
        return self.unfold(found, found.body, label, inner)

    def is_tied(self, name: Node, bound: Bindings) -> bool:
        """Whether a name's formula depends on a parameter to which a call has given a value."""
        found = self.environment.definition(name)
        names = found.body.names if found else ()
        return any(other.key in bound or self.environment.definition(other) for other in names)

    def unfold(self, found: Abbreviation, body: Node, label: str, bound: Bindings) -> Node:
        """A name is unfolded once, however often it comes up."""
        self.used[found.key] = found
        key = label, body, frozenset(bound.items()), self.held, tuple(self.variables)
        if key in self.known:
            tree, cost = self.known[key]
            self.budget -= cost
            return tree
        budget = self.budget
        self.unfolding.append(found.key)
        try:
            tree = Unfolded(label, self(body, bound))
        finally:
            self.unfolding.pop()
        self.known[key] = tree, budget - self.budget
        return tree

    def linked(self, name: Node, bound: Bindings) -> Node | None:
        """An entry of a vector that is defined whole, or a vector whose entries are defined."""
        if len(name.args) == 1 and isinstance(index := self.index(name.first, bound), Index):
            whole = self.lookup(Name(name.text).in_bold(name.bold))
            if whole == self.environment.listings.get(name.text):
                return None
            if (
                not whole
                or whole.parameters
                or (
                    whole.section < self.symbols.section
                    and name.text in "xy"
                    and whole.key in self.environment.definitions
                )
            ):
                return None
            label = f"{name.text}_{index.text}"
            if whole.body.has(Stack) or any(
                is_capital(n.key)
                and (n.bold or n.key not in "XY" or self.symbols.is_array(n) or not whole.place)
                for n in whole.body.names
            ):
                return Unfolded(label, Entry(self.name(whole.head, _UNBOUND), index))
            if any(
                n.key in "xyXY" or f"{n.key}_•" in self.symbols.columns for n in whole.body.names
            ):
                body = whole.body.rewritten(
                    lambda n: n.in_bold(False) if isinstance(n, Name) else None
                )
                return self.unfold(whole, body, label, {EACH: index})
        elif not name.args and self.symbols.is_array(name):
            entry = Name(name.text, Name("i"))
            if name.text not in self.unfolding and self.lookup(entry):
                return Unfolded(
                    name.text, self(Stack(over("rows", Beside(entry), Name("i"))), _UNBOUND)
                )
        return None

    def statistic(self, name: Node, is_square: bool, bound: Bindings) -> Node | None:
        key, columns = name.key + "²" if is_square else name.key, self.symbols.columns
        if name.text.endswith(BAR) and name.args and not is_square:
            return self.group_mean(name, bound) or self.whole_mean(name, key, bound)
        usual = conventions.statistic(key)
        if usual is None or self.symbols.family(name) in self.held:
            return None
        first, second = (
            Name(c.swapcase() if f"{c}_•" not in columns and f"{c.swapcase()}_•" in columns else c)
            for c in usual.columns
        )
        if f"{first.text}_••" in columns and f"{first.text}_•" not in columns:
            return None
        if self.is_left_folded(name, key):
            return None
        family = re.sub("_.*", "", key)
        divisor = (
            self.choices.choose(f"the divisor of {family}", usual.divisors)
            if usual.divisors[1:]
            else usual.divisors[0]
        )
        length = _length(*self.limits("i", first.with_args(Name("i"))))
        if not self.unfolding or self.used[self.unfolding[-1]].place:
            divided = (
                f", with divisor {divisor.replace('ν', length.key)}" if usual.divisors[1:] else ""
            )
            self.choices.note(f"{key} is {usual.words.format(first.text, second.text)}{divided}")
        body = conventions.filled(usual.formula, u=first, v=second, d=conventions.divisor(divisor))
        return self.unfold(
            Abbreviation(name, body, (), is_square), body, key, {"ν": self.size(length, bound)}
        )

    def is_left_folded(self, name: Node, key: str) -> bool:
        if self.depth > Depth.WRITTEN or self.variables:
            return key in self.unfolding
        self.folded.add(key)
        if self.symbols.is_random(Name(name.text.replace(BAR, ""))) or BAR not in key:
            self.random.add(name.text)
        return True

    def whole_mean(self, name: Node, key: str, bound: Bindings) -> Node | None:
        """x̄_n is the mean of the first n."""
        if name.first.key not in ("n", "N") or name.args[1:] or self.is_left_folded(name, key):
            return None
        body = Div(
            over("sum", Name(name.text[:-1], Name("i")), Name("i"), ONE, name.first), name.first
        )
        return self.unfold(Abbreviation(name, body), body, key, bound)

    def group_mean(self, name: Node, bound: Bindings) -> Node | None:
        """x̄_1 is the mean of the column x_i1."""
        families = (f"{name.text[:-1]}_•{name.first.key}", f"{name.text[:-1]}_{name.first.key}•")
        here = {self.symbols.family(other): other for other in self.step.names}
        column = next(filter(None, map(here.get, families)), None)
        if column is None or name.args[1:] or self.is_left_folded(name, name.key):
            return None
        self.choices.note(f"{name.key} is the mean of {column.key}")
        return self.unfold(Abbreviation(name, Mean(column)), Mean(column), name.key, _UNBOUND)

    def apply(self, head: Node, scripts: Node, args: tuple[Node, ...], bound: Bindings) -> Node:
        """f(x), or a product such as N(1 - ρ²)."""
        is_square = isinstance(head, Pow) and head.second == TWO
        base = head.first if is_square else head
        call = None
        if isinstance(base, Name) and base.key not in bound:
            found = self.environment.find(self.environment.definitions, base, is_square)
            whole = applied_name(head, args)
            if self.environment.definition(whole) and not any(
                n.key in bound for n in Add(*args).names
            ):
                call = self(whole, bound)
            elif found and len(found.parameters) == len(args):
                call = self.unfolded(base, bound, is_square, args)
            elif found and self.is_written_in(found, args):
                call = self(head, bound)
            elif base.key == "N" and len(args) == 3:
                self.choices.note("N(x; m, v) is the normal density")
                call = self(
                    conventions.filled(
                        conventions.NORMAL_DENSITY,
                        u=Bracket(args[0]),
                        m=Bracket(args[1]),
                        v=Bracket(args[2]),
                    ),
                    bound,
                )
            elif (
                len(args) > 1
                or (found and found.parameters)
                or (not found and self.is_function(base, args[0]))
            ):
                call = self.call(base, args, bound)
                call = Pow(call, TWO) if is_square else call
        elif len(args) > 1 or (
            isinstance(head, Prime | Pow)
            and head.first.text in tuple("fghFGΦσ")
            and not is_square
            and not self.symbols.is_array(head.first)
        ):
            call = self.call(Name(head.key), args, bound)
        if call is None:
            return self(Mul(head, _around(scripts, Bracket(*args))), bound)
        return self(_around(scripts, Name("□")), {**bound, "□": call})

    def is_written_in(self, found: Abbreviation, args: tuple[Node, ...]) -> bool:
        """Whether L(θ) is the L that was defined, without brackets, by a formula in θ."""
        is_factor = len(args) == 1 and (
            found.head.args or found.head.text[0] not in "fghℓφψCEFGJLQRSM" + "yY"
        )
        return not (found.parameters or is_factor) and all(arg in found.body.names for arg in args)

    def is_function(self, head: Node, argument: Node) -> bool:
        if conventions.statistic(head.key) or head.text in _SPECIAL:
            return False
        return self.symbols.is_function(head, argument)

    def call(self, head: Node, args: tuple[Node, ...], bound: Bindings) -> Node:
        indices = [part for part in self.subscripted(head, bound).args if part.has(Index)]
        text = self.symbols.family(head)
        return Call(text, *(self(arg, bound) for arg in args), *indices).in_bold(head.bold)

    def opaque(self, node: Node, bound: Bindings) -> Node:
        """A name of its own, which varies with each index in it."""
        values = [bound.get(letter.key) or letter for letter in node.args]
        if self.variables or any(
            not isinstance(v, Index) and v.key != a.key
            for v, a in zip(values, node.args, strict=True)
        ):
            raise Unreadable(f"there is no rule for {node.text[:30]}")
        indices = [
            v if isinstance(v, Index) else Index(v.text)
            for v in values
            if isinstance(v, Index) or v.text in self.loose
        ]
        self.random.add(f"⟦{node.text}⟧")
        return Name(f"⟦{node.text}⟧", *indices)

    def moment(self, node: Node, bound: Bindings) -> Node:
        """What is given a value after the bar has it inside. E[E[y|x]] is E[y]."""
        given, *operands = node.args
        if (
            node.text == "E"
            and given == BLANK
            and isinstance(inner := operands[0].bare, Moment)
            and inner.text == "E"
        ):
            operands = [inner.second]
        conditions = given.args if isinstance(given, Mul) else (given,)
        values = {
            c.first.key: self(c.second, bound)
            for c in conditions
            if isinstance(c, Relation) and isinstance(c.first, Name)
        }
        fixed = sorted({name.text.lower() for name in given.names if name.text[0].isalpha()})
        return Moment(
            node.text, Numeral(",".join(fixed)), *(self(o, {**bound, **values}) for o in operands)
        )

    def derivative(self, node: Node, bound: Bindings) -> Node:
        if (narrow := narrowed(node)) and self.choices.rivalled("a derivative covers one factor"):
            return self(narrow, bound)
        variables = [differentiated(v, node.first, self.environment) for v in node.args[1:]]
        if BLANK in variables:
            raise Unreadable("the gradient does not say by what; write ∇_w", Cause.AMBIGUOUS)
        held, self.held = (
            self.held,
            self.held | {self.symbols.family(n) for v in variables for n in v.names},
        )
        self.variables += variables
        try:
            operand = self(node.first, bound)
            by = [self(variable, bound) for variable in variables]
        finally:
            del self.variables[-len(variables) :]
            self.held = held
        self.require_known(operand, by)
        return Derivative(operand, *by)

    def require_known(self, operand: Node, variables: list[Node]) -> None:
        """The derivative of a loss or a prediction that has no formula is unknown, and not zero."""
        letters = {name.text for variable in variables for name in variable.names}
        unknown = {name.key for name in operand.names if _FITTED.fullmatch(name.text)}
        unknown |= {
            p.text
            for p in operand.walk()
            if isinstance(p, Call) and letters & {n.text for n in p.names}
        }
        if isinstance(operand, Name | Call):
            unknown.add(operand.text)
        if unknown := {key for key in unknown if key.partition("_")[0] not in letters}:
            raise Unreadable(f"no definition of {', '.join(sorted(unknown))}", Cause.UNDEFINED)


def _around(scripts: Node, base: Node) -> Node:
    return scripts.rewritten(lambda part: base if part == HOLE else None)


def _is_half(exponent: Node) -> bool:
    return exponent.key.replace("-", "") in ("div(1, 2)", "slash(1, 2)")


def _length(low: Node, high: Node) -> Node:
    if low == ONE:
        return high
    if low.text == "0" and isinstance(high, Add) and high.args[1:] == (Neg(ONE),):
        return high.first
    return Add(high, Neg(low), ONE)
