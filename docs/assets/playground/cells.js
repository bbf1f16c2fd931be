// The numbers in a column of text, as people and spreadsheets write them.

const MAX_SIZE = 1e50;
const DAY = 86_400_000;
const UNIT = /[\p{Sc}%°]/gu;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)Z?)?$/;
const grammar = (mark, group) =>
  new RegExp(
    String.raw`^[+-]?((\d+|[1-9]\d{0,2}([${group}\s'’]\d{3})+)([${mark}]\d*)?|[${mark}]\d+)(e[+-]?\d+)?$`,
    "i",
  );
// What a number looks like with each decimal mark. The other mark may group thousands.
const GRAMMARS = { ".": grammar(".", ","), ",": grammar(",", ".") };

/** Text that is not read. Where it has several readings, `choices` maps their labels to answers. */
export class Refusal extends Error {
  constructor(line, cause, choices = {}) {
    super(`Line ${line}: ${cause}.`);
    this.choices = choices;
  }
}

export const quoted = (text) => `“${text.length > 40 ? `${text.slice(0, 40)}…` : text}”`;
const bare = (text) => text.replace(UNIT, "").replace(/[−–]/, "-").trim();
const unit = (text) => text.match(UNIT)?.join("") ?? "";
const marksOf = (text) => [".", ","].filter((mark) => GRAMMARS[mark].test(bare(text)));
const plain = (text, mark) => bare(text).replace(new RegExp(`[^-+\\de${mark}]`, "gi"), "").replace(mark, ".");

export const isNumber = (text) => marksOf(text).length > 0;
export const isValue = (text) => isNumber(text) || DATE.test(text);

/** The decimal mark that these cells show, as 0,125 does and 1,250 does not. */
export const evidentMark = (texts) => texts.map(marksOf).find((marks) => marks.length === 1)?.[0];

/** Whether 1.300 may be thirteen hundred, as it may beside 850. */
export function mayGroupByPoints(texts) {
  const wholes = texts.map(bare).filter((text) => /^[+-]?\d+$/.test(text));
  const isPadded = texts.some((text) => /\.\d\d0$/.test(bare(text)));
  return !evidentMark(texts) && wholes.some((text) => isPadded || Math.abs(text) >= 100);
}

function decimalMark(cells, { key, answers, otherMark, isSemicoloned }) {
  const texts = cells.map(({ text }) => text);
  const doubtful = cells.find(({ text }) => /[.,]/.test(text));
  const settled = evidentMark(texts) ?? answers[key];
  if (settled || !doubtful) return settled ?? ".";
  const { text, line } = doubtful;
  if (text.includes(",")) {
    if (otherMark) return otherMark;
  } else if (otherMark !== "," && !isSemicoloned && !mayGroupByPoints(texts)) {
    return ".";
  }
  const [first, second] = [".", ","].map((mark) => Number(plain(text, mark)));
  throw new Refusal(line, `${quoted(text)} may be ${first} or ${second}`, {
    [`It is ${first}`]: { [key]: "." },
    [`It is ${second}`]: { [key]: "," },
  });
}

function readDates(cells) {
  const times = cells.map(({ text, line }) => {
    const [, day, clock = "00:00"] = DATE.exec(text) ?? [];
    const time = Date.parse(`${day}T${clock}Z`);
    // Date.parse would take 30 February for a day in March.
    if (!day || Number.isNaN(time) || !new Date(time).toISOString().startsWith(day)) {
      throw new Refusal(line, `${quoted(text)} is not a date like 2026-03-31`);
    }
    return time;
  });
  return { values: times.map((time) => (time - times[0]) / DAY), manner: `days since ${cells[0].text}` };
}

/** The values of some cells, each {text, line}, and the manner in which they were read. */
export function readColumn(cells, context) {
  if (DATE.test(cells[0].text)) return readDates(cells);
  const units = cells.map(({ text }) => unit(text)).find(Boolean);
  for (const { text, line } of cells) {
    const isDate = /^\d+[-/.]\w+[-/.]\d+/.test(text);
    const advice = isDate ? ". Write every date of a column like 2026-03-31" : "";
    if (!isNumber(text)) throw new Refusal(line, `${quoted(text)} is not a number${advice}`);
    // A currency may be shown on the first row alone, but 0.07 beside 5% may mean 7%.
    if ((unit(text) || units === "%") && unit(text) !== units) {
      throw new Refusal(line, `${quoted(text)} is not in ${units}, as others in its column are`);
    }
  }
  const mark = decimalMark(cells, context);
  const values = cells.map(({ text, line }) => {
    const refusal = (cause) => new Refusal(line, `${quoted(text)} ${cause}`);
    if (!marksOf(text).includes(mark)) throw refusal("has another decimal mark than the rest of its column");
    const digits = plain(text, mark);
    const value = Number(digits);
    if (Math.abs(value) > MAX_SIZE) throw refusal(`is beyond the limit of ${MAX_SIZE}`);
    const isLongWhole = /^[+-]?\d{15,}[1-9]0*$/.test(digits) && !Number.isSafeInteger(value);
    if (isLongWhole) throw refusal("has more digits than a float holds");
    return value;
  });
  const has = (sign) => cells.some(({ text }) => text.includes(sign));
  const group = mark === "." ? "," : ".";
  const manners = [
    mark === "," && has(",") && "decimal commas",
    has(group) && `${quoted(group)} between thousands`,
    units && `in ${units}`,
  ];
  return { values, manner: manners.filter(Boolean).join(", ") };
}
