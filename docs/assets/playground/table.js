// Points as text, and back.

const MAX_POINTS = 1000;
const MAX_SIZE = 1e50;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** The cells of a line. Where a tab or a semicolon divides them, a comma divides nothing. */
function cells(line) {
  const divider = [/[\t;]/, /,/].find((each) => each.test(line)) ?? /\s+/;
  const parts = line.split(divider).map((cell) => cell.trim().replace(/^"(.*)"$/, "$1"));
  return parts.filter(Boolean).map((cell) => cell.replaceAll("−", "-"));
}

/** Commas are decimal if they cannot be dividing cells, and one cannot be grouping thousands. */
function withDecimalPoints(text) {
  const isDecimal = /\d"? *[\t;]/.test(text) && !/\d\.\d/.test(text) && /\d,(?!\d{3}\b)\d/.test(text);
  return isDecimal ? text.replace(/(\d),(\d)/g, "$1.$2") : text;
}

/** Read two columns, with or without names above them. Throws a RangeError that names the line. */
export function parse(text) {
  const table = { names: ["x", "y"], points: [] };
  withDecimalPoints(text).split(/\r\n?|\n/).forEach((line, index) => {
    const row = cells(line.trim());
    const refuse = (cause) => {
      throw new RangeError(`Line ${index + 1}: ${cause}.`);
    };
    if (!row.length) return;
    if (!table.points.length && row.every((cell) => !/^[+-]?\.?\d/.test(cell))) {
      if (row.length === 2) table.names = row;
      return;
    }
    if (row.length !== 2 || !row.every((cell) => NUMBER.test(cell))) {
      refuse("expected two plain numbers, such as 43.5, 167");
    }
    const [x, y] = row.map(Number);
    if (Math.max(Math.abs(x), Math.abs(y)) > MAX_SIZE) refuse(`numbers can be up to ${MAX_SIZE}`);
    if (table.points.length === MAX_POINTS) refuse(`there is room for ${MAX_POINTS} points`);
    table.points.push({ x, y });
  });
  return table;
}

export function write({ names, points }) {
  return [names, ...points.map(({ x, y }) => [x, y])].map((row) => row.join(", ")).join("\n");
}
