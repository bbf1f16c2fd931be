"""What the words around a formula say about its role."""

import re


def words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.I)


# The rest of a list of names. In "the span of X, V is square" there is no list.
OTHERS = r"(?:(?:(?:,| and|, and) □)++(?! is\b| has\b))?"
ASSUMES = words(
    r"assum|suppos|subject to|such that|constrain|satisf|normal equation|condition|setting|to zero"
    r"|requir|impos|system"
)
CLAIMS = words(
    r"show|prove|claim|verify|check|theorem|lemma|propos|exercise|want|goal|whether|true\b|false\b"
)
SUPPOSES = words(r"(?:if|when|whenever|unless|case|example|instance|at|were|e\.g|say|for)\b")
CONCLUDES = re.compile(r"□,(?: (?!and|if|when|for)\w+){3,}(?: □,)*$")  # The clause after "if □,".
TESTS = words(r"hypothes|null\b|test(?:s|ed|ing)?\b|reject|alternative\b")
NAMES = words(r"defin|let\b|put\b|set\b|writ(?:e|ing)|denot|call|take\b|choose|where\b|with\b")
SETS = words(r"set(?:ting)?\b|requir|impos|demand|must|condition|equat(?:e|ing)\b|constrain")
REDEFINES = words(
    r"now|instead|redefin|defin|let\b|put\b|set\b|write|denot|new|another|other|alternativ|some\b"
    r"|version|variant|case|without|if\b|when|suppos|chang|switch|replac|reus|this time|from here"
    r"|different|becomes|prefer|choose|take\b|call|weighted|add(?:ing)?\b|modif|correct|adjust"
    r"|similar|likewise|consider|example"
)
FOLLOWS = words(
    r"solv|giv(?:es|ing)|yield|rearrang|simplif|divid|hence|therefore|thus|so\b|impl(?:y|ies)"
)
DENIES = words(r"(?:not|wrong|incorrect|mistake|false|tempt|naive|naïve|error in)\b|\w+n't")
WITHDRAWS = words(
    r"(?:no longer|not|\w+n't|cannot|drop\w*|relax\w*|violat\w*) (?:\w+ ){0,2}assum\w+(?: that)? *$"
)
INDEPENDENT = re.compile(r"(?i)\b(?:independen(?!t var)|uncorrelated|i\.?i\.?d\b)")
CORRELATED = words(r"(?:auto|serial(?:ly)? )correlat|correlated|cluster|not independent")
UNEQUAL = words(r"heteros[ck]ed|(?:unequal|non-?constant) var|generali[sz]ed least|[GW]LS\b")
ENDOGENOUS = words(r"endogen|errors.in.variables")
UNUSUAL = words(r"weighted|raw\b|uncent|uncorrected")  # x̄ or S_xy may not be the usual one.
ANOTHER_FIT = words(
    r"ridge|lasso|logistic|instrumental|(?:weighted|generali[sz]ed) least|[WG]LS\b"
    r"|through the origin|(?:no|without)[ -](?:\w+ )?(?:interc|const)"
)
WERE_INVERTIBLE = words(r"(?:were|was)\s+(?:invert|square|non-?singular)")
SPREAD_OF_DATA = re.compile(
    r"□ (?:be|is|denotes?|for) the (?:sample )?(?:standard deviation|variance|SD) of "
    r"(?:□|the (?:data|predictor|response|sample|□))"
)
EXPLAINS = re.compile(
    r"(?i)[\s,.]*(?:where|with|here|since|because|using|in which|provided|given|recall"
    r"|as\b(?! an(?:other)? ex)"
    r"|(?:the|in the) (?:\w+ ){1,2}(?:step|line|equality|term)|其中|где)"
)
UNIVERSAL = words(
    r"for (?:all|any|every) (?:\w+ )?(?:values|numbers|data)|always (?:holds|true|have)"
)
CITES = words(
    r"(?:from|by|using|under|per) (?:the |our |this |that )?(?:\w+ )?"
    r"(?:lemma|theorem|propos|corollar|assum|hypothes|premise|condition|hint|part\b|problem|exerc)"
)
UP_TO_A_CONSTANT = words(r"constants?\b|up to\b|irrelevant|(?:not|n't) depend|independent of")
EXACT = words(r"exact|perfect|noise-?(?:free|less)|lies? on")
A_NORMAL_DENSITY = words(r"(?:normal|gaussian) (?:distr|dens|pdf|prob|rand)")
ANOTHER_LAW = words(
    r"truncat|censor|half|fold|skew|log-?normal|mixture|marginal|posterior|predictive"
)
ANOTHER_ERROR = words(r"robust|sandwich|white\b|cluster|bootstrap|jackknife|newey|HC\d")
BY_A_NAME = words(r"(?:respect to|w\.?r\.?t\.?|by) □(?: and □)?")
DROPS_CONSTANTS = words(
    r"(?:drop|ignor|omit|discard|neglect|leav\w+ out|up to)\w* (?:[\w-]+ ){0,3}(?:constant|term)"
)
LOG_LIKELIHOOD = words(r"log[- ]?likelihood")
ANOTHER_SCALE = words(r"negative|minus|averag|mean log|twice|deviance|profil|concentrat|penal")
PROOF = re.compile(r"\b(?:Proof|PROOF|Solution|Answer)\b")
LEAST_SQUARES = re.compile(
    r"(?i)least[- ]squares|\br[eé]gress?i|\bOLS\b|МНК|регресси|最小二乘|回归|回帰"
)
MATRICES = words(r"matri")
SQUARE = words(r"square (?:matri|and)|is square")
_ENGLISH = words(r"(?:the|of|and|is|to|we|that|for|with)\b")


def is_foreign(text: str) -> bool:
    """Whether a text has sentences, and almost none of the commonest English words."""
    letters = sum(map(str.isalpha, text))
    return (
        letters > 100 * (len(_ENGLISH.findall(text)) + 1)
        or sum(ord(c) > 0x400 and c.isalpha() for c in text) > letters / 2
    )
