"""Where MkDocs calls the code in sitegen/."""

import re
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from mkdocs.utils import get_relative_url
from sitegen import blocks, downloads, includes, lean, library, notebooks, typeset
from sitegen.checker import bundle

from derive.theorems.generate import line_source


def on_config(config: MkDocsConfig) -> None:
    section = next(item["Theorems"] for item in config.nav or () if "Theorems" in item)
    for chapter, entries in library.chapters().items():
        section.append({chapter: [{entry.title: entry.path} for entry in entries]})


def on_files(files: Files, config: MkDocsConfig) -> None:
    for entry in library.entries().values():
        files.append(File.generated(config, entry.path, content=includes.theorem_page(entry)))
        file = lean.lean_file(entry.name)
        files.append(File.generated(config, file.path, content=file.text))
    files.append(File.generated(config, "assets/line.js", content=line_source("js")))
    files.append(File.generated(config, "assets/checker/manifest.json", content=bundle.manifest()))
    for uri, path in (typeset.assets() | bundle.files()).items():
        files.append(File.generated(config, uri, abs_src_path=str(path)))


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    return includes.expand(markdown, page, config, files)


def on_page_content(html: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    if page.file.src_uri.endswith(".ipynb"):
        page.markdown = notebooks.as_markdown(page.file, html)
        Page.render(page, config, files)  # mkdocs-jupyter has replaced the page's own method.
        html = page.content or ""
    html = blocks.prepare(html, lambda path: get_relative_url(path, page.url))
    # Every page loads the search index, so listings stay out of it. Math would show there as TeX.
    for start in ("<pre", f"<span {typeset.MARK}", f"<div {typeset.MARK}"):
        html = html.replace(start, f"{start} data-search-exclude")
    html = html.replace("&lt;BLANKLINE&gt;", "")  # How a doctest spells an empty line.
    # Spaces, names and punctuation have no colour, and their tags are half of a listing.
    return re.sub(r'<span class="[wnp]">([^<]*)</span>', r"\1", html)


def on_env(env: Any, config: MkDocsConfig, files: Files) -> None:
    typeset.prepare({file.src_uri: file.page.content or "" for file in files if file.page})


def on_post_page(html: str, page: Page, config: MkDocsConfig) -> str:
    return typeset.apply(html)


def on_post_build(config: MkDocsConfig) -> None:
    site = Path(config.site_dir)
    downloads.write(site)
    (worker,) = site.glob("assets/javascripts/workers/search.*.js")
    preface = Path(__file__).with_name("sitegen") / "search.js"
    worker.write_bytes(preface.read_bytes() + worker.read_bytes())
