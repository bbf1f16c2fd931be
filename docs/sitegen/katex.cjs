// Reads [[tex, isDisplay], ...] and writes [{html} or {error}, ...].
const katex = require("katex");

function typeset([tex, displayMode]) {
  try {
    return { html: katex.renderToString(tex, { displayMode, strict: "ignore" }) };
  } catch (error) {
    return { error: error.message };
  }
}

console.log(JSON.stringify(JSON.parse(require("node:fs").readFileSync(0, "utf8")).map(typeset)));
