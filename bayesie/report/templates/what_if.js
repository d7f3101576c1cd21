
// The controls. Whatever differs from the study's own figure is marked as the reader's.
function startWhatIf(form, data) {
  const box = form.elements;
  const part = (name) => form.querySelector("." + name);
  const finding = () => data.findings[box.finding.value];
  const MONEY = ["cost", "value", "years", "share"];
  const MOST_OFF = 0.015; // from the study's own chance, past which these sums are too rough to show
  const shown = (figure) => String(Number.isInteger(figure) ? figure : Number(figure.toPrecision(Math.abs(figure) < 1000 ? 4 : 6)));
  const setDefault = (name, figure) => (box[name].value = box[name].defaultValue = shown(figure));
  const isChanged = (name) => box[name].value !== box[name].defaultValue;

  function weigh(belief, given) {
    const { money } = finding();
    const others = belief.own ? money.others : belief.others;
    if (!others) return {};
    const lines = netBenefits(data.decisions[money.decision], money.place, others, given, data.years);
    const rising = (values) => (finding().sign > 0 ? values : [...values].reverse());
    let [gains, below] = [belief.gains, data.shares];
    if (belief.own) {
      const counted = updated(money.likelihood, ...belief.own);
      if (!counted) return {};
      gains = rising(counted.after.x.map((x) => interpolate(x, money.likelihood.x, money.gains)));
      below = rising(counted.cdf.map((share) => (finding().sign > 0 ? share : 1 - share)));
    }
    const needed = -average(lines.map((line) => line.level)) / average(lines.map((line) => line.slope));
    const isOnGrid = needed > Math.min(...money.gains) && needed < Math.max(...money.gains);
    const breakEven = isOnGrid ? interpolate(needed, rising(money.gains), rising(money.likelihood.x)) : undefined;
    return { pays: chanceItPays(lines, gains, below), breakEven };
  }

  let hasMoney = false;
  function showFinding() {
    const { beliefs, money, threshold, units, axis } = finding();
    hasMoney = Boolean(money) && beliefs.every((belief) => !belief.gains || Math.abs(weigh(belief, {}).pays - belief.pays) < MOST_OFF);
    const names = [...beliefs.map((belief) => belief.name), data.words.own];
    box.prior.replaceChildren(...names.map((name, i) => new Option(name, i)));
    box.prior.value = Math.max(beliefs.findIndex((belief) => belief.before), 0);
    part("too-rough").hidden = hasMoney || !money;
    for (const name of MONEY) {
      const isUsed = hasMoney && !(name === "years" && data.decisions[money.decision].summed.every(Boolean));
      box[name].parentElement.hidden = box[name].disabled = !isUsed;
      if (isUsed) setDefault(name, money.stated[name]);
      if (isUsed && money.labels[name]) box[name].previousElementSibling.textContent = money.labels[name];
    }
    setDefault("threshold", threshold);
    box.low.value = box.high.value = "";
    form.querySelectorAll(".units").forEach((label) => (label.textContent = units && `(${units})`));
    part("axis").textContent = axis;
    showAnswer();
  }

  function chosenBelief() {
    const isOwn = Number(box.prior.value) === finding().beliefs.length;
    for (const name of ["low", "high"]) box[name].parentElement.hidden = box[name].disabled = !isOwn;
    const [low, high] = [box.low.valueAsNumber, box.high.valueAsNumber];
    if (!form.checkValidity() || (isOwn && !(low < high))) return data.words.unusable;
    if (!isOwn) return finding().beliefs[box.prior.value];
    const own = [(low + high) / 2, (high - low) / (2 * data.ninety)];
    const belief = updated(finding().likelihood, ...own);
    return belief ? { ...belief, own } : data.words.too_far;
  }

  function showChance(name, chance) {
    part(name).hidden = chance === undefined;
    part(name).dataset.chance = chance;
    part(name).querySelector("strong").textContent = data.chances[Math.round(100 * chance)] ?? "";
  }

  function showAnswer() {
    const belief = chosenBelief();
    const changed = [...MONEY, "threshold", "low", "high"].filter((name) => !box[name].disabled && isChanged(name));
    for (const input of form.querySelectorAll("input")) input.parentElement.classList.toggle("yours", changed.includes(input.name));
    form.classList.toggle("changed", changed.length > 0);
    part("answer").hidden = typeof belief === "string";
    if (typeof belief === "string") return void (part("verdict").textContent = belief);
    const given = Object.fromEntries(changed.map((name) => [name, box[name].valueAsNumber]));
    const { pays, breakEven } = hasMoney ? weigh(belief, given) : {};
    const follows = finding().follows_money && hasMoney && given.threshold === undefined;
    const threshold = follows ? breakEven : (given.threshold ?? finding().threshold);
    if (follows && threshold !== undefined && document.activeElement !== box.threshold) setDefault("threshold", threshold);
    const below = threshold === undefined ? undefined : interpolate(threshold, belief.after.x, belief.cdf);
    const clears = finding().sign > 0 && below !== undefined ? 1 - below : below;
    showChance("pays", pays);
    showChance("clears", clears);
    const [chance, verdicts, doubted] = pays === undefined
      ? [clears, data.words.clears, finding().doubted]
      : [pays, data.words.pays, data.decisions[finding().money.decision].doubted];
    const band = chance >= data.likely ? 2 : 1 - chance >= data.likely ? 0 : 1;
    part("verdict").textContent = doubted && band !== 1 ? data.words.doubted : verdicts[band];
    const marks = { "at-threshold": follows ? undefined : threshold, "at-break-even": breakEven };
    drawChart(form.querySelector("svg"), belief, finding().extent, marks, document.documentElement.lang);
  }

  box.finding.append(...data.findings.map(({ label }, i) => new Option(label, i)));
  box.finding.parentElement.hidden = data.findings.length < 2;
  form.addEventListener("input", (event) => (event.target === box.finding ? showFinding() : showAnswer()));
  form.addEventListener("submit", (event) => event.preventDefault());
  box.again.addEventListener("click", showFinding);
  form.closest("section").hidden = false;
  showFinding();
}

const whatIf = document.getElementById("what-if-data");
if (whatIf) startWhatIf(document.querySelector("#what-if form"), JSON.parse(whatIf.textContent));
