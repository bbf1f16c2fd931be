"""The rules of traces, entries and inverses."""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import pairwise

from derive.kernel.field import Ratio, split
from derive.lean.replay.functions import congruent
from derive.lean.replay.integers import constant
from derive.lean.replay.proof import OMEGA, ForEach, Have, Proof
from derive.lean.replay.ring import Elimination, equation, rewriting
from derive.lean.replay.signs import nonneg, not_zero
from derive.lean.replay.words import Word, WordReplay, flipped, spelled
from derive.lean.syntax import (
    FIRST,
    ONE,
    PROP,
    WHOLE,
    ZERO,
    Tree,
    applied,
    bind,
    call,
    identity,
    local,
    multiplied,
    number,
    zero,
)

MAX_SIDE = 32


def entry(m: Tree, row: Tree, column: Tree) -> Tree:
    return call("entry", m, row, column)


def inverse(m: Tree) -> Tree:
    return call("inverse", m, sort=m.shape)


def unit(size: Tree, position: Tree) -> Tree:
    return call("unit", size, position, sort=(size, FIRST))


def total(size: Tree, around: Tree, summand: Callable[[Tree], Tree]) -> Tree:
    k = local(WHOLE, [around])
    return call("sum", FIRST, size, bind(k, summand(k)))


def turns(word: Word) -> Iterator[tuple[int, bool, Word]]:
    """The words with its trace: where it is cut, whether it is then transposed, and the result."""
    for cut in range(len(word)):
        yield cut, False, word[cut:] + word[:cut]
        yield cut, True, flipped(word[cut:] + word[:cut])


def invertible(m: Tree, *proof: Proof) -> Have:
    return Have(call("Invertible", m, sort=PROP), *proof)


class MatrixReplay(WordReplay):
    def __init__(
        self, capacity: int, definitions: Mapping[str, Tree], folded: Collection[str]
    ) -> None:
        super().__init__(capacity, definitions, folded)
        self.invertibles: dict[Tree, Have] = {}
        self.is_entrywise = False  # For all matrices, and not only those that are written out.
        self._inverted: list[Tree] = []  # The matrices whose inverses are letters.

    def is_written_out(self, m: Tree) -> bool:
        if body := self.unfolded(m):
            return self.is_written_out(body)
        parts = (part for part in m.args if part.is_matrix and part.op != "fun")
        is_given = m.op in ("table", "matrix") or self.is_entrywise
        return is_given or (m.op != "inverse" and any(map(self.is_written_out, parts)))

    def trace_rule(self, atom: Tree) -> Elimination | None:
        (m,) = atom.args
        size = m.shape[0]
        if self.is_written_out(m):
            return rewriting(atom, total(size, m, lambda k: entry(m, k, k)), "rfl")
        if m.op == "I":
            return rewriting(atom, call("cast", size), "tr_I", OMEGA)
        terms, rewrites = self.rewritten(self.expanded(m), whole=False)
        if [(spelled(word, size), c) for word, c in terms.items()] == [(m, 1)]:
            return self._turned(atom, *terms)
        value, proof = ZERO, "tr_nil"
        for word, c in terms.items():
            value = self.written(c) * call("tr", spelled(word, size)) + value
            proof = f"(tr_cons {proof})"
        same = self.certified(m, self.matrix(terms, m.shape), rewrites)
        return same and rewriting(atom, value, "tr_congr", same, proof)

    def _turned(self, atom: Tree, word: Word) -> Elimination | None:
        def weight(turn: tuple[int, bool, Word]) -> tuple[object, ...]:
            terms, _ = self.rewritten({turn[2]: self.field.one.num}, whole=False)
            keys = [(len(w), bool(w) and w[0].shape[0] != FIRST, self.rank(w)) for w in terms]
            return max(keys, default=())

        cut, is_flipped, _ = min(turns(word), key=weight)
        (m,) = atom.args
        proof: tuple[Proof, ...] = ("rfl",)
        if cut:
            head, tail = multiplied([*word[:cut]]), multiplied([*word[cut:]])
            m, proof = tail * head, ("tr_turn", head, tail, "(by simp only [Mat.assoc])")
        if is_flipped:
            m, proof = m.T, ("Eq.trans", proof, "tr_flip")
        return rewriting(atom, call("tr", m), *proof) if cut or is_flipped else None

    def word_of(self, atom: Tree) -> Word:
        """Of a trace that has no rule."""
        (word,) = self.expanded(*atom.args)
        return word

    def entry_rule(self, atom: Tree) -> Elimination | None:
        m, i, j = atom.args
        (rows, cols), parts = m.shape, m.args
        is_inside = self.integers.ascend(FIRST, i, rows) and self.integers.ascend(FIRST, j, cols)
        if is_inside and not self.is_written_out(m):
            picked = call("tr", unit(rows, i).T * m * unit(cols, j))
            return rewriting(atom, picked, "entry_picked", OMEGA)
        match m.op:
            case "+":
                return rewriting(atom, entry(parts[0], i, j) + entry(parts[1], i, j), "entry_add")
            case "-":
                return rewriting(atom, entry(parts[0], i, j) - entry(parts[1], i, j), "entry_sub")
            case "•":
                return rewriting(atom, parts[0] * entry(parts[1], i, j), "entry_smul")
            case "ᵀ":
                return rewriting(atom, entry(parts[0], j, i), "entry_transpose")
            case "zeros":
                return rewriting(atom, ZERO, "entry_zeros")
            case "*":
                a, b = parts
                value = total(a.shape[1], atom, lambda k: entry(a, i, k) * entry(b, k, j))
                return rewriting(atom, value, "entry_mul")
        if is_inside and (given := _given_entry(m, i, j)):
            return rewriting(atom, given, "Eq.trans (entry_matrix (by omega)) rfl")
        if m.op != "I" and (same := self.letter_rule(m)):
            return Elimination(congruent(atom, 0, same.right, same))
        return None

    def same_matrices(self, left: Tree, right: Tree) -> Have | None:
        """As words, perhaps once an invertible matrix is cancelled; or entry by entry."""
        if found := self.same_words(left, right):
            return found
        if not self.is_written_out(left - right):
            return None

        def row(i: Tree) -> "Proof | None":
            return _each(left.shape[1], [left, right, i], lambda j: cell(i, j))

        def cell(i: Tree, j: Tree) -> Have | None:
            return self.same_numbers(entry(left, i, j), entry(right, i, j))

        rows = _each(left.shape[0], [left, right], row)
        return equation(left, right, "of_entries", rows) if rows else None

    def assume_invertible(self, fact: Have) -> None:
        m = fact.left
        self.invertibles[m] = fact
        if m.shape[0] == FIRST:
            self.assume_nonzero(not_zero(call("tr", m), "number_nonzero", fact))
        elif body := self.unfolded(m):
            self.assume_invertible(invertible(body, fact))
        elif m.op == "ᵀ":
            self.assume_invertible(invertible(m.args[0], "transpose_invertible", fact))
        elif m.op == "•":
            both = "multiple_invertible", OMEGA, fact
            self.assume_nonzero(not_zero(m.args[0], "And.left", both))
            self.assume_invertible(invertible(m.args[1], "And.right", both))
        elif m.op == "*" and m.args[0].shape == m.shape:
            for part, side in zip(m.args, ("And.left", "And.right"), strict=True):
                self.assume_invertible(invertible(part, side, ("factors_invertible", fact)))

    def inverse_rule(self, letter: Tree) -> Have | None:
        """An inverse is written with plainer ones where it can be. Otherwise it is a new letter."""
        (m,), one = letter.args, identity(letter.shape[0])
        for guess in self._guesses(m):
            if (right := self.same_words(m * guess, one)) and (
                left := self.same_words(guess * m, one)
            ):
                return equation(letter, guess, "inverse_is", right, left)
        if not (known := self.invertible(m)):
            return None
        self._inverted.append(m)
        self.expanded(letter)
        if symmetric := self.same_words(m.T, m):
            self.assume_words(equation(letter.T, letter, "inverse_symmetric", known, symmetric))
        self.assume_words(equation(m * letter, one, "And.left", ("inverse_works", known)))
        self.assume_words(equation(letter * m, one, "And.right", ("inverse_works", known)))
        return None

    def invertible(self, m: Tree) -> Have | None:
        if m in self.invertibles:
            return self.invertibles[m]
        for other, fact in [*self.invertibles.items()]:
            for form, proof in ((m, ()), (m.T, ("transpose_invertible <|",))):
                if other.shape == m.shape and (same := self.same_words(form, other)):
                    return invertible(m, *proof, "same_invertible", same, fact)
        return None

    def _guesses(self, m: Tree) -> Iterator[Tree]:
        size, terms = m.shape[0], self.normal(m)
        if size == FIRST:
            yield ONE / call("tr", m) * identity(size)
        for other in (other for other in [*self._inverted] if other.shape == m.shape):
            for form, known in ((other, inverse(other)), (other.T, inverse(other).T)):
                if terms and (theirs := self.normal(form)).keys() == terms.keys():
                    word = next(iter(terms))
                    yield self.term(self.reduced(Ratio(theirs[word], terms[word]))) * known
        if len(terms) == 1:
            ((word, c),) = terms.items()
            cuts = [0, *(k + 1 for k, letter in enumerate(word) if letter.shape[1] == size)]
            pieces = [multiplied([*word[start:end]]) for start, end in pairwise(cuts)]
            if len(pieces) != 1 or c != 1 or _undone(pieces[0]) != inverse(pieces[0]):
                undone = tuple(_undone(piece) for piece in reversed(pieces))
                yield ONE / self.written(c) * spelled(undone, size)
        yield from self._by_update(m, terms)

    def _by_update(self, m: Tree, terms: Mapping[Word, object]) -> Iterator[Tree]:
        """Sherman and Morrison's formula, for a matrix plus a column times a row."""
        outer = [w for w in terms if any(letter.shape[1] == FIRST for letter in w)]
        if outer and len(outer) < len(terms):
            rest = self.matrix({w: terms[w] for w in terms if w not in outer}, m.shape)
            change, base = self.matrix({w: terms[w] for w in outer}, m.shape), inverse(rest)
            yield base - ONE / (ONE + call("tr", base * change)) * (base * change * base)

    def squared_length(self, atom: Tree) -> Have | None:
        """That a trace is not negative, where it is a matrix's product with its transpose."""
        (m,) = atom.args
        if m.op == "*" and m.args[0] == m.args[1].T:
            return nonneg(atom, "length_nonneg")
        found = (self._through(atom, call("tr", half.T * half)) for half in self.halves(atom))
        return next(filter(None, found), None)

    def halves(self, atom: Tree) -> Iterator[Tree]:
        """Each X for which this trace might be that of Xᵀ X, or of Xᵀ V X."""
        factors, (m,) = list[Tree](), atom.args
        while m.op == "*":
            m, last = m.args
            factors.insert(0, last)
        for _, is_flipped, word in turns((m, *factors)):
            if not is_flipped and word[:1] == flipped(word[-1:]):
                yield from (multiplied([*word[k:]]) for k in range(len(word) - 1, 0, -1))

    def read_off(self, form: Tree, probe: Tree) -> Tree | None:
        """The G for which a number is the trace of probeᵀ G."""
        value, result = self.value(form, probe), zero(probe.shape)
        varying = [at for at, atom in self.atoms(value.num) if probe in atom.locals]
        for monomial, c in split(value.num, varying) if value else ():
            atoms = [atom for _, atom in self.atoms(monomial) if atom.op == "tr"]
            spellings = (w for atom in atoms for *_, w in turns(self.word_of(atom)))
            if not (word := next((w for w in spellings if w[0] == probe.T), None)):
                return None
            result += self.term(self.reduced(Ratio(c, value.den))) * spelled(
                word[1:], probe.shape[0]
            )
        return None if probe in result.locals else result


def _undone(m: Tree) -> Tree:
    if m.op == "ᵀ":
        return _undone(m.args[0]).T
    return m.args[0] if m.op == "inverse" else inverse(m)


def _given_entry(m: Tree, i: Tree, j: Tree) -> Tree | None:
    row, column = constant(i), constant(j)
    match m.op:
        case "table" if row and column:
            return m.args[2].args[row - 1].args[column - 1]
        case "matrix":
            return applied(m.args[2], i, j)
        case "I" | "unit":
            return call("δ", i, j if m.op == "I" else m.args[1])
    return ONE if m.op == "ones" else None


def positions(size: Tree) -> list[Tree] | None:
    count = constant(size)
    if count is None or count > MAX_SIDE:
        return None
    return [number(k + 1, WHOLE) for k in range(count)]


def _each(
    size: Tree, around: list[Tree], prove: Callable[[Tree], "Proof | None"]
) -> "Proof | None":
    """A proof for every index up to a size: one by one if they are few."""
    if (few := positions(size)) is None:
        found = prove(index := local(WHOLE, around, FIRST, size))
        return ForEach(index, found) if found else None
    proof: Proof = "each_nil"
    for index in few:
        if not (found := prove(index)):
            return None
        proof = (f"each_cons {index.number - 1} rfl", found, proof)
    return proof
