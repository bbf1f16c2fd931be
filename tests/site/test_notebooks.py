import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.site.conftest import serving

DOCS = Path(__file__).parents[2] / "docs"
HVAC = DOCS / "learn" / "hvac.ipynb"


def execute(notebook, *options):
    command = [sys.executable, DOCS / "sitegen" / "stored.py", notebook, *options]
    return subprocess.run(command, cwd=notebook.parent, capture_output=True, text=True)


def test_the_downloaded_femur_notebook_runs_alone_and_gives_the_lectures_numbers(site, tmp_path):
    notebook = Path(shutil.copy(site / "learn/femur/femur.ipynb", tmp_path))
    assert execute(notebook).returncode == 0
    line = ["123.20779221", "1.004329", "1.4317065166", "0.8503807628", "166.393939"]
    quadratic = ["128.368173", "0.776379556", "0.00250458155", "0.8504537705", "166.383466"]
    for path in (notebook, site / "learn/femur/index.html"):
        text = path.read_text(encoding="utf-8")
        assert [number for number in line + quadratic if number not in text] == []


def test_the_hvac_page_gives_the_lectures_numbers(site):
    text = (site / "learn/hvac/index.html").read_text(encoding="utf-8")
    assert "heating 2919 -4.99 296.26 -0.45" in " ".join(text.split())
    assert "cooling 1572 3.78 -229.95 0.25" in " ".join(text.split())
    assert (site / "learn/hvac/hvac.ipynb").read_bytes() == HVAC.read_bytes()


@pytest.mark.parametrize(("stored", "status"), [("296.26", 0), ("296.27", 1)])
def test_the_stored_hvac_output_must_be_what_the_workbook_gives(
    shared, tmp_path, monkeypatch, stored, status
):
    monkeypatch.setenv("PROVENFIT_DATA", str(shared / "data"))
    notebook = tmp_path / HVAC.name
    notebook.write_bytes(HVAC.read_bytes().replace(b"296.26", stored.encode()))
    done = execute(notebook, "--check")
    assert (done.returncode, "is stale" in done.stderr) == (status, bool(status)), done.stderr


def test_the_workbook_is_downloaded_and_another_is_refused(shared, tmp_path, monkeypatch):
    cells = json.loads(HVAC.read_text(encoding="utf-8"))["cells"]
    source = next(text for cell in cells if "pooch.retrieve" in (text := "".join(cell["source"])))
    monkeypatch.delenv("PROVENFIT_DATA", raising=False)
    (tmp_path / "other").mkdir()
    (tmp_path / "other/temperature_raw.xlsx").write_text("not the workbook")

    def run_from(folder):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / f"cache-{folder.name}"))
        with serving(folder) as address:
            local, count = re.subn(r"(?s)URL = \(.*?\n\)", f'URL = "{address}" + NAME', source)
            assert count == 1
            script = re.sub(r"(?m)^%.*", "", local)
            return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert "4887 complete rows of 5650" in run_from(shared / "data").stdout
    assert "does not match the known hash" in run_from(tmp_path / "other").stderr
