// Draws new noise around one true line, again and again, and counts the fitted slopes.

import { fit } from "./line.js";
import { segment, shape } from "./playground/board.js";

const root = document.getElementById("resample");
const find = (selector) => root.querySelector(selector);
const { x: FEMURS, a, b } = JSON.parse(root.dataset.model);
const [noise, spread, lines, bars] = ["#noise", "#spread", ".lines", ".bars"].map(find);
const [WIDTH, HEIGHT, FLOOR] = [300, 200, 178];
const [BINS, REACH, LINES_SHOWN] = [60, 1.5, 60]; // The histogram spans the true slope ± REACH.

const mean = (values) => values.reduce((total, value) => total + value, 0) / values.length;
const squares = (values, centre = mean(values)) => values.reduce((total, value) => total + (value - centre) ** 2, 0);
const normal = () => Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
const label = (text, x, y) => shape("text", { x, y, "text-anchor": "middle" }, text);
const CENTRE = mean(FEMURS);
const femurs = () => FEMURS.map((x) => CENTRE + (x - CENTRE) * spread.value);

let samples = [];

function drawLines() {
  const across = (x) => WIDTH / 2 + (x - CENTRE) * 10;
  const up = (y) => FLOOR / 2 - (y - (a * CENTRE + b)) * 5;
  const [left, right] = [CENTRE - 15, CENTRE + 15];
  const line = (name, { slope, intercept }) =>
    segment(name, across(left), up(slope * left + intercept), across(right), up(slope * right + intercept));
  const { y } = samples.at(-1);
  lines.replaceChildren(
    ...samples.slice(-LINES_SHOWN, -1).map((sample) => line("past", sample)),
    line("true", { slope: a, intercept: b }),
    line("best", samples.at(-1)),
    ...femurs().map((x, k) => shape("circle", { cx: across(x), cy: up(y[k]), r: 3.5 })),
    ...[35, 45, 55].map((x) => label(`${x} cm`, across(x), HEIGHT - 6)),
  );
}

function drawBars(slopes, variance) {
  const across = (slope) => (WIDTH * (slope - a + REACH)) / (2 * REACH);
  const width = WIDTH / BINS;
  const counts = new Array(BINS).fill(0);
  for (const bin of slopes.map((slope) => Math.floor(across(slope) / width))) if (bin in counts) counts[bin]++;
  const scale = (FLOOR - 40) / Math.max(5, ...counts);
  const [low, high] = [-1, 1].map((sign) => across(a + sign * Math.sqrt(variance)));
  bars.replaceChildren(
    ...counts.map((count, k) => shape("rect", { x: k * width, y: FLOOR - count * scale, width: width - 0.6, height: count * scale })),
    segment("true", across(a), 32, across(a), FLOOR),
    shape("path", { class: "proved", d: `M${low} 26v12m0-6H${high}m0-6v12` }),
    label("± one proved standard deviation", WIDTH / 2, 18),
    ...[-1, -0.5, 0, 0.5, 1].map((step) => label(a + step, across(a + step), HEIGHT - 6)),
  );
}

function draw(count) {
  const x = femurs();
  for (let k = 0; k < count; k++) {
    const y = x.map((value) => a * value + b + noise.value * normal());
    const [intercept, slope] = fit(x, y);
    samples.push({ y, intercept, slope });
  }
  const slopes = samples.map(({ slope }) => slope);
  const proved = noise.value ** 2 / squares(x);
  const shown = {
    noise: `${noise.value} cm`,
    spread: `× ${spread.value}`,
    count: slopes.length,
    mean: mean(slopes).toFixed(3),
    seen: slopes.length > 1 ? (squares(slopes) / (slopes.length - 1)).toPrecision(3) : "–",
    proved: proved.toPrecision(3),
  };
  for (const output of root.querySelectorAll("output")) output.value = shown[output.name];
  drawLines();
  drawBars(slopes, proved);
}

function restart(count) {
  samples = [];
  draw(count);
}

for (const button of root.querySelectorAll("button[value]")) button.onclick = () => draw(+button.value);
find("[name=restart]").onclick = () => restart(1);
noise.oninput = spread.oninput = () => restart(Math.min(samples.length, 2000));
restart(1);
addEventListener("pageshow", () => setTimeout(restart, 0, 1)); // After Back, the sliders are put back.
