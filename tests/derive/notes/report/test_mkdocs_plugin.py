"""The plugin fails a build for a slip, and for a fault of ours in another way."""

from pathlib import Path

import pytest
import yaml
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort

TRUE = "$$ (a + b)^2 = a^2 + 2ab + b^2 $$\n"
OPEN = "$$ a + a = \\oint a = 2a $$\n"
SLIP = "$$ \\sum_i (x_i + c) = \\sum_i x_i + c = c + \\sum_i x_i $$\n"


@pytest.fixture
def site(write):
    def site(files, options, **settings):
        settings |= {"site_name": "A", "plugins": [{"provenfit": options}]}
        write({"mkdocs.yml": yaml.dump(settings), "docs/index.md": "", **files})
        build(load_config("mkdocs.yml"))
        return Path("site/index.html").exists()

    return site


@pytest.mark.parametrize(("page", "options"), [(SLIP, {}), (OPEN, {"strict": True})])
def test_a_step_that_does_not_pass_fails_the_build_at_its_line(site, caplog, page, options):
    assert site({"docs/a.md": TRUE + OPEN}, {})
    with pytest.raises(Abort):
        site({"docs/a.md": "---\ntitle: A\n---\n" + page}, options)
    assert "a.md:4:" in caplog.text


@pytest.mark.parametrize("pattern", ["exercises/*", "exercises", "exercises/**", "b.md", "*/one/*"])
def test_exclude_covers_subfolders(site, pattern):
    assert site({"docs/exercises/one/b.md": SLIP}, {"exclude": [pattern]})
    with pytest.raises(Abort):
        site({"docs/other/a.md": SLIP}, {"exclude": [pattern]})


def test_macros_come_from_the_option_and_from_mathjax(site):
    files = {
        "m.tex": r"\def\two{2}",
        "docs/m.js": "MathJax = {tex: {macros: {three: '3'}}}",
        "docs/a.md": r"$$ a + 4a = \two a + \three a = 5a $$",
    }
    assert site(files, {"strict": True, "macros": "m.tex"}, extra_javascript=["m.js"])


def test_a_fault_of_ours_exits_3_after_every_page_is_checked(site, failing, caplog):
    failing(TypeError)
    with pytest.raises(SystemExit) as stop:
        site({"docs/a.md": "$$ Ω = 1 $$", "docs/b.md": SLIP}, {})
    assert stop.value.code == 3
    assert "a.md:1:3: fault" in caplog.text
    assert "b.md:1:21: refuted" in caplog.text
