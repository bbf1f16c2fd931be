"""What the words around the math suggest. Words can stop a refutation; they never make a proof."""

import re
from collections.abc import Iterator


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.I)


CONSTRAINTS = {
    "centred": _words(
        r"cent(?:e?red|e?ring)|de-?mean|mean[- ]correct|(?:zero|no)[- ](?:mean|average|sum)"
        r"|deviations? (?:form|from)|mean[- ]deviation|balanced|symmetric(?:ally)? (?:about|around)"
        r"|(?:mean|average|sum|add|total)\w*\b[^.]{0,50}\b(?:zero|nothing|0|removed|subtracted|"
        r"vanish)|(?:subtract|remov)\w+[^.]{0,30}\b(?:mean|average)|standardi[sz]|(?:z|□)-scor|contrast"
        r"|measured (?:from|about|relative)|origin (?:is |lies )?at"
    ),
    "scaled": _words(
        r"normali[sz]|(?:re)?scaled|orthonormal|unit[- ](?:var|len|norm|vec|sum)"
        r"|(?:sum|add|total|together|length|norm|variance)\w*\b[^.]{0,50}\b(?:one|unity|1)\b(?!-)"
        r"|probabilit(?:ies|y vector|y distr)|proportions|shares|frequenc|fractions|convex comb"
    ),
    "standardised": _words(
        r"standardi[sz]|(?:z|□)-scor|unit[- ]var|(?:variance|deviation) (?:of |is )?(?:one|1)"
        r"|(?:same|equal) (?:amount|spread|varia|standard)"
    ),
    "symmetric": _words(
        r"symmetr|covariance matri|diag|positive[- ](?:semi-?)?definite|hermitian|self-adjoint"
        r"|its (?:own )?transpose|transposing|mirror"
        r"|precision matri|gram\b|kernel matri|hessian|projecti|projector|spd\b|psd\b"
        r"|weight(?:ing)? matri|square root|similarit|distance matri|adjacency"
        r"|order of (?:the|its) (?:pair|ind|arg)|(?:swap|exchang)\w+ (?:the |its )?(?:rows|ind)"
    ),
    "orthogonal": _words(r"orthogonal|perpendicular|perp\b|uncorrelated|right angles"),
    "orthonormal": _words(
        r"ortho(?:gonal|normal)|perpendicular|rotation|unitary|qr\b|svd\b"
        r"|singular value|eigen|right angles|whitened|permutation|reflect|isometr|preserves? length"
    ),
    "idempotent": _words(r"idempoten|projecti|projector|hat matri|annihilat|residual[- ]maker"),
    "binary": _words(
        r"binary|dumm(?:y|ies)|indicator|(?:0|zero)\W{1,3}(?:(?:or|and|/)\W{1,3})?(?:1|one)\b"
        r"|(?:1|one)\b[^.]{0,60}\b(?:0|zero)\b[^.]{0,20}(?:otherwise|if|for)|zeros and ones|coded"
        r"|pm ?1|yes.{1,4}no\b|two[- ]level|plus or minus one|on or off"
        r"|(?:record|indicat|say|mark|flag)\w* whether|two (?:possible )?values|own square"
    ),
    "equal": _words(r"equal(?:ly)? weight|same weight|weights are (?:all )?(?:equal|the same)"),
    "spaced": _words(r"(?:equal|even|uniform|regular)(?:ly)?[- ]spac|consecutive|equidistant"),
    "commuting": _words(r"commut|diag|of the identity|isotropic|spherical"),
    "intercept": _words(
        r"(?:column|vector) of (?:all )?(?:ones|1)|all[- ]ones"
        r"|column\b[^.]{0,30}\b(?:ones|constant)|constant (?:term|column|regressor)"
        r"|intercept\b[^.]{0,30}(?:includ|present)|(?:includ|contain|ha[sv]|with )"
        r"[^.]{0,20}(?:intercept|constant)"
    ),
    "fitted": _words(
        r"normal equation|first-order|at the (?:optim|minim|solution)|orthogonal to|stationar"
        r"|(?:optimal|best|fitted|least[- ]squares|OLS) "
        r"(?:line|fit|sol|coef|value|param|weight|resid)"
    ),
    "some": _words(
        r"by (?:construction|design)|(?:has|have|had) (?:\w+ )?been|(?:assum|suppos)\w* that"
        r"|because|since|throughout|chosen|arranged|special|(?:was|were) \w+ed\b"
    ),
    "general": _words(r"(?:general|arbitrary|any) (?:\w+ ){0,2}□|need not|not necessarily"),
    "unusual": _words(r"weighted|raw\b|uncent|uncorrected"),  # x̄ or S_xy may not be the usual.
    "square": _words(r"square (?:matri|and)|is square|invertible|non-?singular"),
    "matrices": _words(r"matri"),
}
_DECLARING = _words(r"(?:let|put|take|write|define|set|and|with|where|then|the|be|for|so)\b")
_ALGEBRA = _words(
    r"expan[ds]|multipl[yi]|differentiat|derivative|gradient|substitut|collect|simplif|rearrang"
    r"|solving|minimi[sz]|formula|shortcut|gives|yields|start from|(?:is|are) □\W*$"
    r"|we (?:now )?(?:comput|calculat|evaluat|get|find|obtain|can|want|show|prove|measure how)"
)
_ERRORS = _words("residual|error|noise|disturbance|derivative|gradient|sum of squares")
_NEGATION = re.compile(
    r"(?i)(?:\b(?:not|no|never|without|neither|nor|unless)\b(?! only| loss)|n't)[^.,;:]{0,30}$"
    r"|\bnon-?$"
)
_ASSUMES = _words(
    r"assum|suppos|subject to|such that|constrain|satisf|normal equation|condition|setting|to zero"
    r"|requir|impos|system"
)
_CLAIMS = _words(r"show|prove|claim|verify|check|theorem|lemma|propos|exercise|want|goal|whether")
_SUPPOSES = _words(r"(?:if|when|whenever|unless|hypothesis|case|example|instance|at|were)\b")
SETS = _words(r"set(?:ting)?\b|requir|impos|demand|must|condition|equat(?:e|ing)\b|constrain")
REDEFINES = _words(
    r"now|instead|redefin|defin|let\b|put\b|set\b|write|denot|new|another|other|alternativ|some\b"
    r"|version|variant|case|without|if\b|when|suppos|chang|switch|replac|reus|this time|from here"
    r"|different|becomes|prefer|choose|take\b|call|weighted|add(?:ing)?\b|modif|correct|adjust"
)
EXPLAINS = re.compile(
    r"(?i)[\s,.]*(?:where|with|here|since|because|using|in which|as\b|provided|given|recall"
    r"|(?:the|in the) (?:\w+ ){1,2}(?:step|line|equality|term))"
)
SEVERAL = _words(r"equations|conditions|system|both|two|three|pair|derivatives|partials")
THROUGHOUT = _words(
    r"throughout(?! this (?:sec|chap))|from now|from here|the rest of|in what follows"
)
EXACT = _words(r"exact|perfect|noise-?(?:free|less)|lies? on")

_DERIVED = (
    r"mean|average|centroid|cent(?:re|er)|variance|deviation|spread|covariance|correlation|residual"
    r"|fitted|predict(?:ed|ion)|estimat|solution|solves?|minimi[sz]er|minimi[sz]es?|optim|best"
    r"|least[- ]squares|OLS|projecti|hat matri|sum\b|total|inverse|gram\b|leverage|number of"
    r"|eigen|root|factor|ratio|difference|product|norm\b|length|trace|rank|median|score|moment"
)
_NAMED_BEFORE = re.compile(rf"(?i)\b(?:{_DERIVED})\w*(?: (?!of|to|in|for|over)\w+){{0,2}}[ ,(]*$")
_NAMED_AFTER = re.compile(
    r"(?i)(?:\s*(?:,|and)\s*□)*\s*(?:,|is|are|be|denot\w+|for|stands?|represents?|as|the|that|which"
    rf"|to|(?=solv|minimi))\W*(?:[\w'-]+\W+){{0,4}}?(?:{_DERIVED})"
)


def _is_remark(words: str) -> bool:
    """Whether a sentence may say something about the data. A title or a bare "Let …" does not."""
    is_sentence = re.search(r"[.!?:,□]", words) and not _ALGEBRA.search(words[:400])
    return bool(is_sentence) and len(re.findall(r"[^\W\d_]{2,}", _DECLARING.sub("", words))) > 1


def constraints(text: str) -> Iterator[str]:
    """The kinds of constraint that a text mentions and does not deny."""
    if any(map(_is_remark, re.split(r"(?<=[.!?])\s", text))):
        yield "some"
    for kind, pattern in CONSTRAINTS.items():
        for match in pattern.finditer(text):
            start = max(0, match.start() - 45)
            if _NEGATION.search(text, start, match.start()):
                yield from ["general"] * (kind in ("centred", "symmetric", "orthonormal"))
            else:
                is_about_errors = kind == "centred" and _ERRORS.search(
                    text, start, match.end() + 10
                )
                yield "balanced" if is_about_errors else kind


def sentence(before: str) -> str:
    """The last sentence of a text."""
    return re.split(r"[.!?]\s+(?=\S)|\n\s*\n(?=\s*\S)", before[-400:])[-1]


def describes(before: str, after: str) -> bool:
    """Whether the words around a symbol say that it is computed from other things."""
    before = re.sub(
        r"(?:□\s*(?:,|and)\s*)+$", "", " ".join(re.sub(r"[][*_]", "", before[-150:]).split())
    )
    if re.search(r"\b(of|between|on|from|in|to|by)$", before.strip()):
        return False
    return bool(_NAMED_BEFORE.search(before) or _NAMED_AFTER.match(after))


def assumes(words: str, is_plain: bool, is_inline: bool) -> bool:
    """Whether a relation after these words is laid down, and not claimed or merely entertained."""
    if is_inline and _SUPPOSES.search(words[-40:]):
        return False
    if _CLAIMS.search(words):
        return bool(_ASSUMES.search(words[-60:]))
    return is_plain or bool(_ASSUMES.search(words))


def kind(before: str, after: str) -> str | None:
    """Whether the words call a symbol a matrix, a vector or a scalar."""
    nouns = "(matrix|vector|scalar|number)"
    found = re.search(rf"\b{nouns} $", before[-9:]) or re.match(
        rf"(?:is|be) an? (?:\w+ )?{nouns}\b", after
    )
    return found[1].replace("number", "scalar") if found else None
