"""The many ways in which TeX spells one thing."""

import re
import unicodedata

_GREEK = {
    "\\" + case(name): unicodedata.lookup(f"GREEK {size} LETTER {name.replace('mbd', 'md')}")
    for case, size in ((str.lower, "SMALL"), (str.title, "CAPITAL"))
    for name in re.findall(
        r"\w+",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
        "upsilon phi chi psi omega",
    )
}
_SPELLINGS = {
    "": r"\left \right \middle \big \Big \bigg \Bigg \bigl \bigr \Bigl \Bigr \biggl \biggr \Biggl "
    r"\Biggr \, \; \: \! \> ~ \displaystyle \textstyle \scriptstyle \limits \nolimits \nonumber "
    r"\notag \rm \it \small \large \Large \thinspace \enspace \allowbreak \qedhere \qed \hline "
    r"\square \blacksquare \checkmark \displaybreak \hfill \mleft \mright \pause",
    "ε": r"\varepsilon ϵ",
    "θ": r"\vartheta",
    "φ": r"\varphi ϕ",
    "ρ": r"\varrho",
    "ℓ": r"\ell",
    "-": "− –",
    "*": r"\ast \star ∗",
    "·": r"\cdot \bullet \cdotp ⋅",
    "×": r"\times",
    "/": r"\div ÷",
    "'": r"\prime ′ ’",
    "⊤": r"\top \intercal",
    "|": r"\vert \lvert \rvert",
    "‖": r"\| \Vert \lVert \rVert \parallel",
    "(": r"\{ \lbrace \lparen",
    ")": r"\} \rbrace \rparen",
    "[": r"\lbrack",
    "]": r"\rbrack",
    "⟨": r"\langle",
    "⟩": r"\rangle",
    "∑": r"\sum",
    "∏": r"\prod",
    "∂": r"\partial",
    "∇": r"\nabla",
    "…": r"\dots \ldots \cdots \vdots \ddots \dotsc \dotsb ... ⋯",
    "∈": r"\in",
    "≤": r"\le \leq \leqslant <=",
    "≥": r"\ge \geq \geqslant >=",
    "<": r"\lt &lt;",
    ">": r"\gt &gt;",
    "&": "&amp;",
    "_": r"\_",
    "≠": r"\ne \neq",
    "≈": r"\approx \simeq \cong \doteq \approxeq",
    "∼": r"\sim",
    "∝": r"\propto",
    "≔": r":= \coloneqq \coloneq \triangleq \equiv \defeq ≡",
    "≕": r"=: \eqqcolon",
    "⇒": r"\Rightarrow \implies \Longrightarrow \therefore \Leftrightarrow \iff \leadsto "
    r"\Longleftrightarrow ⟹ ⇔ ⟺ ∴",
    "→": r"\to \rightarrow \longrightarrow",
    r"\\": r"\cr \newline",
    r"\quad": r"\qquad",
    r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
    r"\hat": r"\widehat",
    r"\bar": r"\overline",
    r"\tilde": r"\widetilde",
    r"\mathbf": r"\boldsymbol \bm \pmb \vec \mathbfit \symbf \underline \bold \textbf",
    r"\mathrm": r"\operatorname \mathit \mathsf \mathtt \textsf \texttt \textsc",
    r"\text": r"\textrm \mbox \textit \textnormal \hbox \emph",
    r"\mathcal": r"\mathscr",
    r"\mathbb": r"\mathds \mathbbm \Bbb",
    r"\overset": r"\stackrel",
    r"\underbrace": r"\overbrace",
    r"\intertext": r"\shortintertext",
}
CANONICAL = _GREEK | {old: new for new, olds in _SPELLINGS.items() for old in olds.split()}
ACCENTS = {r"\hat": "\u0302", r"\bar": "\u0304", r"\tilde": "\u0303", r"\check": "\u030c"}
ACCENTS |= {r"\dot": "\u0307", r"\ddot": "\u0308"}
ARITY = dict.fromkeys([*ACCENTS, "^", "_", r"\sqrt", r"\mathbf", r"\mathrm", r"\mathcal"], 1)
ARITY |= {r"\mathbb": 1, r"\frac": 2}

BUILT_IN_MACROS = [
    (r"\label \tag \eqref \ref \color \phantom \hphantom \vphantom \vspace", 1, ""),
    (r"\boxed \cancel \bcancel \ensuremath \mathop \mathrel \smash \lefteqn", 1, "#1"),
    (r"\Aboxed \mathclap \shoveleft \shoveright", 1, "#1"),
    (r"\textcolor \colorbox \cancelto \underset \class", 2, "#2"),
    (r"\hspace", 1, r"\quad"),
    (r"\norm", 1, r"\|#1\|"),
    (r"\abs", 1, "|#1|"),
    (r"\pdv", 2, r"\frac{\partial #1}{\partial #2}"),
    (r"\dv", 2, r"\frac{d #1}{d #2}"),
    (r"\R \RR \reals", 0, r"\mathbb{R}"),
    (r"\T \transpose", 0, r"\top"),
    (r"\tr \Tr \trace", 0, r"\mathrm{tr}"),
    (r"\because", 0, r"\text{because}"),
    (r"\forall", 0, r"\text{for all}"),
]
