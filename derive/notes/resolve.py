"""Give a parsed formula its meaning: unfold names, bind indices and settle ambiguities."""

from collections.abc import Mapping
from itertools import count

from derive.notes.conventions import convention, meaning
from derive.notes.read.tokens import Unreadable
from derive.notes.readings import Reading
from derive.notes.scope import EACH, Definition, Scope, family
from derive.notes.syntax import BLANK, HOLE, INDICES, ONE, SIZES, TWO, Tree, name, node
from derive.notes.variables import differentiated, free_indices, narrowed, widened, with_longer_sum

MAX_NODES = 20_000
MAX_UNFOLDING = 24
_SPECIAL = {"I": "identity", "1": "ones", "ι": "ones", "0": "zeros"}
_DATA, _PERHAPS_DATA = frozenset("xyzXYeε"), frozenset("dftuvwr")
_MATRICES = frozenset("ACDPVWΛΣΩ")
_HALVES = {"12": ONE, "-12": node("neg", ONE)}
_NARROW = "a derivative covers only the factor after it"
_WIDE = "a derivative covers all the terms after it"
_FUNCTIONS = frozenset("fghpφψℓFGJLQ")

Bindings = Mapping[str, Tree]
_UNBOUND: Bindings = {}


def _fill(scripts: Tree, base: Tree) -> Tree:
    if scripts == HOLE:
        return base
    return scripts._replace(args=(_fill(scripts.args[0], base), *scripts.args[1:]))


def _is_array_formula(tree: Tree) -> bool:
    return any(n.bold or (n.key in "XABHMPQW") for n in tree.names()) or tree.has("rows")


class Resolver:
    """Turns parsed trees into trees whose names are all free, for one reading of one step."""

    def __init__(
        self, scope: Scope, reading: Reading, held: frozenset[str] = frozenset(), step: Tree = BLANK
    ) -> None:
        letters = [c for c in dict.fromkeys(("n", "N", scope.size)) if c not in scope.definitions]
        self.sizes = [size for size in map(name, letters) if size in step.names()]
        self.scope, self.reading = scope, reading
        self.held = held  # Variables of differentiation, which no definition replaces.
        self.usual: tuple[Tree, Tree] | None = None  # The range of sums without limits.
        self.unfolding: list[str] = []
        self.used: dict[str, Definition | None] = {}  # None for a convention.
        self.budget, self.serials = MAX_NODES, count()

    def __call__(self, tree: Tree, bound: Bindings = _UNBOUND) -> Tree:
        self.budget -= 1
        if self.budget < 0 or len(self.unfolding) > MAX_UNFOLDING:
            raise Unreadable(f"its definitions unfold past the limit of {MAX_NODES:,} terms")
        op, args = tree.op, tree.args
        match op:
            case "unreadable" | "dots":
                raise Unreadable(tree.text or "cannot tell what the dots stand for")
            case "name":
                return self.name(tree, bound)
            case "group":
                return self(args[0], bound)
            case "add":
                return self.add(args, bound)
            case "sum" | "product" | "rows":
                return self.ranged(tree, bound)
            case "mean":
                total = self.ranged(node("sum", args[0], BLANK, BLANK, BLANK), bound)
                return node("div", total, _length(*total.args[2:]))
            case "apply":
                return self.apply(args[0], args[1], args[2:], bound)
            case "diff" if (narrow := narrowed(tree)) and self.reading.maybe(_NARROW, True):
                return self(narrow, bound)
            case "diff":
                variables = [self.variable(v, args[0], bound) for v in args[1:]]
                return node("diff", self(args[0], bound), *variables)
            case "slash":
                top, first, *rest = args
                if rest and self.reading.maybe("a/bc is a/(bc)"):
                    first, rest = node("mul", first, *rest), []
                return self(node("mul", node("div", top, first), *rest), bound)
            case "bracketless":
                reach = 1 if args[1:] and self.reading.maybe("log ab is (log a)b") else len(args)
                return self(
                    node("mul", node(tree.text, node("mul", *args[:reach])), *args[reach:]), bound
                )
            case "prime" if (function := self.scope.find(args[0])) and function.parameters:
                raise Unreadable(f"cannot tell by what {args[0].key}′ differentiates")
            case "prime" if primed := self.lookup(_primed(args[0]), "", bound):
                return primed
            case "transpose" if tree.text in bound:  # λ^t in a sum over t.
                return self(node("pow", args[0], name(tree.text)), bound)
            case "pow" if args[0].key in ("x", "y") and args[1].key in INDICES:
                if not self.reading.maybe(f"{args[0].key}^{args[1].key} is a power"):
                    return self(args[0]._replace(args=args[1:]), bound)
            case "pow" if args[0] == name("e") and args[1].op != "number":
                return node("exp", self(args[1], bound))
            case "pow" if args[0].op == "name" and args[1].text in ("2", "4"):
                if square := self.lookup(args[0], "^2", bound):
                    return square if args[1] == TWO else node("pow", square, TWO)
            case "pow" if (
                args[0].text in _MATRICES
                and (sign := _HALVES.get(args[1].key))
                and args[1].has("div", "slash")
            ):
                if (base := self(args[0], bound)).op == "name":
                    return node("pow", base._replace(text=base.text + "^½"), sign)
            case "entry":
                return node(op, self(args[0], bound), *(self.index(i, bound) for i in args[1:]))
        op = "transpose" if op == "prime" else op
        return Tree(op, tuple(self(arg, bound) for arg in args), tree.text)

    def add(self, terms: tuple[Tree, ...], bound: Bindings) -> Tree:
        """A sum reaches past its own term only to take in an index that would dangle."""
        if (wide := widened(terms)) and self.reading.maybe(_WIDE, True):
            return self(wide, bound)
        for at, term in enumerate(terms[:-1] if any(t.has("sum") for t in terms[:-1]) else ()):
            stop = next((k for k in range(at + 1, len(terms)) if terms[k].has("sum")), len(terms))
            for end in range(stop, at + 1, -1):
                is_loose = set(free_indices(terms[end - 1])) - set(bound)
                if is_loose and (longer := with_longer_sum(term, terms[at + 1 : end])):
                    if self.reading.maybe("a sum ends with its first term"):
                        break
                    self.reading.note(
                        "a sum without brackets reaches over the terms with its index"
                    )
                    if end < stop and not self.reading.maybe("a sum ends at its last indexed term"):
                        tail = node("add", *terms[at + 1 : stop])
                        longer, end = with_longer_sum(term, (tail,)) or longer, stop
                    return self(node("add", *terms[:at], longer, *terms[end:]), bound)
        return node("add", *(self(term, bound) for term in terms))

    def ranged(self, tree: Tree, bound: Bindings) -> Tree:
        body, index, low, high = tree.args
        inside = [n.text for column in body.names() for n in column.args if n.key in INDICES]
        letter = index.text or next((i for i in inside if i not in bound), [*inside, "i"][0])
        taken = {part.text for value in bound.values() for part in value.walk()}
        fresh = next(text for k in count() if (text := letter + "′" * k) not in taken)
        inner = {**bound, letter: Tree("index", (), fresh)}
        if not any(name(letter) in part.walk() for n in body.names() for part in n.args):
            inner[EACH] = inner[letter]
        else:
            inner.pop(EACH, None)
        if high == BLANK:
            columns = [
                n.text for n in body.names() if n.args == (name(letter),) * (EACH not in inner)
            ]
            usual_low, high = self.limits(*columns, EACH + letter)
            low = usual_low if low == BLANK else low
        low = ONE if low == BLANK else low
        return node(tree.op, self(body, inner), inner[letter], self(low, bound), self(high, bound))

    def limits(self, *columns: str) -> tuple[Tree, Tree]:
        """The range over which the notes last summed one of these columns."""
        known = (self.scope.ranges.get(column) for column in (*columns, EACH + "i", EACH))
        low, high = next(filter(None, known), (ONE, name(self.scope.size)))
        self.usual = self.usual or (low, high)
        if self.usual != (low, high) and not self.reading.maybe("columns differ in length"):
            low, high = self.usual
        for size in self.sizes if high.key in SIZES and high not in self.sizes else ():
            if self.reading.maybe(f"sums without limits run to {size.key}"):
                return low, size
        return low, high

    def index(self, part: Tree, bound: Bindings) -> Tree:
        """A subscript, with its indices marked. Any other letter in it is a label."""
        if part.op != "name":
            return part._replace(args=tuple(self.index(arg, bound) for arg in part.args))
        is_free = part.key in INDICES
        return bound.get(part.key) or (Tree("index", (), part.key) if is_free else part)

    def name(self, tree: Tree, bound: Bindings) -> Tree:
        if tree.key in bound:
            return bound[tree.key]
        halves = (name("S"), tree._replace(text="S")) if tree.text == "SS" else ()
        if halves and all(map(self.scope.find, halves)) and tree.args and not self.scope.find(tree):
            return self(node("mul", *halves), bound)
        if defined := self.lookup(tree, "", bound):
            return defined
        if square := self.lookup(tree, "^2", bound):
            return Tree("named", (node("sqrt", square),), tree.key)
        if tree.key in INDICES and EACH + tree.key in self.scope.ranges and not tree.bold:
            return self.index(tree, bound)
        if tree.text in _SPECIAL and not any(part.key in INDICES for part in tree.args):
            sizes = [self(part, bound) for part in tree.args if part.key != "×"]
            return Tree(
                _SPECIAL[tree.text], tuple(sizes), f"#{_SPECIAL[tree.text]}{next(self.serials)}"
            )
        if EACH in bound and not tree.args and self.is_column(tree):
            return self.name(tree._replace(args=(name(EACH),)), bound)
        return self.linked(tree, bound) or tree._replace(
            args=tuple(self.index(part, bound) for part in tree.args)
        )

    def is_column(self, tree: Tree) -> bool:
        """Whether a bare name under a sum without an index, as in Σxy, runs over the data."""
        letter = tree.text.removesuffix("\u0302")
        if tree.bold or letter not in _DATA | _PERHAPS_DATA:
            return False
        if letter in _DATA and letter not in self.scope.columns:
            return True
        return not self.reading.maybe(f"{tree.text} is a constant in a sum")

    def linked(self, tree: Tree, bound: Bindings) -> Tree | None:
        """An entry of a vector that is defined whole, or a vector whose entries are defined."""
        if len(tree.args) == 1 and self.index(tree.args[0], bound).op == "index":
            whole = self.scope.definitions.get(tree.text)
            if not whole or whole.parameters or tree.text in (*self.unfolding, *self.held):
                return None
            if whole.section < self.scope.section and tree.text in "xy":
                return None
            index = self.index(tree.args[0], bound)
            if _is_array_formula(whole.body):
                body = node("entry", self.name(name(tree.text), bound), index)
                return Tree("named", (body,), f"{tree.text}_{index.text}")
            if any(n.key in self.scope.columns or n.key in "xy" for n in whole.body.names()):
                return self.unfold(
                    tree.text, whole, whole.body, f"{tree.text}_{index.text}", {EACH: index}
                )
        elif not tree.args and (tree.bold or tree.text in self.scope.arrays):
            entry = name(tree.text, name("i"))
            if self.scope.find(entry, "") and tree.text not in self.unfolding:
                rows = node("rows", node("row", entry), name("i"), BLANK, BLANK)
                return Tree("named", (self.ranged(rows, {}),), tree.text)
        return None

    def lookup(
        self, tree: Tree, power: str, bound: Bindings, arguments: tuple[Tree, ...] = ()
    ) -> Tree | None:
        """A name, or its square, as the notes define it or else as convention does."""
        if family(tree) in self.held or tree.key in bound:
            return None
        definition = self.scope.find(tree, power)
        if definition is None:
            is_defined = self.scope.find(tree, "" if power else "^2")
            return None if is_defined or tree.bold else self.conventional(tree.key + power)
        key = definition.head.key + power
        is_tied = not self.held.isdisjoint(map(family, definition.body.names()))
        is_coefficient = is_tied and tree.text[0] in "abcmwαβγδθμ" and not definition.parameters
        if is_coefficient and self.reading.maybe(f"{key} is held fixed"):
            return None
        question = f"{key} keeps its earlier definition"
        if definition.earlier and self.reading.maybe(question, not definition.is_equated):
            self.reading.is_spare |= definition.is_equated
            definition = definition.earlier
        subscripts = tuple(self.index(part, bound) for part in tree.args)
        if len(subscripts) != len(definition.head.args):
            raise Unreadable(f"{key} is written with other subscripts where it is defined")
        # Arguments reach into nested definitions, as w does in J(w) = e'e with e = y - Xw.
        inner = {k: v for k, v in bound.items() if v.op != "index" or k == EACH}
        for slot, part in zip(definition.head.args, subscripts, strict=True):
            if slot.op == "name" and (slot != part or part.op == "index"):
                inner[slot.key] = part
        for parameter, argument in zip(definition.parameters, arguments, strict=False):
            if parameter.op == "pow":  # ℓ(μ, σ²) is written in σ.
                parameter = parameter.args[0]
                argument = (
                    argument.args[0] if argument.args[1:] == (TWO,) else node("sqrt", argument)
                )
            inner[parameter.key] = self(argument, bound)
        label = tree._replace(args=subscripts).key + power
        label += f"({', '.join(a.key for a in arguments)})" if arguments else ""
        return self.unfold(key, definition, definition.body, label, inner)

    def unfold(
        self, key: str, definition: Definition | None, body: Tree, label: str, bound: Bindings
    ) -> Tree:
        if key in self.unfolding:
            raise Unreadable(f"{key} is defined in terms of itself")
        self.used[key] = definition
        self.unfolding.append(key)
        try:
            return Tree("named", (self(body, bound),), label)
        finally:
            self.unfolding.pop()

    def conventional(self, key: str) -> Tree | None:
        if column := self.scope.means.get(key):
            self.reading.note(f"{key} is the mean of {column.key}")
            return self.unfold(key, None, node("mean", column), key, {})
        is_correlation = key == "r" and key not in self.scope.arrays
        if is_correlation and self.reading.maybe("r is short for r_xy"):
            self.reading.is_spare = True
            return self.conventional("r_xy")
        usual = convention(key)
        if usual is None or usual.columns[0] in self.scope.tables - self.scope.columns:
            return None
        known = self.scope.columns
        first, second = (
            c.swapcase() if c not in known and c.swapcase() in known else c for c in usual.columns
        )
        divisor = self.reading.choose(f"divisor of {key[0]}", usual.divisors)
        low, high = self.limits(first)
        length = _length(self(low), self(high))
        if not self.unfolding or self.used[self.unfolding[-1]]:
            words = usual.words.replace("@", first).replace("!", second)
            divided = f", with divisor {divisor.replace('ν', length.key)}" * bool(
                usual.divisors[1:]
            )
            self.reading.note(f"{key.replace('^2', '²')} is {words}{divided}")
        body = meaning(usual.formula, first, second, divisor)
        return self.unfold(key, None, body, key, {"ν": length})

    def apply(self, head: Tree, scripts: Tree, args: tuple[Tree, ...], bound: Bindings) -> Tree:
        """f(x), or a product such as N(1 - ρ²)."""
        base, power = (
            (head.args[0], "^2") if head.args[1:] == (TWO,) and head.op == "pow" else (head, "")
        )
        definition = self.scope.find(base, power) if base.op == "name" else None
        if definition and len(definition.parameters) == len(args):
            call = self.lookup(base, power, bound, args)
        elif definition and all(arg in definition.body.names() for arg in args):
            call = self.lookup(base, power, bound)
        elif len(args) > 1 or (not definition and self.is_function(head, args[0])):
            if head.op != "name":
                raise Unreadable(f"cannot read {head.args[0].key}′(…)")
            call = Tree("call", tuple(self(arg, bound) for arg in args), head.key)
        else:
            call = None
        if call is None:
            return self(node("mul", head, _fill(scripts, node("group", *args))), bound)
        return self(_fill(scripts, name("□")), {**bound, "□": call})

    def is_function(self, head: Tree, argument: Tree) -> bool:
        if head.op != "name" or convention(head.key) or head.key in SIZES:
            return head.op == "prime" and head.args[0].text in "fgh"
        is_word = len(head.text) > 2 and head.text.isalpha()
        if (is_word and head.text.islower()) or (
            argument.op == "name" and head.text[0] in _FUNCTIONS
        ):
            return True
        if is_word or argument.op == "name" or head.key in "fgh":
            return self.reading.maybe(f"{head.key}(…) is a function")
        return False

    def variable(self, tree: Tree, operand: Tree, bound: Bindings) -> Tree:
        tree = differentiated(tree, operand, self.scope)
        return (
            self(tree, bound) if tree.op != "pow" else node("pow", self(tree.args[0]), tree.args[1])
        )


def _primed(tree: Tree) -> Tree:
    return tree._replace(text=tree.text + "′")


def _length(low: Tree, high: Tree) -> Tree:
    return high if low == ONE else node("add", high, node("neg", low), ONE)
