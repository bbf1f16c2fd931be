// Points as text, and back. Text with two readings is never guessed at: it is refused with both.

import { Refusal, evidentMark, isNumber, isValue, mayGroupByPoints, quoted, readColumn } from "./cells.js";

const MAX_POINTS = 1000;
const MAX_COLUMNS = 5;
const BLANK = /^(|-|–|NA|N\/A|#N\/A|NaN)$/i;

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const isYear = (text) => /^(19|20)\d\d$/.test(text);

function cells(text, divider) {
  const outsideQuotes = new RegExp(`${divider}(?=[^"]*(?:"[^"]*"[^"]*)*$)`);
  const parts = (divider === "\\s+" ? text.trim() : text).split(outsideQuotes);
  return parts.map((part) => part.trim().replace(/^"(.*)"$/, "$1"));
}

/** The lines with something on them, as cells. One divider holds for all of them. */
function split(source) {
  const lines = source.split(/\r\n?|\n/).map((text, index) => ({ text, line: index + 1 }));
  const numeric = lines.filter(({ text }) => /\d/.test(text)).map(({ text }) => text);
  const divides = (divider) => numeric.some((text) => cells(text, divider).slice(1).some(isValue));
  const isSpaced = numeric.some((text) => /[^\s,]\s+\S/.test(text) && cells(text, "\\s+").every(isValue));
  const divider = ["\t", ";"].find((each) => divides(each) || numeric.at(-1)?.includes(each));
  // Someone who types may put a comma and a space on one line, and only a space on the next.
  const typed = (text) => (/,\s/.test(text) || (!isSpaced && text.includes(",")) ? "," : "\\s+");
  const rows = lines.map((row) => ({ ...row, cells: cells(row.text, divider ?? typed(row.text)) }));
  return { divider, rows: rows.filter((row) => row.cells.some(Boolean)) };
}

/** How many rows are titles and names. */
function headLength(rows, answers) {
  const isWords = (row, index) => !row.cells.some(isValue) && !(index && /^\W*\d/.test(row.text));
  const start = rows.findIndex((row, index) => !isWords(row, index));
  if (start < 0) return rows.length;
  const [first, ...rest] = rows.slice(start);
  const areYears = (row) => row.cells.filter(isValue).every(isYear);
  const isNamed = rows[start - 1]?.cells.length === first.cells.length;
  if (isNamed || !areYears(first) || rest.every(areYears)) return start;
  if (!first.cells.every(isValue)) {
    const isName = (text, k) => isYear(text) || isValue(rest[0].cells[k] ?? "");
    return first.cells.every(isName) && !first.cells.slice(1).some((text) => BLANK.test(text)) ? start + 1 : start;
  }
  if (answers.first) return answers.first === "names" ? start + 1 : start;
  throw new Refusal(first.line, `${first.cells.map(quoted).join(" and ")} may be names of columns, or a point`, {
    "They are names": { first: "names" },
    "They are a point": { first: "point" },
  });
}

/** The places of x and y among the columns that hold anything. */
function chooseColumns(body, header, answers) {
  const [{ line, text, cells: first }] = body;
  const filled = [...first.keys()].filter((k) => header?.[k] || body.some((row) => row.cells[k]));
  if (filled.length < 2) throw new Refusal(line, `${quoted(text.trim())} is one cell, and a point needs two`);
  if (filled.length === 2) return filled;
  if (answers.columns) return answers.columns;
  const usable = filled.filter((k) => body.some((row) => isValue(row.cells[k])));
  const name = (k) => (header?.[k] ? quoted(header[k]) : `column ${k + 1}`);
  const pairs = usable.flatMap((x) => usable.filter((y) => y > x).map((y) => [x, y]));
  const choices = pairs.map(([x, y]) => [`${name(y)} against ${name(x)}`, { columns: [x, y] }]);
  const cause = `${quoted(text.trim())} has ${filled.length} columns, and a point needs two`;
  throw new Refusal(line, cause, usable.length > MAX_COLUMNS ? {} : Object.fromEntries(choices));
}

function requireOneShape(body, head, divider, answers) {
  const [first] = body;
  const odd = body.find((row) => row.cells.length !== first.cells.length);
  if (odd) {
    const sizes = `${count(odd.cells.length, "cell")}, but line ${first.line} has ${first.cells.length}`;
    throw new Refusal(odd.line, `${quoted(odd.text.trim())} has ${sizes}`);
  }
  const isNamed = /\S,\S/.test(head.at(-1)?.text ?? "");
  const mayBeOneColumn = !divider && body.every(({ text }) => /^\S+,\S+$/.test(text.trim()) && isNumber(text));
  if (mayBeOneColumn && !isNamed && !answers.isPair) {
    const cause = `${quoted(first.text.trim())} may be two numbers, or one with a comma in it`;
    throw new Refusal(first.line, cause, { "Each line is two numbers": { isPair: true } });
  }
}

/** Whether the last point is a row of totals, to be left out. */
function endsInTotals(points, row, answers) {
  const isTotal = (axis) => {
    const sum = points.slice(0, -1).reduce((total, point) => total + point[axis], 0);
    return sum !== 0 && Math.abs(sum - points.at(-1)[axis]) <= 1e-12 * Math.abs(sum);
  };
  if (points.length < 4 || !isTotal("x") || !isTotal("y")) return false;
  if (answers.last) return answers.last === "totals";
  throw new Refusal(row.line, `${quoted(row.text.trim())} may be the totals of the rows above, or a point`, {
    "It is the totals": { last: "totals" },
    "It is a point": { last: "point" },
  });
}

function leftOut(rows, why) {
  const lines = rows.slice(0, 5).map(({ line }) => line).join(", ");
  const more = rows.length > 5 ? ` and ${rows.length - 5} more` : "";
  return rows.length ? `Left out ${why}: line${rows.length > 1 ? "s" : ""} ${lines}${more}.` : "";
}

/** The names, the points, and the reading in words. `answers` are choices of earlier refusals. */
export function parse(source, answers = {}) {
  const { divider, rows } = split(source);
  const head = rows.splice(0, headLength(rows, answers));
  if (!rows.length) return { names: ["x", "y"], points: [], reading: "" };
  if (rows.length > MAX_POINTS) throw new Refusal(rows[MAX_POINTS].line, `there is room for ${MAX_POINTS} points`);
  requireOneShape(rows, head, divider, answers);
  const header = head.find((row) => row.cells.length === rows[0].cells.length);
  const places = chooseColumns(rows, header?.cells, answers);
  const hasBlank = (row) => places.some((k) => BLANK.test(row.cells[k]));
  const body = rows.filter((row) => !hasBlank(row));
  if (!body.length) throw new Refusal(rows[0].line, "every row has a blank cell");

  const names = places.map((k, axis) => header?.cells[k] || "xy"[axis]);
  const [x, y] = places.map((k, axis) => {
    const otherMark = evidentMark(body.map((row) => row.cells[places[1 - axis]]));
    const context = { key: `mark${k}`, answers, otherMark, isSemicoloned: divider === ";" };
    return readColumn(body.map(({ line, cells }) => ({ line, text: cells[k] })), context);
  });
  const points = x.values.map((value, k) => ({ x: value, y: y.values[k] }));
  if (endsInTotals(points, body.at(-1), answers)) points.pop();

  const described = ({ manner }, axis) => {
    const values = points.map((point) => point["xy"[axis]]);
    return `${names[axis]} from ${Math.min(...values)} to ${Math.max(...values)}${manner && ` (${manner})`}`;
  };
  const sentences = [
    `Read ${count(points.length, "point")}: ${[x, y].map(described).join(", and ")}.`,
    leftOut(head.filter((row) => row !== header), "as words"),
    leftOut(rows.filter(hasBlank), "for a blank cell"),
  ];
  return { names, points, reading: sentences.filter(Boolean).join(" ") };
}

/** Text that has one reading. */
export function write({ names, points }) {
  const header = names.map((name, axis) => {
    const words = name.replace(/[,;"\t]/g, " ");
    return isValue(words) ? `${"xy"[axis]} (${words})` : words;
  });
  const [x, y] = ["x", "y"].map((axis) => {
    const texts = points.map((point) => String(point[axis]));
    return mayGroupByPoints(texts) ? texts.map((text) => (text.includes(".") ? `${text}0` : text)) : texts;
  });
  return [header, ...x.map((text, k) => [text, y[k]])].map((row) => row.join(", ")).join("\n");
}
