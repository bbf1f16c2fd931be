"""Fail an MkDocs build on a refuted step."""

from pathlib import Path, PurePosixPath

from mkdocs.config import base, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin, get_plugin_logger
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page

from derive.display.escape import printable
from derive.errors import DeriveError
from derive.notes import judged
from derive.notes.read.books import Book
from derive.notes.read.walk import read_page
from derive.notes.report import render
from derive.notes.report.results import Results

_OUR_FAULT = 3


class CheckConfig(base.Config):  # type: ignore[no-untyped-call]
    strict = config_options.Type(bool, default=False)
    macros = config_options.Optional(config_options.File(exists=True))
    exclude = config_options.ListOfItems(config_options.Type(str), default=[])


class CheckPlugin(BasePlugin[CheckConfig]):  # type: ignore[no-untyped-call]
    def on_pre_build(self, *, config: MkDocsConfig) -> None:
        self.results = Results()

    def on_page_markdown(
        self, markdown: str, /, *, page: Page, config: MkDocsConfig, files: Files
    ) -> None:
        file, name = page.file, PurePosixPath(page.file.src_uri)
        # A pattern that matches a folder leaves out everything in it.
        for part in [name, *name.parents[:-1]]:
            if any(pattern and part.match(pattern) for pattern in self.config.exclude):
                return
        # The file keeps its true line numbers, unless a hook has written the page.
        is_verbatim = name.suffix == ".ipynb" or file.content_string.endswith(markdown)
        text = file.content_string if is_verbatim else markdown
        try:
            report = judged(read_page(text, self._book(Path(name), config)))
        except DeriveError as error:
            raise PluginError(printable(str(error))) from None
        report.without_math.clear()  # Most pages of a site have none.
        self.results.extend(report)

    def _book(self, page: Path, config: MkDocsConfig) -> Book:
        """A page, after the scripts that may configure MathJax and the file of macros."""
        home = Path(config.docs_dir)
        scripts = (home / str(script) for script in config.extra_javascript)
        settings = [path for path in scripts if path.is_relative_to(home) and path.is_file()]
        if self.config.macros:
            settings.append(Path(self.config.macros))
        return Book(home, settings, [page])

    def on_post_build(self, *, config: MkDocsConfig) -> None:
        log = get_plugin_logger("provenfit")
        if self.results.passed(self.config.strict):
            log.info(render.summary(self.results))
            return
        report = render.plain(self.results, strict=self.config.strict)
        if self.results.faults:  # A PluginError would exit 1, as a refuted step does.
            log.error(report)
            raise SystemExit(_OUR_FAULT)
        raise PluginError(f"provenfit found steps that do not pass:\n{report}")
