// The drawing: axes, points, lines and squares. It knows nothing of fitting.

const MARGIN = { left: 52, right: 12, top: 24, bottom: 38 };

export function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

const labelWidth = (tick) => 8 * String(tick).length; // No digit of a 12 px font is wider.
export const segment = (name, x1, y1, x2, y2) => shape("line", { class: name, x1, y1, x2, y2 });

/** A range with room around the values, and its place on the screen. */
class Axis {
  constructor(values) {
    const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 10];
    const room = Math.max((high - low) * 0.25 || 5, Math.abs(high) * 1e-12, 1e-50);
    this.low = low - room;
    this.span = high - low + 2 * room;
    this.exponent = Math.floor(Math.log10(this.span / 100));
    this.step = 10 ** this.exponent;
  }

  toPixel(value) {
    return this.start + ((value - this.low) / this.span) * (this.end - this.start);
  }

  fromPixel(pixel) {
    return this.snap(this.low + ((pixel - this.start) / (this.end - this.start)) * this.span);
  }

  /** The nearest short decimal that is in view. */
  snap(value) {
    const inside = Math.min(Math.max(value, this.low), this.low + this.span);
    return Number(`${Math.round(inside / this.step)}e${this.exponent}`);
  }

  /** Round values, as many as there is room to label. */
  ticks(pixelsEach) {
    const least = (this.span * pixelsEach) / Math.abs(this.end - this.start);
    const power = 10 ** Math.floor(Math.log10(least));
    const gap = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
    const first = Math.ceil(this.low / gap);
    const length = Math.floor((this.low + this.span) / gap) - first + 1;
    return Array.from({ length }, (_, k) => this.snap((first + k) * gap));
  }
}

export class Board {
  constructor(svg) {
    this.svg = svg;
    [this.axes, this.fit, this.dots] = svg.children;
  }

  /** Choose axes for these points. They stay put while points move. */
  frame(points) {
    this.x = new Axis(points.map(({ x }) => x));
    this.y = new Axis(points.map(({ y }) => y));
  }

  pointAt({ clientX, clientY }) {
    const { left, top } = this.svg.getBoundingClientRect();
    return { x: this.x.fromPixel(clientX - left), y: this.y.fromPixel(clientY - top) };
  }

  indexOf(element) {
    return [...this.dots.children].indexOf(element);
  }

  nearest({ clientX, clientY }) {
    const distances = [...this.dots.children].map((dot) => {
      const { x, y, width, height } = dot.getBoundingClientRect();
      return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
    });
    return distances.indexOf(Math.min(...distances));
  }

  focus(index) {
    this.dots.children[index]?.focus({ preventScroll: true });
  }

  drawAxes([xName, yName]) {
    const { x, y } = this;
    const { width, height } = this.svg.getBoundingClientRect();
    Object.assign(y, { start: height - MARGIN.bottom, end: MARGIN.top });
    const left = Math.max(MARGIN.left, ...y.ticks(40).map((tick) => labelWidth(tick) + 10));
    Object.assign(x, { start: left, end: width - MARGIN.right });
    const xTicks = x.ticks(Math.max(50, labelWidth(x.snap(x.low)) + 10));
    const label = (text, x, y, anchor) => shape("text", { x, y, "text-anchor": anchor }, text);
    this.axes.replaceChildren(
      ...xTicks.flatMap((tick) => [
        segment("grid", x.toPixel(tick), y.start, x.toPixel(tick), y.end),
        label(tick, Math.min(x.toPixel(tick), width - labelWidth(tick) / 2), y.start + 15, "middle"),
      ]),
      ...y.ticks(40).flatMap((tick) => [
        segment("grid", x.start, y.toPixel(tick), x.end, y.toPixel(tick)),
        label(tick, x.start - 6, y.toPixel(tick) + 4, "end"),
      ]),
      label(xName, x.end, height - 6, "end"),
      label(yName, 8, 16, "start"),
    );
  }

  /** Points keep their elements, and so the keyboard keeps its place. */
  drawPoints(points, chosen) {
    const dots = this.dots.children;
    while (dots.length > points.length) this.dots.lastChild.remove();
    while (dots.length < points.length) {
      this.dots.append(shape("circle", { class: "point", tabindex: 0, role: "application" }));
    }
    points.forEach(({ x, y }, k) => {
      dots[k].setAttribute("r", points.length > 100 ? 3 : 6);
      dots[k].setAttribute("cx", this.x.toPixel(x));
      dots[k].setAttribute("cy", this.y.toPixel(y));
      dots[k].setAttribute("aria-label", `Point ${k + 1}: x ${x}, y ${y}`);
      dots[k].classList.toggle("chosen", k === chosen);
    });
  }

  /** `best` and `own` are functions of x. Any of the three may be missing. */
  drawFit(points, { best, own, mean }) {
    const { x, y } = this;
    const across = (name, f) =>
      segment(name, x.start, y.toPixel(f(x.low)), x.end, y.toPixel(f(x.low + x.span)));
    const squares = (best ? points : []).flatMap((point) => {
      const [left, from, to] = [x.toPixel(point.x), y.toPixel(point.y), y.toPixel(best(point.x))];
      const side = Math.abs(to - from);
      const corner = { x: to > from ? left - side : left, y: Math.min(from, to) };
      return [
        shape("rect", { class: "square", ...corner, width: side, height: side }),
        segment("residual", left, from, left, to),
      ];
    });
    this.fit.replaceChildren(...squares);
    if (own) this.fit.append(across("own", own));
    if (best) this.fit.append(across("best", best));
    if (mean) {
      const d = `M${x.toPixel(mean.x) - 6} ${y.toPixel(mean.y)}h12m-6-6v12`;
      this.fit.append(shape("path", { class: "mean", d }));
    }
  }
}
