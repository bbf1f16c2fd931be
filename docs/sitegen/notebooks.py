"""Recast the page that mkdocs-jupyter makes as Markdown, so that it is like any other page."""

import io
import json
from base64 import b64decode, b64encode
from html import escape

from bs4 import BeautifulSoup, Tag
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File
from PIL import Image

DOWNLOAD = '<a class="md-button download" href="{}.ipynb" download>Download this notebook</a>'
OPEN, CLOSE = '<pre class="output"><code>', "</code></pre>"


def _smaller(png: str) -> str:
    """A plot's data address, in few colours and as WebP: a fifth of the bytes."""
    image, webp = Image.open(io.BytesIO(b64decode(png.partition(",")[2]))), io.BytesIO()
    image.quantize(128).save(webp, "webp", lossless=True)
    return f"data:image/webp;base64,{b64encode(webp.getvalue()).decode()}"


def _output(output: Tag, alt: str) -> str:
    text = output.get_text().strip("\n")
    if image := output.img:
        if not alt:
            raise PluginError('a notebook cell that draws a plot needs "alt" in its metadata')
        source = _smaller(str(image["src"]))
        return f'<figure><img class="plot" src="{source}" alt="{escape(alt)}"></figure>'
    if output.table:
        for tag in output.find_all():
            tag.attrs = {name: value for name, value in tag.attrs.items() if name == "colspan"}
        for style in output.find_all("style"):
            style.decompose()
        return f'<div class="output" data-search-exclude>{output.decode_contents()}</div>'
    if output.get("data-mime-type") == "text/latex":
        return text.strip()
    return f"{OPEN}{escape(text)}{CLOSE}"


def as_markdown(file: File, html: str) -> str:
    """The notebook's own cells, each followed by what it showed in `html`."""
    page, parts = BeautifulSoup(html, "html.parser"), []
    for cell in json.loads(file.content_string)["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            parts.append(source)
            continue
        parts.append(f"```python\n{source}\n```")
        shown = page.select(f'[id="cell-id={cell["id"]}"] .jp-OutputArea-output')
        parts += [_output(output, cell["metadata"].get("alt", "")) for output in shown]
    parts.insert(1, DOWNLOAD.format(file.name))
    # A kernel sends what a cell prints in pieces, whenever there is a pause.
    return "\n\n".join(parts).replace(f"{CLOSE}\n\n{OPEN}", "\n")
