"use strict";
// The page holds one respondent's answers at a time, so nobody can see another's.
// Steps: -1 is the welcome, 0 the practice, then one for each question, then the thanks.
const $ = (id) => document.getElementById(id);
const { id, words, questions } = JSON.parse($("definition").textContent);
const STORE = "bayesie-board-" + id;
const PILE = -1;

const say = (name, values) => words[name].replace(/\{(\w+)\}/g, (_, blank) => values[blank]);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const blankState = () => ({
  step: -1,
  respondent: "",
  group: "",
  counts: questions.map((question) => question.bins.map(() => 0)),
  thresholds: questions.map(() => ""),
  submitted: null,
});

function withStorage(action) {
  try {
    return action(window.localStorage);
  } catch {
    $("no-storage").hidden = false;
    return null;
  }
}

let state = withStorage((storage) => JSON.parse(storage.getItem(STORE))) || blankState();
const remember = () => withStorage((storage) => storage.setItem(STORE, JSON.stringify(state)));
const question = () => questions[state.step];
const counts = () => state.counts[state.step];
const left = () => question().beans - sum(counts());
const percent = (beans) => Math.round((100 * beans) / question().beans);

function element(tag, properties, attributes = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// Placing beans

function move(from, to) {
  if (from === to || (from === PILE ? left() : counts()[from]) === 0) return;
  if (from !== PILE) counts()[from] -= 1;
  if (to !== PILE) counts()[to] += 1;
  remember();
  drawBeans();
}

function binRow(bin, i) {
  const row = element("div", { className: "bin" }, { "data-bin": i });
  const tray = element("div", { className: "beans", tabIndex: 0 }, {
    role: "spinbutton", "aria-label": bin.label, "aria-valuemin": 0, "aria-valuemax": question().beans,
  });
  tray.onkeydown = (event) => {
    if (["ArrowUp", "ArrowRight", "+", " ", "Enter"].includes(event.key)) move(PILE, i);
    else if (["ArrowDown", "ArrowLeft", "-", "Backspace", "Delete"].includes(event.key)) move(i, PILE);
    else return;
    event.preventDefault();
  };
  row.onclick = (event) => {
    if (!dragged && !event.target.closest("button")) move(PILE, i);
  };
  const button = (text, name, action) =>
    element("button", { textContent: text, className: name, onclick: action }, { "aria-label": say(name, { bin: bin.label }) });
  row.append(element("span", { textContent: bin.label }), tray,
    button("−", "remove", () => move(i, PILE)), button("+", "add", () => move(PILE, i)));
  return row;
}

const beans = (n) => Array.from({ length: n }, () => element("span", { className: "bean" }));

function drawBeans() {
  $("pile").replaceChildren(...beans(left()));
  $("remaining").textContent = say("remaining", { beans: left() });
  document.querySelectorAll(".bin .beans").forEach((tray, i) => {
    const n = counts()[i];
    tray.replaceChildren(...beans(n), element("b", { textContent: n ? percent(n) + "%" : "" }));
    tray.setAttribute("aria-valuenow", n);
    tray.setAttribute("aria-valuetext", say("in_bin", { beans: n, chance: percent(n) }));
  });
  $("readback").textContent = left() ? "" : readBack();
  $("next").setAttribute("aria-disabled", left() > 0);
  $("problem").textContent = "";
}

function readBack() {
  const { bins, label } = question();
  const within = (kind) => sum(counts().filter((_, i) => bins[i][kind]));
  const least = percent(within("below"));
  const most = percent(within("below") + within("straddles"));
  const kind = state.step === 0 ? "practice_lower" : least === most ? "lower" : "lower_range";
  const top = Math.max(...counts());
  const likeliest = bins.filter((_, i) => counts()[i] === top).map((bin) => bin.label).join("; ");
  const chance = say(kind, { chance: least, least, most, outcome: label });
  return (words.language === "en" ? chance.replace(/ a (?=(8\d?|11|18)%)/, " an ") : chance) + " " +
    say("likeliest", { bin: likeliest, chance: percent(top) });
}

// Dragging, by mouse, pen or finger

let grip = null;
let dragged = false;

function placeAt(target) {
  const row = target && target.closest(".bin");
  return row ? Number(row.dataset.bin) : target && target.closest("#supply") ? PILE : null;
}

document.addEventListener("pointerdown", (event) => {
  dragged = false;
  if (!event.target.matches(".bean")) return;
  event.preventDefault(); // or the browser selects text, and then drags that instead
  grip = { from: placeAt(event.target), x: event.clientX, y: event.clientY };
});
document.addEventListener("pointermove", (event) => {
  if (!grip || (!dragged && Math.hypot(event.clientX - grip.x, event.clientY - grip.y) < 8)) return;
  dragged = true;
  $("held").hidden = false;
  Object.assign($("held").style, { left: event.clientX + "px", top: event.clientY + "px" });
});
for (const name of ["pointerup", "pointercancel"]) {
  document.addEventListener(name, (event) => {
    const to = placeAt(document.elementFromPoint(event.clientX, event.clientY));
    if (grip && dragged && name === "pointerup" && to !== null) move(grip.from, to);
    grip = null;
    $("held").hidden = true;
  });
}

// Saving

function threshold(text) {
  const tidy = text.trim().replace("−", "-");
  const grouped = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/.test(tidy);
  if (tidy === "") return "";
  return /^[-+]?(\d+[.,]?\d*|[.,]\d+)$/.test(tidy) && !grouped ? String(Number(tidy.replace(",", "."))) : null;
}

function csv() {
  const text = (value) => '"' + value.trim().replace(/^(?=[-=+@])/, "'").replace(/"/g, '""') + '"';
  const lines = ["respondent,group,outcome,units,bin,beans,threshold,submitted"];
  questions.forEach((asked, q) => {
    if (q === 0) return;
    asked.bins.forEach((bin, i) => {
      const about = [state.respondent, state.group, asked.outcome, asked.units, bin.plain].map(text);
      lines.push([...about, state.counts[q][i], threshold(state.thresholds[q]), state.submitted].join(","));
    });
  });
  return lines.join("\r\n") + "\r\n";
}

const fileName = () => "beans-" + state.submitted.replace(/\D/g, "") + ".csv";

function save() {
  const href = URL.createObjectURL(new Blob(["\ufeff" + csv()], { type: "text/csv" }));
  element("a", { href, download: fileName() }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// Moving between steps

function show() {
  const screen = state.step < 0 ? "welcome" : state.step < questions.length ? "question" : "done";
  for (const name of ["welcome", "question", "done"]) $(name).hidden = name !== screen;
  $("moves").hidden = screen === "done";
  $("back").hidden = $("restart").hidden = screen === "welcome";
  $("next").textContent = words[screen === "welcome" ? "start" : state.step === questions.length - 1 ? "finish" : "next"];
  $("next").removeAttribute("aria-disabled");
  $("respondent").value = state.respondent;
  $("group").value = state.group;
  $("threshold").value = state.thresholds[state.step] || "";
  $("copy").value = screen === "done" ? csv() : "";
  $("saved").textContent = screen === "done" ? say("saved", { file: fileName() }) : "";
  $("problem").textContent = $("readback").textContent = "";
  $("bins").replaceChildren(...(screen === "question" ? question().bins.map(binRow) : []));
  if (screen === "question") {
    $("question").className = question().beans > 40 ? "many" : "";
    $("step").textContent = state.step ? say("step", { step: state.step, steps: questions.length - 1 }) : words.practice;
    $("text").textContent = question().text;
    $("hints").textContent = question().hints.join(" ");
    $("how").textContent = question().how;
    $("threshold-box").hidden = state.step === 0;
    // Keep the pile as tall as when it is full, so that the rows do not move under a finger.
    $("pile").style.height = "";
    $("pile").replaceChildren(...beans(question().beans));
    $("pile").style.height = $("pile").offsetHeight + "px";
    drawBeans();
  }
  window.scrollTo(0, 0);
  $(screen).querySelector("h2").focus();
}

function problem() {
  if (state.step < 0) return state.respondent.trim() && state.group.trim() ? "" : words.need_details;
  if (left()) return say("left_over", { beans: left() });
  return threshold(state.thresholds[state.step]) === null ? words.bad_threshold : "";
}

function go(step) {
  state.step = step;
  if (step === questions.length) state.submitted = new Date().toISOString();
  remember();
  show();
  if (step === questions.length) save();
}

function clearAfter(confirmation) {
  if (!window.confirm(words[confirmation])) return;
  state = blankState();
  go(-1);
}

$("next").onclick = () => {
  $("problem").textContent = problem();
  if (!problem()) go(state.step + 1);
};
$("back").onclick = () => go(state.step - 1);
$("save").onclick = save;
$("restart").onclick = () => clearAfter("confirm_restart");
$("another").onclick = () => clearAfter("confirm_next");
for (const name of ["respondent", "group"]) {
  $(name).oninput = () => { state[name] = $(name).value; remember(); };
}
$("threshold").oninput = () => { state.thresholds[state.step] = $("threshold").value; remember(); };
show();
