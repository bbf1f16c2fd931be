"""Fail an MkDocs build on a refuted step."""

from pathlib import Path

from mkdocs.config import base, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin, get_plugin_logger
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page

from derive.errors import DeriveError
from derive.notes import Report, check
from derive.notes.read.sources import read
from derive.notes.report.render import summary


class CheckConfig(base.Config):  # type: ignore[no-untyped-call]
    strict = config_options.Type(bool, default=False)
    macros = config_options.Optional(config_options.File(exists=True))
    exclude = config_options.ListOfItems(config_options.Type(str), default=[])


class CheckPlugin(BasePlugin[CheckConfig]):  # type: ignore[no-untyped-call]
    def on_pre_build(self, *, config: MkDocsConfig) -> None:
        self.report = Report()

    def on_page_markdown(
        self, markdown: str, /, *, page: Page, config: MkDocsConfig, files: Files
    ) -> None:
        file = page.file
        if any(Path(file.src_uri).match(pattern) for pattern in self.config.exclude):
            return
        # The file keeps its true line numbers, unless a hook has written the page.
        is_verbatim = file.src_uri.endswith(".ipynb") or file.content_string.endswith(markdown)
        macros = read(Path(self.config.macros)) if self.config.macros else ""
        try:
            text = file.content_string if is_verbatim else markdown
            self.report.extend(check(text, name=file.src_uri, macros=macros))
        except DeriveError as error:
            raise PluginError(str(error)) from None

    def on_post_build(self, *, config: MkDocsConfig) -> None:
        if not self.report.passed(self.config.strict):
            raise PluginError(f"provenfit found steps that do not pass:\n{self.report}")
        get_plugin_logger("provenfit").info(summary(self.report))
