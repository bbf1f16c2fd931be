// A report as elements. The reader's text only ever becomes text nodes, or goes through KaTeX.

import katex from "../katex/katex.mjs";

const GROUP = [1, 2, 3, 4, 5].reduce((inner) => String.raw`(?:[^{}]|\{${inner}\})*`, "[^{}]*");
const MACRO = new RegExp(
  String.raw`\\((?:re)?newcommand|providecommand|def|DeclareMathOperator)\*?\s*\{?(\\[A-Za-z]+)\}?(?:\[\d\]|#\d|\s)*\{(${GROUP})\}`,
  "g",
);
// A side is cut out of its formula, perhaps between the rows of a table, or a \left and its \right.
const LAYOUT = /\\\\(\[[^\]]*\])?|(?<!\\)&|\\(left|right)\b\.?|\\(nonumber|notag)\b|\\(label|tag)\*?\{[^}]*\}/g;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function macrosIn(text) {
  const entries = [...text.matchAll(MACRO)].map(([, kind, name, body]) => [
    name,
    kind === "DeclareMathOperator" ? `\\operatorname{${body}}` : body,
  ]);
  return Object.fromEntries(entries);
}

/** The first of these that KaTeX can read. */
function typeset(macros, ...candidates) {
  for (const tex of candidates) {
    try {
      const math = element("span", "");
      katex.render(`\\displaystyle ${tex}\n`, math, { macros: { ...macros }, maxSize: 10, strict: "ignore" });
      return math;
    } catch (error) {
      if (!(error instanceof katex.ParseError || error instanceof RangeError)) throw error;
    }
  }
  return null;
}

function formula(row, continues, macros) {
  const tex = continues ? `{} ${row.rest}` : `${row.left} ${row.rest}`;
  const math = typeset(macros, tex, tex.replace(LAYOUT, " ")) ?? (row.reading && typeset({}, row.reading));
  return element("span", "formula", math || element("code", "", continues ? row.rest : tex));
}

function grounds(row) {
  const details = element("details", "grounds", element("summary", "", "How it was read"));
  const fill = () => {
    details.append(element("p", "formula", typeset({}, row.reading) ?? row.reading));
    if (row.using.length) details.append(element("p", "reason", `Using: ${row.using.join("; ")}.`));
  };
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

function step(row, previous, macros, showLine) {
  const continues = previous?.cell === row.cell && previous.ends[1] === row.ends[0];
  const place = element("button", "place", row.cell ? `cell ${row.cell}, line ${row.line}` : `line ${row.line}`);
  place.disabled = row.cell > 0;
  place.onclick = () => showLine(row.line);
  const verdict = element("span", "verdict", row.role ?? row.mark);
  const mark = element("span", "mark", place, verdict);
  const made = element("li", `step ${row.mark}`, formula(row, continues, macros), mark);
  if (row.why) made.append(element("p", "reason why", row.why));
  if (row.reading) made.append(grounds(row));
  return made;
}

/** `showLine` is called with the number of a line that the reader wants to see. */
export function marked({ rows, notes }, text, showLine) {
  const macros = macrosIn(text);
  const list = element("ol", "marked");
  rows.forEach((row, k) => list.append(step(row, rows[k - 1], macros, showLine)));
  return [...notes.map((note) => element("p", "label", note)), list];
}
