"""The two interactive pages in the system's Firefox.

Playwright drives only a Firefox of its own making, so these speak WebDriver BiDi to it directly.
"""

import json
import re
import shutil
import subprocess

import pytest
from websockets.sync.client import connect

import numeric
from tests.site.conftest import require

SLIP = r"$$ \sum_i (x_i - c) = \sum_i x_i - c = n \bar x - c $$"
HELPERS = """
const find = (selector) => document.querySelector(selector);
const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
const until = async (test) => { while (!test()) await new Promise((go) => setTimeout(go, 50)); };
const type = (box, text) => { box.value = text; box.dispatchEvent(new Event("input")); };
"""


class Firefox:
    def __init__(self, socket):
        self.socket, self.errors = socket, []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.tab = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(timeout=120)))["type"] == "event":
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def run(self, script):
        expression = f"(async () => {{ {HELPERS} {script} }})().then(JSON.stringify)"
        target = {"context": self.tab}
        done = self.send("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"])

    def drag(self, selector, dx, dy):
        x, y = self.run(f"""find("{selector}").scrollIntoView({{ block: "center" }});
            const box = find("{selector}").getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);""")
        actions = [
            {"type": "pointerMove", "x": x, "y": y},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerMove", "x": x + dx, "y": y + dy},
            {"type": "pointerUp", "button": 0},
        ]
        mouse = {"type": "pointer", "id": "mouse", "actions": actions}
        self.send("input.performActions", context=self.tab, actions=[mouse])


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    found = shutil.which("firefox-esr") or shutil.which("firefox")
    program = require(found, "there is no `firefox` on the PATH")
    profile = tmp_path_factory.mktemp("profile")
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')  # No calls home.
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"ws:\S+", line)))
            with connect(f"{url}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def test_the_playground(firefox, address):
    firefox.open(f"{address}learn/playground/")
    firefox.run(r"""type(find("#table"), "0,125\t1,250\n0,5\t2\n1\t7"); return null;""")
    firefox.drag(".point", 20, -40)
    text, (slope,) = firefox.run("""return [find("#table").value, texts("[name=slope]")];""")
    moved, *others = (tuple(map(float, row.split(","))) for row in text.splitlines()[1:])
    assert others == [(0.5, 2), (1, 7)]
    assert moved[0] > 0.125
    assert moved[1] > 1.25
    # Six digits are shown.
    expected = numeric.fit(*zip(moved, *others, strict=True)).coef[1]
    assert float(slope) == pytest.approx(expected, rel=5e-6)
    assert firefox.errors == []


def test_the_checker(firefox, address):
    firefox.open(f"{address}checker/")
    status, marks, typeset = firefox.run(f"""type(find("#notes"), {json.dumps(SLIP)});
        find("[name=check]").click();
        await until(() => find(".step") || find(".trouble"));
        return [texts(".status"), texts(".verdict"), texts(".formula .katex").length];""")
    assert (marks, typeset) == (["refuted", "proved"], 2), status
    assert firefox.errors == []
