// The playground. The line and its statistics come from line.js, which is generated from the proofs.

import { fit, statistics } from "../line.js";
import { Board } from "./board.js";
import { Refusal } from "./cells.js";
import { bothSides } from "./identity.js";
import { parse, write } from "./table.js";

const root = document.getElementById("play");
const find = (selector) => root.querySelector(selector);
const board = new Board(find("svg"));
const [text, tilt, lift, message, reading] = ["#table", "#tilt", "#lift", ".message", ".reading"].map(find);
const button = (textContent, onclick) => Object.assign(document.createElement("button"), { textContent, onclick });
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
const rows = (xs, ys) => xs.map((x, k) => `${x}, ${ys[k]}`).join("\n");
const NINE = [1, 2, 3, 4, 5, 6, 7, 8, 9];
const PRESETS = {
  Femur: text.defaultValue,
  Outlier: rows(NINE, [1.2, 1.9, 3.2, 3.8, 5.1, 6.2, 6.8, 1, 9.1]),
  Curve: rows(NINE, NINE.map((x) => (x - 5) ** 2 / 2)),
  "Constant x": rows([5, 5, 5, 5], [2, 4, 5, 8]),
};

let table = { names: ["x", "y"], points: [] };
let isRefused = false; // The box holds text that is not read, and that no click may overwrite.
let chosen = -1;
let dragging = false;

/** The numbers that exist for these points, and a note on those that do not. */
function solve(points) {
  const [x, y] = [points.map((point) => point.x), points.map((point) => point.y)];
  const isConstant = (values) => values.every((value) => value === values[0]);
  if (points.length < 2) return { note: "A line needs at least two points." };
  if (isConstant(x)) return { note: "x is constant, so no slope is better than any other." };
  try {
    const [intercept, slope] = fit(x, y);
    const note = "y is constant: the line fits perfectly, but ρ is undefined.";
    return { ...(isConstant(y) ? { note, rss: 0 } : { ...statistics(x, y), ...bothSides(x, y) }), intercept, slope };
  } catch (error) {
    return { note: `The generated code refuses these points: ${error.message}.` };
  }
}

/** Six digits, and more where they would cancel: in a x + b far from x = 0, and in 1 − ρ². */
function digits({ mean_x, sigma_x, rho }, name) {
  const offset = Math.abs(mean_x) / sigma_x / 100;
  const loss = { slope: offset, intercept: offset, rho: 1e-3 / (1 - rho ** 2) }[name];
  return loss > 1 && Number.isFinite(loss) ? Math.min(15, 6 + Math.ceil(Math.log10(loss))) : 6;
}

/** A number that is mere rounding beside the size of its kind shows as 0. */
function format(result, name) {
  const { sigma_x, sigma_y, [name]: value } = result;
  if (value === undefined) return isRefused ? "" : "undefined";
  const size = { rho: 1, slope: sigma_y / sigma_x, intercept: sigma_y }[name] ?? 0;
  if (value === 0 || Math.abs(value) < 1e-13 * size) return "0";
  return value.toPrecision(digits(result, name)).replaceAll("-", "−");
}

function draw() {
  const { points, names } = table;
  const result = solve(points);
  const lines = {};
  if (result.slope !== undefined) {
    const { x, y } = board;
    const pivot = result.mean_x ?? x.low + x.span / 2;
    const best = (at) => result.intercept + result.slope * at;
    const own = (at) => best(at) + y.span * (+lift.value + (tilt.value * (at - pivot)) / x.span);
    const isMoved = +tilt.value !== 0 || +lift.value !== 0;
    result.own = isMoved ? points.reduce((total, point) => total + (own(point.x) - point.y) ** 2, 0) : result.rss;
    Object.assign(lines, { best, own: isMoved && own });
    if ("mean_x" in result) lines.mean = { x: result.mean_x, y: result.mean_y };
  }
  board.drawAxes(names);
  board.drawFit(points, lines);
  board.drawPoints(points, chosen);
  for (const output of root.querySelectorAll("output")) {
    output.value = format(result, output.name);
  }
  message.textContent = isRefused ? "There is no plot, because the points below were not read." : (result.note ?? "");
  find("[name=add]").disabled = isRefused;
  find("[name=remove]").disabled = chosen < 0;
}

function tell(words, ...buttons) {
  isRefused = words instanceof Refusal;
  reading.replaceChildren(isRefused ? words.message : words, ...buttons);
  reading.classList.toggle("refused", isRefused);
  text.ariaInvalid = String(isRefused);
}

/** Read the box. Once the reader has answered a question, it is rewritten to leave no doubt. */
function load(answers) {
  try {
    table = parse(text.value, answers);
    if (answers) text.value = write(table);
    tell(table.reading);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    table = { names: ["x", "y"], points: [] };
    const choices = Object.entries(error.choices);
    tell(error, ...choices.map(([label, answer]) => button(label, () => load({ ...answers, ...answer }))));
  }
  chosen = -1;
  tilt.value = lift.value = 0;
  board.frame(table.points);
  draw();
}

/** Put points in the place of `count` points from `index` on, and choose the one that is there. */
function edit(index, count, ...points) {
  table.points.splice(index, count, ...points);
  chosen = Math.min(index, table.points.length - 1);
  text.value = write(table);
  tell("");
  draw();
}

function add(point) {
  if (isRefused) return;
  edit(table.points.length, 0, point);
  board.focus(chosen);
}

// On an SVG element, this listener would make the element itself a stop for Tab.
root.addEventListener("focusin", ({ target }) => {
  if (board.indexOf(target) < 0) return;
  chosen = board.indexOf(target);
  draw();
});
board.dots.addEventListener("pointerdown", (event) => {
  // The target is the topmost point within a finger's reach, which need not be the one meant.
  chosen = board.nearest(event);
  event.target.setPointerCapture(event.pointerId);
  board.focus(chosen);
  dragging = true;
});
board.dots.addEventListener("mousedown", (event) => event.preventDefault()); // It would move the focus.
board.dots.addEventListener("pointermove", (event) => dragging && edit(chosen, 1, board.pointAt(event)));
board.dots.addEventListener("lostpointercapture", () => (dragging = false));
// A finger on a point drags it. Anywhere else it still scrolls the page.
board.svg.addEventListener(
  "touchmove",
  (event) => board.indexOf(event.target) >= 0 && event.preventDefault(),
  { passive: false },
);
board.svg.addEventListener("click", (event) => {
  if (!board.dots.contains(event.target)) add(board.pointAt(event));
});
board.dots.addEventListener("keydown", (event) => {
  if (event.key in ARROWS) {
    const [dx, dy] = ARROWS[event.key].map((sign) => sign * (event.shiftKey ? 10 : 1));
    const moved = (axis, value, steps) => (steps ? axis.snap(value + steps * axis.step) : value);
    const { x, y } = table.points[chosen];
    edit(chosen, 1, { x: moved(board.x, x, dx), y: moved(board.y, y, dy) });
  } else if (event.key === "Delete" || event.key === "Backspace") {
    board.focus(Math.min(chosen, table.points.length - 2));
    edit(board.indexOf(event.target), 1);
  } else return;
  event.preventDefault();
});

find("[name=add]").addEventListener("click", () => {
  const anywhere = (axis) => axis.snap(axis.low + axis.span * (0.2 + 0.6 * Math.random()));
  add({ x: anywhere(board.x), y: anywhere(board.y) });
});
find("[name=remove]").addEventListener("click", () => {
  edit(chosen, 1);
  chosen = -1;
  draw();
});
text.addEventListener("input", () => {
  load();
  reading.scrollIntoView({ block: "nearest" });
});
for (const slider of [tilt, lift]) slider.addEventListener("input", draw);
for (const [name, source] of Object.entries(PRESETS)) {
  const choose = () => {
    text.value = write(parse(source));
    load();
  };
  find(".presets").append(button(name, choose));
}

load();
// After Back, the browser refills the box, and tells no one.
addEventListener("pageshow", () => setTimeout(load));
new ResizeObserver(draw).observe(board.svg);
