"""Walk through a document in order, learning from its words and checking its math."""

import re
from collections.abc import Callable, Iterator
from math import inf

from derive.errors import DeriveError
from derive.notes import prose, statements
from derive.notes.derivations import Display
from derive.notes.equations import Thread
from derive.notes.faults import working_on
from derive.notes.layout import Chain, chains
from derive.notes.read.passages import Document, Passage
from derive.notes.report.results import Outcome, Results, Step
from derive.notes.scope import Fact, Scope, family
from derive.notes.syntax import ONE, Tree

MAX_PARAGRAPH = 40


class Parsed:
    """A passage, and the chains in it if it is math."""

    def __init__(self, span: Passage, previous: Chain | None = None) -> None:
        self.span, self.error = span, span.error
        is_number = span.kind == "inline" and re.fullmatch(r"(\\pm|[\d\s/+-])+", span.text)
        self.words = span.text if is_number else "□" if span.kind == "inline" else span.words
        if span.kind in ("chapter", "section"):
            self.words = f"\n\n{span.words}\n\n"
        self.chains, self.remarks = chains(span.tokens, previous)
        self.braced = [chain for claim in span.braced for chain in chains(claim)[0]]

    @property
    def trees(self) -> list[Tree]:
        return [side.tree for chain in self.chains for side in chain.sides]


def _passages(document: Document) -> Iterator[Parsed]:
    previous = None
    for span in document.passages:
        passage = Parsed(span, previous if span.kind == "display" else None)
        if span.kind == "display":
            previous = next((c for c in passage.chains[::-1] if not c.is_aside), None)
        elif span.kind != "prose":
            previous = None
        yield passage


def check_document(
    document: Document, environment: None, advance: Callable[[float], object]
) -> tuple[Results, None]:
    reader = Reader(document)
    for share in reader.read() if document.is_reported else [1]:
        advance(share)
    return reader.report, None


class Reader:
    def __init__(self, document: Document) -> None:
        self.passages = list(_passages(document))
        self.scope, self.report = Scope(), Results()
        self.thread = Thread(self.scope)
        self.done: set[int] = set()
        for passage in self.passages:
            for tree in passage.trees:
                self.scope.note_residuals(tree)

    def read(self) -> Iterator[float]:
        """Fill in the report, yielding each share of the document as it is done."""
        for at, passage in enumerate(self.passages):
            if passage.span.kind in ("chapter", "section"):
                self.scope.open_section(is_chapter=passage.span.kind == "chapter")
                self.thread = Thread(self.scope)
                self.hear(passage.words)
            elif passage.span.kind == "prose":
                self.hear(prose.sentence(self.before(at)) + passage.words)
            elif at not in self.done:
                with working_on(passage.span.source, passage.span.start):
                    self.math(at, self.thread)
            yield 1 / len(self.passages)
        self.report.steps.sort(key=lambda step: (step.source.cell or 0, step.offset))

    def before(self, at: int) -> str:
        """The words since the last display, with □ for each piece of inline math."""
        words = ""
        for passage in reversed(self.passages[max(0, at - MAX_PARAGRAPH) : at]):
            if passage.span.kind == "display" or len(words) > 600:
                break
            words = passage.words[-600:] + words
        return words

    def after(self, at: int) -> tuple[str, int]:
        """The words to the end of the paragraph, and the passage at which they stop."""
        words, end = "", at + 1
        for passage in self.passages[end : end + MAX_PARAGRAPH]:
            if passage.span.kind not in ("prose", "inline") or "\n\n" in words:
                break
            words, end = (words + passage.words).lstrip(), end + 1
        return words.partition("\n\n")[0], end

    def hear(self, words: str) -> None:
        heard = self.scope.constraints
        for paragraph in words.split("\n\n"):
            last_chapter = inf if prose.THROUGHOUT.search(paragraph) else self.scope.chapter + 1
            for kind in prose.constraints(paragraph):
                reach = self.scope.chapter if kind in ("some", "general") else last_chapter
                heard[kind] = max(reach, heard.get(kind, 0))

    def math(self, at: int, thread: Thread) -> None:
        self.done.add(at)
        passage, before = self.passages[at], self.before(at)
        span = passage.span
        for tree in passage.trees:
            self.scope.observe(tree)
        if span.kind == "display":
            self.look_ahead(at, thread)
        elif span.kind == "assume":
            _require_readable(passage)
        elif not any(chain.links for chain in passage.chains):
            self.mention(at, before)
        if passage.error and "=" in span.text:
            sign, outcome = span.start + span.text.index("="), Outcome("undecided", passage.error)
            step = Step(span.source, sign, (span.start, sign), (sign + 1, span.end), outcome)
            self.report.steps.append(step)
        for chain in passage.braced:
            lhs, rhs = chain.sides[0].tree, chain.sides[-1].tree
            self.scope.facts.append(Fact("=", lhs, rhs, "the label of a brace"))
        words = f"{prose.sentence(before)} {passage.remarks}"
        Display(span, words, thread, self.report).read(passage.chains)

    def look_ahead(self, at: int, thread: Thread) -> None:
        """What `where …` or a directive says right after a display holds in the display."""
        words, end = self.after(at)
        self.hear(f"{words}. {self.passages[at].remarks}")
        if not words and [p.span.kind for p in self.passages[end : end + 1]] == ["assume"]:
            self.math(end, thread)
        elif prose.EXPLAINS.match(words):
            runs_on = thread is self.thread and words.startswith("where") and "." not in words
            for later in range(at + 1, min(end + runs_on, len(self.passages))):
                if self.passages[later].chains and all(
                    len(chain.links) < 2 for chain in self.passages[later].chains
                ):
                    self.math(later, Thread(self.scope))

    def mention(self, at: int, before: str) -> None:
        """Learn what the words say about a symbol that stands alone in them."""
        after = self.after(at)[0]
        for tree in self.passages[at].trees:
            name = tree.args[0] if tree.op == "pow" else tree
            if name.op != "name":
                continue
            key, kind = family(name), prose.kind(before, after)
            if name.text not in "xyXY" and prose.describes(before, after):
                self.scope.described[key] = self.scope.section
            if kind == "scalar":
                self.scope.shapes[key] = ONE, ONE
            elif kind:
                self.scope.arrays.add(key)
            if shape := self.shape(at, before, after):
                self.scope.shapes[key] = shape

    def shape(self, at: int, before: str, after: str) -> tuple[Tree, Tree] | None:
        """The shape in "X is n × p" or in "the n × p matrix X"."""
        if re.match(r"(,? ?(is|be|has|of|an?|the|size|shape|dimensions?))+ □", after):
            neighbour = self.passages[min(at + 2, len(self.passages) - 1)]
        elif re.search(r"□ (\w+ ){0,2}(matrix|vector) $", before):
            neighbour = self.passages[at - 2]
        else:
            return None
        tokens = [token for chain in neighbour.chains for token in chain.sides[0].tokens]
        return statements.dimensions(tokens) if any(t.text == "×" for t in tokens) else None


def _require_readable(directive: Parsed) -> None:
    sides = (side for chain in directive.chains for side in chain.sides if side.sign.text != "∈")
    causes = [directive.error, *(s.tree.text for s in sides if s.tree.op == "unreadable")]
    causes += ["it has no relation sign"] * (not any(chain.links for chain in directive.chains))
    if cause := next(filter(None, causes), ""):
        source = directive.span.source
        place = source.place(directive.span.start)
        raise DeriveError(f"{place}: cannot read this directive: {cause}")
