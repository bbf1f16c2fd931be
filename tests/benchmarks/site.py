"""How long the checker's page takes in Chromium. Run `make site` first."""

import shutil

from playwright.sync_api import sync_playwright

from tests.benchmarks.harness import ROOT, record
from tests.site.conftest import QUIET, serving

VISITS = 3
TIME_A_CHECK = """async (notes) => {
  document.querySelector("#notes").value = notes;
  const start = performance.now();
  document.querySelector("[name=check]").click();
  while (!document.querySelector(".step")) await new Promise((go) => setTimeout(go, 5));
  return (performance.now() - start) / 1000;
}"""


def visit(playwright, address):
    """The seconds for each example, in a new browser with an empty cache."""
    with playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=QUIET
    ) as browser:
        page = browser.new_page()
        page.goto(f"{address}checker/")
        page.wait_for_timeout(2000)  # A reader reads, while search makes its index.
        examples = [each.get_attribute("data-notes") for each in page.locator("[data-notes]").all()]
        return [page.evaluate(TIME_A_CHECK, notes) for notes in examples]


def main():
    with serving(ROOT / "site") as address, sync_playwright() as playwright:
        visits = [visit(playwright, address) for _ in range(VISITS)]
    first, *later = map(min, zip(*visits, strict=True))
    rows = [
        ["The first, with the download and Python's start", f"{first:.1f} s"],
        ["The slowest of the other examples", f"{max(later):.2f} s"],
    ]
    method = f"Chromium with an empty cache, from a local server; best of {VISITS} visits."
    record("site", ["Check", "From the click to the marks"], rows, method)


if __name__ == "__main__":
    main()
