"""The built site, served on loopback under a sub-path, and Chromium to read it."""

import os
import re
import shutil
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
SUB_PATH = "some/sub-path"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def require(found, reason):
    if not found:
        (pytest.fail if os.environ.get("PROVENFIT_NO_SKIPS") else pytest.skip)(reason)
    return found


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The folder of a fresh build."""
    require((ROOT / "node_modules" / "katex").is_dir(), "KaTeX is not installed; run `npm ci`")
    folder = tmp_path_factory.mktemp("www") / SUB_PATH
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", folder]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return folder


@pytest.fixture(scope="session")
def address(site):
    handler = partial(Handler, directory=str(site).removesuffix(str(Path(SUB_PATH))))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{SUB_PATH}/"
        server.shutdown()


# Playwright runs an event loop while it lives, which later tests must not find.
@pytest.fixture(scope="module")
def browser():
    chromium = require(shutil.which("chromium"), "there is no `chromium` on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def tab(browser, address):
    """A phone-sized tab. The test fails on a console error or a request outside the site."""
    context = browser.new_context(
        base_url=address, viewport={"width": 375, "height": 800}, has_touch=True
    )
    page, faults = context.new_page(), []

    def refuse(route):
        faults.append(f"{page.url} requests {route.request.url}")
        route.abort()

    context.route(re.compile(f"^(?!{re.escape(address)})"), refuse)
    page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
    page.on("console", lambda log: log.type == "error" and faults.append(f"{page.url}: {log.text}"))
    yield page
    context.close()
    assert not faults
