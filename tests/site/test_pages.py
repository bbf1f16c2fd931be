import re
from urllib.parse import unquote, urldefrag, urljoin

from playwright.sync_api import expect

from derive.theorems import THEOREMS

MAX_BYTES = 1_000_000
RAW_MARKUP = re.compile(r"\\[a-zA-Z]{2,}|\\[(\[]|\$[^$\n]+\$|\$\$|[_^]\{|\{=|--8<--")
INSPECT = """async () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
  const overflow = document.documentElement.scrollWidth - document.documentElement.clientWidth;
  await document.fonts.ready;
  const article = document.querySelector("article");
  const prose = document.querySelector(".md-main").cloneNode(true);
  for (const part of prose.querySelectorAll("code, .katex-mathml")) part.remove();
  return {
    overflow,
    prose: prose.textContent,
    images: [...article.querySelectorAll("img")].map((img) => [img.alt, img.naturalWidth]),
    loaded: performance.getEntriesByType("resource").map((entry) => entry.name),
    links: [...article.querySelectorAll("a[href]")].map((link) => link.href),
    ids: [...document.querySelectorAll("[id]")].map((element) => element.id),
  };
}"""


def test_every_page_is_typeset_light_and_fits_a_phone(tab, site, address):
    def file_of(url):
        path = site / unquote(urldefrag(url).url.removeprefix(address))
        return path / "index.html" if path.is_dir() else path

    # Search would index the whole site anew for each page. It counts, but has a test of its own.
    tab.route("**/workers/search*", lambda route: route.fulfill(content_type="text/javascript"))
    search = {site / "search/search_index.json", *site.glob("assets/javascripts/workers/*.js")}
    pages, faults = {}, []
    for path in sorted(site.rglob("index.html")):
        name = path.relative_to(site).as_posix()
        tab.goto(name)
        page = pages[path] = tab.evaluate(INSPECT)
        size = sum(file.stat().st_size for file in {path, *search, *map(file_of, page["loaded"])})
        checks = {
            f"raw markup {RAW_MARKUP.findall(page['prose'])}": RAW_MARKUP.search(page["prose"]),
            f"loads {size} bytes": size > MAX_BYTES,
            "scrolls sideways": page["overflow"] > 0,
            "a plot lacks a description": any(len(alt.split()) < 8 for alt, _ in page["images"]),
            "an image is broken": any(width == 0 for _, width in page["images"]),
        }
        faults += [f"{name}: {fault}" for fault, is_found in checks.items() if is_found]
    for link in {link for page in pages.values() for link in page["links"]}:
        target, anchor = file_of(link), unquote(urldefrag(link).fragment)
        if link.startswith(urljoin(address, "/")) and not (
            target.is_file() and (not anchor or anchor in pages[target]["ids"])
        ):
            faults.append(f"broken link: {link}")
    assert {site / "theorems" / name / "index.html" for name in THEOREMS} < pages.keys()
    assert faults == []


def test_a_theorem_shows_its_steps_on_the_femur_data_and_its_neighbours(tab):
    tab.goto("theorems/error_identity/")
    values = tab.locator(".steps .step:not(.heads) .value").all_text_contents()
    # By hand: TSS is 109.6, and the line removes 92.8² / 92.4 of it.
    least = f"{109.6 - 92.8**2 / 92.4:.6g}"
    assert values == [least] * (len(THEOREMS["error_identity"]().steps) + 1)
    assert "44.4" in tab.locator(".glossary .value").all_text_contents()
    rests_on, used_by, _ = tab.locator("article dd").all_text_contents()
    assert "Slope by correlation" in rests_on
    assert "Correlation is at most one" in used_by
    expect(tab.locator("details.code")).to_contain_text("rss_by_rho")


def test_the_home_page_shows_a_slip_with_its_counterexample(tab):
    tab.goto("")
    assert tab.locator(".step .verdict").all_text_contents() == ["proved", "refuted"]
    expect(tab.locator(".refuted .reason")).to_contain_text("x = (")


def test_search_finds_a_theorem_and_shows_no_tex(tab):
    tab.goto("?q=error+identity")
    results = tab.locator(".md-search-result__list")
    expect(results.locator("a[href*='theorems/error_identity/']").first).to_be_attached()
    assert not RAW_MARKUP.search(results.text_content())
