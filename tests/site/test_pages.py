import re
from urllib.parse import unquote, urldefrag, urljoin

import pytest
from playwright.sync_api import expect

import numeric
from derive.theorems import THEOREMS

MAX_BYTES = 1_000_000
RAW_MARKUP = re.compile(r"\\[a-zA-Z]{2,}|\\[(\[]|\$[^$\n]+\$|\$\$|[_^]\{|\{=|--8<--")
INSPECT = """async () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
  const overflow = document.documentElement.scrollWidth - document.documentElement.clientWidth;
  await document.fonts.ready;
  for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
  const article = document.querySelector("article");
  const prose = document.querySelector(".md-main").cloneNode(true);
  for (const part of prose.querySelectorAll("code, textarea, .katex-mathml")) part.remove();
  const isCutOff = (box) =>
    box.scrollWidth > box.clientWidth + 4 && getComputedStyle(box).overflowX !== "visible";
  const hasCue = (box) => getComputedStyle(box, "::after").content.includes("scroll");
  const boxes = article.querySelectorAll(":not(.katex *, svg *, textarea, .tabbed-labels)");
  return {
    cutOff: [...boxes].filter((box) => isCutOff(box) && !hasCue(box)).map((box) => box.className),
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
            f"cut off without a cue: {page['cutOff']}": page["cutOff"],
            "a plot lacks a description": any(len(alt.split()) < 8 for alt, _ in page["images"]),
            "an image is broken": any(width == 0 for _, width in page["images"]),
        }
        faults += [f"{name}: {fault}" for fault, is_found in checks.items() if is_found]
    for link in {link for page in pages.values() for link in page["links"]}:
        target, anchor = file_of(link), unquote(urldefrag(link).fragment)
        if anchor.startswith("text="):  # Notes for the checker.
            anchor = ""
        if link.startswith(urljoin(address, "/")) and not (
            target.is_file() and (not anchor or anchor in pages[target]["ids"])
        ):
            faults.append(f"broken link: {link}")
    assert {site / "theorems" / name / "index.html" for name in THEOREMS} < pages.keys()
    assert not faults, "\n".join(faults)


def test_a_theorem_shows_its_steps_on_the_femur_data_and_its_neighbours(tab):
    tab.goto("theorems/error_identity/")
    values = tab.locator(".steps .step:not(.heads) .value").all_text_contents()
    # By hand: TSS is 109.6, and the line removes 92.8² / 92.4 of it.
    least = f"{109.6 - 92.8**2 / 92.4:.6g}"
    assert values == [least] * (len(THEOREMS["error_identity"]().steps) + 1)
    assert "44.4" in tab.locator(".glossary .value").all_text_contents()
    rests_on, used_by, hats, _ = tab.locator("article dd").all_text_contents()
    assert "Slope by correlation" in rests_on
    assert "Global minimum" in hats
    assert "Correlation is at most one" in used_by
    expect(tab.locator("details.code")).to_contain_text("rss_by_rho")


def test_the_home_page_shows_a_slip_with_its_counterexample(tab):
    tab.goto("")
    assert tab.locator(".step .verdict").all_text_contents() == ["proved", "refuted"]
    expect(tab.locator(".refuted .reason")).to_contain_text("x = (")


@pytest.mark.parametrize(
    ("page", "part"),
    [("theorems/quadratic_minimum/", ".formula"), ("learn/femur/", ".md-typeset__scrollwrap")],
)
def test_what_is_too_wide_says_so_until_it_fits(tab, page, part):
    tab.goto(page)
    expect(tab.locator(f"{part}.scrolls").first).to_be_visible()
    tab.set_viewport_size({"width": 2400, "height": 800})
    expect(tab.locator(f"{part}.scrolls")).to_have_count(0)


def test_the_intercept_box_shows_the_line_of_the_text(tab):
    tab.goto("theorems/intercept/")
    expect(tab.locator(".steps .value").last).to_have_text("123.208 = 123.208")


def test_the_api_pages_keep_asterisks_and_list_fields(site):
    assert "a + b*sin(x) + c*cos(x)" in (site / "reference/derive/index.html").read_text("utf-8")
    text = (site / "reference/numeric/index.html").read_text("utf-8")
    for record in (numeric.Moments, numeric.Fits, numeric.Interval):
        section = text.partition(f'id="numeric.{record.__name__}"')[2].partition("<h2")[0]
        assert [name for name in record._fields if f"<code>{name}</code>" not in section] == []


SEARCHES = {
    "error identity": "theorems/error_identity/",
    "R^2": "theorems/r_squared_is_rho_squared/",
    "r-squared": "theorems/r_squared_is_rho_squared/",
    "coefficient of determination": "theorems/r_squared_is_rho_squared/",
    "OLS": "theorems/(slope|intercept|matrix_solution)/",
    "WLS": "theorems/weighted_",
    "SSE": "theorems/(sums_of_squares_add_up|error_identity)/",
    "ANOVA": "theorems/sums_of_squares_add_up/",
    "Pearson": "theorems/(slope_by_correlation|correlation_is_at_most_one)/",
    "Gauss-Markov": "theorems/gauss_markov/|learn/best/",
    "--where": "guides/table/",
    "numeric.fit_many": "reference/numeric/",
}


def test_search_ranks_the_right_page_first_and_shows_no_tex(searching_tab):
    tab, wrong = searching_tab, {}
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.goto("")
    box, results = tab.locator(".md-search__input"), tab.locator(".md-search-result__list")
    expect(tab.locator(".md-search-result__meta")).to_contain_text("Type to", timeout=60_000)
    for query, page in SEARCHES.items():
        box.fill("zzzz")
        box.press("End")
        expect(results.locator("a")).to_have_count(0)
        box.fill(query)
        box.press("End")
        if not re.search(page, first := results.locator("a").first.get_attribute("href")):
            wrong[query] = first
        assert not RAW_MARKUP.search(results.text_content())
    assert wrong == {}


def test_resampled_slopes_gather_around_the_proved_variance(tab):
    tab.add_init_script(
        "let seed = 1; Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647"
    )
    tab.goto("learn/sampling/")
    tab.locator("#spread").fill("2")
    for _ in range(4):
        tab.get_by_role("button", name="1000 more").click()
    count, mean, seen, proved = (
        float(tab.locator(f"output[name={name}]").text_content())
        for name in ("count", "mean", "seen", "proved")
    )
    # σ is 2, and the femurs' squared deviations add up to 92.4 before they are doubled.
    assert (count, proved) == (4001, round(2**2 / (92.4 * 2**2), 4))
    # Four standard errors of a normal sample's mean and of its variance.
    assert mean == pytest.approx(1, abs=4 * (proved / count) ** 0.5)
    assert seen == pytest.approx(proved, rel=4 * (2 / count) ** 0.5)
