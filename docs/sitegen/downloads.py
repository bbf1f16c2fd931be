"""What a reader takes away: the wheel, and the files that the examples use."""

import shutil
from functools import cache
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(path for path in (ROOT / "docs" / "examples").iterdir() if path.is_file())
# Where the build is not told the site's address, assets/site.js puts it in place of this.
UNKNOWN_ADDRESS = "THIS_SITE/"


@cache
def wheel() -> str:
    """Its place in the site."""
    builder = WheelBuilder(str(ROOT))
    return f"downloads/{builder.artifact_project_id}-{builder.get_default_tag()}.whl"


def write(site: Path) -> None:
    """MkDocs would make pages of the examples that are Markdown, so these go around it."""
    folder = site / "downloads"
    folder.mkdir(exist_ok=True)
    for _ in WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"]):
        pass
    for path in EXAMPLES:
        shutil.copy(path, folder)
