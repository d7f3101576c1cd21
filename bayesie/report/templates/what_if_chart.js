
// The what-if chart: one belief before and after the data, and the lines that it is judged against.
function drawChart(svg, belief, extent, marks, language) {
  const part = (name) => svg.querySelector("." + name);
  const bulk = [0.005, 0.995].map((share) => interpolate(share, belief.cdf, belief.after.x));
  const ends = [...extent, ...bulk, ...Object.values(marks).filter(Number.isFinite)];
  const low = Math.min(...ends);
  const width = Math.max(...ends) - low;
  const across = (x) => 20 + (300 * (x - low)) / width;
  const tallest = Math.max(...belief.after.y, ...(belief.before?.y ?? []));
  const points = ({ x, y }) => x.flatMap((at, i) => (at < low || at > low + width ? [] : [[across(at), 130 - (95 * y[i]) / tallest]]));
  const after = points(belief.after);
  part("after").setAttribute("points", [[after[0][0], 130], ...after, [after.at(-1)[0], 130]].join(" "));
  part("before").setAttribute("points", belief.before ? points(belief.before).join(" ") : "");
  for (const [name, at] of Object.entries(marks)) {
    part(name).style.display = Number.isFinite(at) ? "" : "none";
    if (!Number.isFinite(at)) continue;
    part(name).setAttribute("transform", `translate(${across(at)})`);
    part(name).querySelector("text").setAttribute("text-anchor", across(at) < 70 ? "start" : across(at) > 270 ? "end" : "middle");
  }
  const power = 10 ** Math.floor(Math.log10(width / 4));
  const step = power * [1, 2, 5, 10].find((times) => width / (power * times) <= 5);
  const format = new Intl.NumberFormat(language, { maximumSignificantDigits: 8, signDisplay: "negative" });
  svg.querySelectorAll(".tick").forEach((tick, i) => {
    const at = (Math.ceil(low / step) + i) * step;
    tick.setAttribute("x", across(at));
    tick.textContent = at <= low + width ? format.format(at).replace("-", "−") : "";
  });
}
