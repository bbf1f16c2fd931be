"""Where MkDocs calls the code in sitegen/."""

from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page
from sitegen import includes, lean, library, notebooks, typeset

from derive.theorems.generate import line_source


def on_config(config: MkDocsConfig) -> None:
    section = next(item["Theorems"] for item in config.nav or () if "Theorems" in item)
    for chapter, entries in library.chapters().items():
        section.append({chapter: [{entry.title: entry.path} for entry in entries]})


def on_files(files: Files, config: MkDocsConfig) -> None:
    for entry in library.entries().values():
        files.append(File.generated(config, entry.path, content=includes.THEOREM_PAGE))
        file = lean.lean_file(entry.name)
        files.append(File.generated(config, file.path, content=file.text))
    files.append(File.generated(config, "assets/line.js", content=line_source("js")))
    for uri, path in typeset.assets().items():
        files.append(File.generated(config, uri, abs_src_path=str(path)))


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    return includes.expand(markdown, page, config, files)


def on_page_content(html: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    if page.file.src_uri.endswith(".ipynb"):
        page.markdown = notebooks.as_markdown(page.file, html)
        Page.render(page, config, files)  # mkdocs-jupyter has replaced the page's own method.
        html = page.content or ""
    # Every page loads the search index, so listings stay out of it. Math would show there as TeX.
    for start in ("<pre", f"<span {typeset.MARK}", f"<div {typeset.MARK}"):
        html = html.replace(start, f"{start} data-search-exclude")
    html = html.replace("&lt;BLANKLINE&gt;", "")  # How a doctest spells an empty line.
    return html.replace('<span class="w"> </span>', " ")  # Needless, and a sixth of a listing.


def on_env(env: Any, config: MkDocsConfig, files: Files) -> None:
    typeset.prepare({file.src_uri: file.page.content or "" for file in files if file.page})


def on_post_page(html: str, page: Page, config: MkDocsConfig) -> str:
    return typeset.apply(html)
