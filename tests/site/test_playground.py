import pytest
from playwright.sync_api import expect

import numeric
from derive.theorems.generate import line_source


@pytest.fixture
def playground(tab):
    tab.goto("learn/playground/")
    expect(tab.locator(".point")).to_have_count(10)
    return tab


def points(page):
    rows = page.input_value("#table").splitlines()[1:]
    return [tuple(map(float, row.split(","))) for row in rows]


def paste(page, text):
    page.locator("#table").evaluate("(box, text) => { box.value = text; }", text)
    page.dispatch_event("#table", "input")


def shown(page, name):
    return page.locator(f"output[name={name}]")


def assert_agrees_with_numeric(page, data=None):
    x, y = zip(*(data or points(page)), strict=True)
    fit = numeric.fit(x, y)
    expected = {"intercept": fit.coef[0], "slope": fit.coef[1], "rho": numeric.moments(x, y).rho}
    for name, value in (expected | {"rss": fit.rss, "rss_by_rho": fit.rss}).items():
        # Six significant digits are shown, so rounding moves a value by at most 5 in 10⁶.
        number = float(shown(page, name).text_content().replace("−", "-"))
        assert number == pytest.approx(value, rel=5e-6), name


def centre(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_it_runs_the_generated_code(site):
    assert (site / "assets/line.js").read_text(encoding="utf-8") == line_source("js")


def test_dragging_with_a_mouse(playground):
    before, (x, y) = points(playground), centre(playground.locator(".point").last)
    line = playground.locator(".best").get_attribute("y2")
    assert_agrees_with_numeric(playground)
    playground.mouse.move(x, y)
    playground.mouse.down()
    playground.mouse.move(x - 30, y + 90, steps=4)
    playground.mouse.up()
    playground.mouse.move(x, y)
    *others, moved = points(playground)
    assert others == before[:-1]
    assert moved[0] < before[-1][0]
    assert moved[1] < before[-1][1]
    assert playground.locator(".best").get_attribute("y2") != line
    assert_agrees_with_numeric(playground)


def test_dragging_with_a_finger_moves_the_point_and_not_the_page(playground):
    before, (x, y) = points(playground), centre(playground.locator(".point").first)
    touch, scroll = playground.context.new_cdp_session(playground), playground.evaluate("scrollY")
    for kind, rise in [("Start", 0), ("Move", 30), ("Move", 60), ("Move", 90), ("End", 90)]:
        event = {"type": f"touch{kind}", "touchPoints": [{"x": x, "y": y - rise}]}
        touch.send("Input.dispatchTouchEvent", event)
    assert centre(playground.locator(".point").first)[1] == pytest.approx(y - 90, abs=3)
    assert points(playground)[1:] == before[1:]
    assert playground.evaluate("scrollY") == scroll
    assert_agrees_with_numeric(playground)


def test_tapping_adds_a_point(playground):
    playground.locator(".board > svg").tap(position={"x": 90, "y": 50})
    expect(playground.locator(".square")).to_have_count(11)
    assert_agrees_with_numeric(playground)


def test_the_keyboard_moves_and_removes_points(playground):
    before = points(playground)
    playground.locator(".presets button").last.focus()
    for key in ("Tab", "Tab", "Delete", "ArrowRight", "Shift+ArrowUp"):
        playground.keyboard.press(key)
    assert points(playground) == [before[0], (43.1, 168), *before[3:]]
    assert_agrees_with_numeric(playground)


def test_no_line_of_ones_own_does_better(playground):
    playground.locator("#tilt").press("ArrowRight")
    own, least = (float(shown(playground, name).text_content()) for name in ("own", "rss"))
    assert own > least


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n2,-3.5\n4,9",
        "1,000\t2\n2\t-3,5\n4\t9",
        "time (s)\tmean speed\r\n1\t2\r\n2\t-3.5\r\n4\t9\r\n\r\n",
        'Run one\n"x";"y";\n"1";"2";\n"2";"−3.5";\n"4";"9";',
        "\ufeff  1   2\n\n2 -35e-1\n+4 9.",
    ],
)
def test_pasted_points(playground, text):
    paste(playground, text)
    assert_agrees_with_numeric(playground, [(1, 2), (2, -3.5), (4, 9)])


def test_a_perfect_fit_shows_no_rounding_noise(playground):
    paste(playground, "0.1 0.7\n0.3 1.9")
    assert [shown(playground, name).text_content() for name in ("rss", "rss_by_rho")] == ["0", "0"]


def test_timestamps_cost_no_digits(playground):
    paste(playground, "t,y\n1700000000,1\n1700000001,3\n1700000003,4")
    assert_agrees_with_numeric(playground)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.1 1\n0.1 2\n0.1 4", "x is constant"),
        ("1 5\n2 5", "y is constant"),
        ("1 5", "at least two points"),
        ("", "at least two points"),
        ("1 2\n3 four", "Line 2"),
        ("1\t2\n3\t1,234", "Line 2"),
        ("1 2\n3 1e999", "Line 2"),
        pytest.param("1 2\n" * 1001, "Line 1001", id="too many"),
    ],
)
def test_it_says_what_is_wrong(playground, text, message):
    paste(playground, text)
    expect(playground.locator(".message")).to_contain_text(message)


def test_constant_x_has_no_line_until_a_point_moves(playground):
    playground.get_by_role("button", name="Constant x").click()
    expect(shown(playground, "slope")).to_have_text("undefined")
    expect(playground.locator(".best")).to_have_count(0)
    playground.locator(".point").first.press("ArrowLeft")
    expect(playground.locator(".message")).to_be_empty()
    assert_agrees_with_numeric(playground)
