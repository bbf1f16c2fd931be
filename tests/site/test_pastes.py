"""How the playground reads text. The browser only runs its module here."""

import pytest

from tests.site.conftest import NO_SEARCH, watched_tab

READ = """async ([text, labels]) => {
  const { parse, write } = await import("../../assets/playground/table.js");
  const pairs = ({ points }) => points.map(({ x, y }) => [x, y]);
  for (let answers = {}; ; ) {
    try {
      const table = parse(text, answers);
      return { points: pairs(table), again: pairs(parse(write(table))), unasked: labels };
    } catch (error) {
      if (!labels.length) return { refusal: error.message };
      answers = { ...answers, ...error.choices[labels.shift()] };
    }
  }
}"""


@pytest.fixture(scope="module")
def read(browser, address):
    with watched_tab(browser, address) as page:
        page.add_init_script(NO_SEARCH)
        page.goto("learn/playground/")
        yield lambda text, *choices: page.evaluate(READ, [text, choices])


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n2,-3.5\n4,9",
        "1,000\t2\n2\t-3,5\n4\t9",
        "time (s)\tmean speed\r\n1\t2\r\n2\t-3.5\r\n4\t9\r\n\r\n",
        'Run one\n"x";"y";\n"1";"2";\n"2";"−3.5";\n"4";"9";',
        "\ufeff  1   2\n\n2 -35e-1\n+4 9.",
        "1 2\n2 -3,5\n4 9",
        "1, 2\n2 -3.5\n4, 9",
        "1, 2\n2, -3.5\n4,9",
        '"1","2"\n"2","-3,5"\n"4","9"',
        "\t1\t2\n\t2\t-3.5\n\t4\t9",
        "1\t$2\n2\t-$3.50\n4\t$9",
        "1\t2%\n2\t-3.5%\n4\t9%",
        "1\t2\n1,100\t\n2\t-3.5\n\t7\n3\tNA\n4\t9",
        "Year\t2020\n1\t2\n2\t-3.5\n4\t9",
        "t\tv\ns\tm/s\n1\t2\n2\t-3.5\n4\t9",
    ],
)
def test_one_table_however_it_is_written(read, text):
    found = read(text)
    assert found.get("points") == found.get("again") == [[1, 2], [2, -3.5], [4, 9]], found


@pytest.mark.parametrize(
    ("text", "choices", "points"),
    [
        ("0,125\t1,250\n0,250\t2,500", [], [[0.125, 1.25], [0.25, 2.5]]),
        ("1 200\t1,250.5\n1 300\t7", [], [[1200, 1250.5], [1300, 7]]),
        ("2026-02-28\t1\n2026-03-01 12:00\t2", [], [[0, 1], [1.5, 2]]),
        ("2019\t5\n2020\t6", [], [[2019, 5], [2020, 6]]),
        ("1\t1.300\n2\t1.450", [], [[1, 1.3], [2, 1.45]]),
        ("x,y\n1,5\n2,7", [], [[1, 5], [2, 7]]),
        ("1,5\n2,7", ["Each line is two numbers"], [[1, 5], [2, 7]]),
        ("1\t850\n2\t1.305", ["It is 1305"], [[1, 850], [2, 1305]]),
        ("1\t850\n2\t1.305", ["It is 1.305"], [[1, 850], [2, 1.305]]),
        ("2019\t2020\n5\t6\n7\t9", ["They are names"], [[5, 6], [7, 9]]),
        ("2019\t2020\n5\t6", ["They are a point"], [[2019, 2020], [5, 6]]),
        ("1 2\n2 3\n3 7\n6 12", ["It is the totals"], [[1, 2], [2, 3], [3, 7]]),
        ("a\tb\tc\n1\t2\t3,000\n4\t5\t6", ["“c” against “a”", "It is 3000"], [[1, 3000], [4, 6]]),
    ],
)
def test_it_asks_only_where_there_are_two_readings(read, text, choices, points):
    assert read(text, *choices) == {"points": points, "again": points, "unasked": []}


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ("1 2\n3 four", "Line 2: “four” is not a number"),
        ("1 four\n2 3", "Line 1: “four”"),
        ("1\t2\nTotal\t5", "Line 2: “Total”"),
        ("3/4/2026\t1", "“3/4/2026” is not a number. Write every date"),
        ("2026-02-30\t1", "“2026-02-30” is not a date"),
        ("1\t2\n3", "Line 2: “3” has 1 cell"),
        ("1,100\t", "“1,100” is one cell"),
        ("1,5 2\n1,100", "Line 2: “1,100” has 1 cell"),
        ("price\n1,5\n2,7", "Line 2: “1,5” may be two numbers, or one"),
        ("1.5\t2\n2,5\t3", "Line 2: “2,5” has another decimal mark"),
        ("1\t5%\n2\t0.07", "Line 2: “0.07” is not in %"),
        ("1\t$5\n2\t€7", "Line 2: “€7” is not in $"),
        ("1700000000000000001 1", "more digits than a float holds"),
        ("1 2\n3 1e999", "Line 2: “1e999” is beyond the limit"),
        pytest.param("1 2\n" * 1001, "Line 1001", id="too many"),
    ],
)
def test_a_refusal_quotes_its_cause(read, text, refusal):
    assert refusal in read(text)["refusal"]
