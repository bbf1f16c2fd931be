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


def test_a_paste_is_fitted_and_its_reading_is_shown(playground):
    paste(playground, "dose\tcost\n0,125\t$1,250\n0,5\t\n2\t$3\n4\t$9,5")
    assert_agrees_with_numeric(playground, [(0.125, 1.25), (2, 3), (4, 9.5)])
    reading = playground.locator(".reading")
    expect(reading).to_contain_text("Read 3 points: dose from 0.125 to 4 (decimal commas)")
    expect(reading).to_contain_text("blank cell: line 3")


def test_a_refused_paste_stays_with_its_message_in_view_and_no_numbers(playground):
    playground.fill("#table", text := "1\t850\n2\t920\n3\t1.300")
    expect(playground.locator(".reading")).to_be_in_viewport(ratio=1)
    playground.locator(".board > svg").click()
    expect(playground.locator(".reading")).to_contain_text("Line 3: “1.300” may be 1.3 or 1300")
    assert playground.input_value("#table") == text
    assert set(playground.locator("output").all_text_contents()) == {""}
    playground.get_by_role("button", name="It is 1300").click()
    assert_agrees_with_numeric(playground, [(1, 850), (2, 920), (3, 1300)])


def test_after_back_the_plot_shows_what_the_box_holds(playground):
    playground.fill("#table", "x, y\n1, 2\n2, 5\n4, 6")
    playground.goto("learn/slip/")
    playground.go_back()
    expect(playground.locator(".point")).to_have_count(3)
    assert_agrees_with_numeric(playground)


def test_the_nearest_point_is_chosen_and_only_a_chosen_one_is_removed(playground):
    remove, before = playground.get_by_role("button", name="Remove point"), points(playground)
    expect(remove).to_be_disabled()
    playground.mouse.click(*centre(playground.get_by_label("x 44, y 168")))
    remove.click()
    assert points(playground) == [point for point in before if point != (44, 168)]
    expect(remove).to_be_disabled()


def test_both_sides_of_the_identity_agree_on_a_nearly_perfect_fit(playground):
    paste(playground, "1 1000\n2 2000.000003\n3 3000")
    # The residuals are −1, 2 and −1 millionths.
    assert [shown(playground, n).text_content() for n in ("rss", "rss_by_rho")] == [
        "6.00000e−12"
    ] * 2


def test_long_axis_labels_are_whole(playground):
    paste(playground, "-1700000000.5 -1700000000.25\n-1700000003 -1700000001")
    frame = playground.locator(".board > svg").bounding_box()
    for label in playground.locator(".axes text").all():
        box = label.bounding_box()
        assert frame["x"] <= box["x"] <= frame["x"] + frame["width"] - box["width"]


def test_a_perfect_fit_shows_no_rounding_noise(playground):
    paste(playground, "0.1 0.7\n0.3 1.9")
    assert [shown(playground, name).text_content() for name in ("rss", "rss_by_rho")] == ["0", "0"]


def test_timestamps_cost_no_digits(playground):
    paste(playground, "t,y\n1700000000,1\n1700000001,3\n1700000003,4")
    assert_agrees_with_numeric(playground)
    a, b = (
        float(shown(playground, n).text_content().replace("−", "-")) for n in ("slope", "intercept")
    )
    # The line as shown passes through the point of means.
    assert a * (1700000000 + 4 / 3) + b == pytest.approx(8 / 3, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.1 1\n0.1 2\n0.1 4", "x is constant"),
        ("1 5\n2 5", "y is constant"),
        ("1 5", "at least two points"),
        ("", "at least two points"),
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
