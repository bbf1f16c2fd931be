// Both sides of the error identity, in whole numbers. In floats, 1 − ρ² has no digits left when
// the points are nearly on a line.

const sum = (values) => values.reduce((total, value) => total + value, 0n);
const dot = (u, v) => sum(u.map((value, k) => value * v[k]));

/** N times each decimal's deviation from the mean, in units of 10 to the `exponent`. */
function deviations(values) {
  const parts = values.map((value) => {
    const [, first, rest, power] = /(-?\d)\.?(\d*)e(.+)/.exec(value.toExponential());
    return { digits: BigInt(first + rest), power: power - rest.length };
  });
  const exponent = Math.min(...parts.map(({ power }) => power));
  const wholes = parts.map(({ digits, power }) => digits * 10n ** BigInt(power - exponent));
  const total = sum(wholes);
  return { exponent, wholes: wholes.map((whole) => whole * BigInt(wholes.length) - total) };
}

function quotient(top, bottom, exponent) {
  const places = String(bottom).length + 20;
  return Number(`${(top * 10n ** BigInt(places)) / bottom}e${exponent - places}`);
}

/** The sum of the squared misses, and N σ_Y² (1 − ρ²). Neither column may be constant. */
export function bothSides(x, y) {
  const { wholes: u } = deviations(x);
  const { wholes: v, exponent } = deviations(y);
  const [uu, uv, vv, scale] = [dot(u, u), dot(u, v), dot(v, v), BigInt(x.length) ** 2n];
  const misses = u.map((value, k) => uv * value - uu * v[k]); // The slope is uv / uu.
  return {
    rss: quotient(dot(misses, misses), uu * uu * scale, 2 * exponent),
    rss_by_rho: quotient(vv * (uu * vv - uv * uv), uu * vv * scale, 2 * exponent),
  };
}
