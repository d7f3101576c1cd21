"use strict";
// Sums over the grids and draws that what_if.py prepared.

function interpolate(at, xs, ys) {
  if (at <= xs[0]) return ys[0];
  const right = xs.findIndex((x) => x >= at);
  if (right < 0) return ys.at(-1);
  return ys[right - 1] + ((ys[right] - ys[right - 1]) * (at - xs[right - 1])) / (xs[right] - xs[right - 1]);
}

// A normal belief times a likelihood. Null if the result lies beyond the likelihood's grid.
function updated(likelihood, mean, sd) {
  const steps = (centre, width) => Array.from({ length: 321 }, (_, i) => centre + (width * (i - 160)) / 20);
  const logs = (x) => interpolate(x, likelihood.x, likelihood.logs) - ((x - mean) / sd) ** 2 / 2;
  const on = (points) => {
    const x = [...new Set(points)].filter((at) => at >= likelihood.x[0] && at <= likelihood.x.at(-1)).sort((a, b) => a - b);
    const heights = x.map(logs);
    const top = Math.max(...heights);
    const y = heights.map((height) => Math.exp(height - top));
    let total = 0;
    const areas = x.map((at, i) => (total += i && ((y[i] + y[i - 1]) * (at - x[i - 1])) / 2));
    return { after: { x, y: y.map((height) => height / total) }, cdf: areas.map((area) => area / total) };
  };
  const rough = on([...likelihood.x, ...steps(mean, sd)]);
  const [low, high] = [0.16, 0.84].map((share) => interpolate(share, rough.cdf, rough.after.x));
  const belief = on([...rough.after.x, ...steps((low + high) / 2, (high - low) / 2)]);
  const heights = belief.after.y;
  const x = belief.after.x;
  const isCut = [0, x.length - 1].some((end) => heights[end] > Math.max(...heights) / 20);
  const before = steps(mean, sd / 2.5);
  const density = (at) => Math.exp(-(((at - mean) / sd) ** 2) / 2) / (sd * Math.sqrt(2 * Math.PI));
  return isCut || !(high > low) ? null : { ...belief, before: { x: before, y: before.map(density) } };
}

// The net benefit in each draw, as a line in one outcome's gain. `given` has only the figures that the reader changed.
function netBenefits(decision, place, others, given, years) {
  return Array.from({ length: decision.draws }, (_, k) => {
    const drawn = (figure) => figure[k] ?? figure;
    let level = -(given.cost ?? drawn(decision.cost)) * drawn(decision.paid_for) - drawn(decision.fixed);
    let slope = 0;
    decision.values.forEach((values, j) => {
      let worth = drawn(decision.worth[j]);
      if (given.years !== undefined && !decision.summed[j]) {
        worth = drawn(decision.first_year) * interpolate(given.years, years, decision.lasting[drawn(decision.rate)]);
      }
      worth *= (j === place ? given.value : undefined) ?? drawn(values);
      worth *= given.share === undefined ? drawn(decision.share) : given.share / 100;
      const noise = decision.scores.reduce((sum, scores, i) => sum + others.noise[j][i] * scores[k], 0);
      level += worth * (others.level[j] + noise);
      slope += worth * others.slope[j];
    });
    return { level, slope };
  });
}

const average = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

// `gains` rise, and `below` has the chance of less than each.
function chanceItPays(lines, gains, below) {
  return average(lines.map(({ level, slope }) => {
    if (slope === 0) return level > 0 ? 1 : 0;
    const less = interpolate(-level / slope, gains, below);
    return slope > 0 ? 1 - less : less;
  }));
}
