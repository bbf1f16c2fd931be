// Reads [[tex, isDisplay, isNative], ...] and writes [{html} or {error}, ...].
const katex = require("katex");
const { readFileSync } = require("node:fs");

const STYLED = new Set(readFileSync(require.resolve("katex/dist/katex.min.css"), "utf8").match(/(?<=\.)[\w-]+/g));
const attribute = (name, value) => (value ? ` ${name}=${value.includes(" ") ? `"${value}"` : value}` : "");

// A page of proofs is mostly attributes, so those that do nothing are left out.
const shorten = (html) =>
  html
    .replace(/ class="([^"]*)"/g, (_, names) => attribute("class", names.split(" ").filter((name) => STYLED.has(name)).join(" ")))
    .replace(/ style="([^"]*);"/g, (_, style) => attribute("style", style.replace(/\b0\./g, ".")))
    .replace(/<annotation .*?<\/annotation>|<\/?semantics>| xmlns="[^"]*"/gs, "");

function typeset([tex, displayMode, isNative]) {
  const output = isNative ? "mathml" : "htmlAndMathml";
  try {
    return { html: shorten(katex.renderToString(tex, { displayMode, output, strict: "ignore" })) };
  } catch (error) {
    return { error: error.message };
  }
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(typeset)));
