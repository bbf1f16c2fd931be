"""No name can steer a terminal or break a picture."""

import sys
import unicodedata
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from numeric.text import printable


def test_every_character_comes_out_as_one_line_that_xml_can_hold():
    shown = printable("".join(map(chr, range(sys.maxunicode + 1))))
    assert not {"Cc", "Cs", "Zl", "Zp"} & set(map(unicodedata.category, shown))
    assert not {"RLO", "LRO", "RLE", "RLI"} & set(map(unicodedata.bidirectional, shown))
    assert ElementTree.fromstring(f"<a>{escape(shown)}</a>".encode()).text == shown
    assert printable(shown) == shown


def test_ordinary_names_stay_as_they_are():
    name = "T\u00a0(°C) 温度 نیم\u200cفاصله C:\\data"
    assert printable(name) == name
