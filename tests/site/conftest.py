"""The built site, served on loopback under a sub-path, and Chromium to read it."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path
from threading import Thread

import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
SUB_PATH = "some/sub-path"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-first-run",
]
PHONE = {"viewport": {"width": 375, "height": 800}, "has_touch": True}
# Search would index the whole site anew for each page. It has tests of its own.
NO_SEARCH = """{
  const Real = Worker;
  window.Worker = function (url, options) {
    const idle = Object.assign(new EventTarget(), { postMessage() {} });
    return String(url).includes("workers/search") ? idle : new Real(url, options);
  };
}"""


def require(found, reason):
    if not found:
        (pytest.fail if os.environ.get("PROVENFIT_NO_SKIPS") else pytest.skip)(reason)
    return found


@pytest.fixture
def sitegen(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs")
    return lambda module: import_module(f"sitegen.{module}")


class Handler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        inside = path.removeprefix(f"/{SUB_PATH}")
        return super().translate_path(inside) if inside != path else ""

    def log_message(self, *args):
        pass


@contextmanager
def serving(folder):
    """The address of a folder, on loopback and under a sub-path."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{SUB_PATH}/"
        server.shutdown()


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The build that PROVENFIT_SITE names, or else a fresh one, which all workers share."""
    if built := os.environ.get("PROVENFIT_SITE"):
        return Path(built).resolve()
    require((ROOT / "node_modules" / "pyodide").is_dir(), "run `npm ci` to build the site")
    scratch = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        scratch = scratch.parent
    with FileLock(scratch / "site.lock"):
        if not (scratch / "site").exists():
            command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", scratch / "draft"]
            done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            (scratch / "draft").rename(scratch / "site")
    return scratch / "site"


@pytest.fixture(scope="session")
def address(site):
    with serving(site) as address:
        yield address


# Playwright runs an event loop while it lives, which later tests must not find.
@pytest.fixture(scope="module")
def browser():
    chromium = require(shutil.which("chromium"), "there is no `chromium` on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@contextmanager
def watched_tab(browser, address, **options):
    """The test fails on a console error, or on a request that leaves the site or sends anything."""
    context = browser.new_context(base_url=address, **options)
    page, faults = context.new_page(), []

    def watch(request):
        if not request.url.startswith((address, "data:")) or request.method != "GET":
            faults.append(f"{page.url} requests {request.url}")

    context.on("request", watch)
    page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
    page.on("console", lambda log: log.type == "error" and faults.append(f"{page.url}: {log.text}"))
    yield page
    context.close()
    assert not faults


@pytest.fixture
def searching_tab(browser, address):
    with watched_tab(browser, address, **PHONE) as page:
        yield page


@pytest.fixture
def tab(searching_tab):
    """A phone-sized tab."""
    searching_tab.add_init_script(NO_SEARCH)
    return searching_tab
