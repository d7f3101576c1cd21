// Steps: -1 is the welcome, 0 the practice, then one for each question, then the review, then the thanks.
const WELCOME = -1;
const REVIEW = questions.length;
const DONE = REVIEW + 1;
const PILE = -1;
const LONG_LABEL = 12; // characters, past which a bin's label gets a line of its own

let sitting = currentSitting();
const remember = () => keep(sitting);
const question = () => questions[sitting.step];
const counts = () => sitting.counts[sitting.step];
const left = () => question().beans - sum(counts());

// Placing beans

function move(from, to) {
  if (from === to || (from === PILE ? left() : counts()[from]) === 0) return;
  if (from !== PILE) counts()[from] -= 1;
  if (to !== PILE) counts()[to] += 1;
  sitting.skipped[sitting.step] = false;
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
  row.append(element("span", { textContent: bin.label, className: "range" }), tray,
    button("−", "remove", () => move(i, PILE)), button("+", "add", () => move(PILE, i)));
  return row;
}

const beans = (n) => Array.from({ length: n }, () => element("span", { className: "bean" }));

function drawBeans() {
  $("pile").replaceChildren(...beans(left()));
  $("remaining").textContent = say("remaining", { beans: left() });
  document.querySelectorAll(".bin .beans").forEach((tray, i) => {
    const n = counts()[i];
    const chance = percent(n, question());
    tray.replaceChildren(...beans(n), element("b", { textContent: n ? chance + "%" : "" }));
    tray.setAttribute("aria-valuenow", n);
    tray.setAttribute("aria-valuetext", say("in_bin", { beans: n, chance }));
  });
  $("readback").textContent = left() ? "" : readBack(question(), counts());
  $("next").setAttribute("aria-disabled", left() > 0);
  $("problem").textContent = "";
}

// Dragging is for a mouse. A finger or a pen that moves is scrolling.

let grip = null;
let dragged = false;

function placeAt(target) {
  const row = target && target.closest(".bin");
  return row ? Number(row.dataset.bin) : target && target.closest("#supply") ? PILE : null;
}

document.addEventListener("pointerdown", (event) => {
  dragged = false;
  if (event.pointerType !== "mouse" || !event.target.matches(".bean")) return;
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

// The second half of a double tap must not land on the screen that the first half opened.

const DOUBLE_TAP = { milliseconds: 500, pixels: 24 };
let lastTap = null;

document.addEventListener("click", (event) => {
  if (!event.detail) return; // from the keyboard, or a download
  const isSecondHalf = lastTap && lastTap.changedScreen &&
    event.timeStamp - lastTap.time < DOUBLE_TAP.milliseconds &&
    Math.hypot(event.clientX - lastTap.x, event.clientY - lastTap.y) < DOUBLE_TAP.pixels;
  if (isSecondHalf) {
    event.stopPropagation();
    event.preventDefault();
  } else {
    lastTap = { time: event.timeStamp, x: event.clientX, y: event.clientY, changedScreen: false };
  }
}, true);

// The screens

function showQuestion() {
  const asked = question();
  $("question").classList.toggle("many", asked.beans > 40);
  $("question").classList.toggle("long", asked.bins.some((bin) => bin.label.length > LONG_LABEL));
  $("step").textContent = sitting.step ? say("step", { step: sitting.step, steps: REVIEW - 1 }) : words.practice;
  $("text").textContent = asked.text;
  $("hints").textContent = asked.hints.join(" ");
  $("how").textContent = asked.how;
  $("bins").replaceChildren(...asked.bins.map(binRow));
  $("threshold-box").hidden = sitting.step === 0;
  $("threshold").value = sitting.thresholds[sitting.step];
  $("threshold-units").textContent = asked.units_in_words;
  showThreshold();
  // Keep the pile as tall as when it is full, so that the rows do not move under a finger.
  $("pile").style.height = "";
  $("pile").replaceChildren(...beans(asked.beans));
  $("pile").style.height = $("pile").offsetHeight + "px";
  drawBeans();
}

function showThreshold() {
  $("threshold-read").textContent = thresholdInWords(question(), sitting.thresholds[sitting.step]);
}

function reviewed(asked, step) {
  const line = (text, className = "") => element("p", { textContent: text, className });
  const placed = sitting.counts[step];
  const lines = [element("h3", { textContent: asked.text })];
  if (sitting.skipped[step]) {
    lines.push(line(words.skipped));
  } else {
    asked.bins.forEach((bin, i) => {
      if (placed[i]) lines.push(line(`${bin.label}: ${percent(placed[i], asked)}%`, "soft"));
    });
    lines.push(line(readBack(asked, placed)), line(thresholdInWords(asked, sitting.thresholds[step])));
  }
  const answer = element("div", { className: "answer" });
  answer.append(...lines, element("button", { textContent: words.change, className: "change", onclick: () => go(step) }));
  return answer;
}

function listed(stored) {
  const isFinished = stored.step === DONE;
  const status = isFinished ? words.finished : words.unfinished;
  const began = new Date(stored.began).toLocaleString(words.language, { dateStyle: "short", timeStyle: "short" });
  const about = element("span", { textContent: stored.respondent });
  about.append(element("small", { textContent: [stored.group, began, status].filter(Boolean).join(" · ") }));
  const reopen = () => {
    sitting = sittingCalled(stored.id) || sitting;
    go(sitting.step === DONE ? REVIEW : sitting.step);
  };
  const row = element("li", {});
  row.append(about, element("button", { textContent: words.reopen, className: "reopen", onclick: reopen }));
  return row;
}

function showSittings() {
  const others = allSittings().filter((stored) => stored.id !== sitting.id || sitting.step === DONE);
  $("sittings").hidden = !others.length || ![WELCOME, DONE].includes(sitting.step);
  $("count").textContent = say("on_this_device", { sittings: others.length });
  $("list").replaceChildren(...($("sittings").hidden ? [] : others.map(listed)));
  $("export").hidden = !others.some((stored) => stored.submitted);
  $("clear").hidden = !others.some(canBeCleared);
}

function screenName() {
  return { [WELCOME]: "welcome", [REVIEW]: "review", [DONE]: "done" }[sitting.step] || "question";
}

function show() {
  const screen = screenName();
  for (const name of ["welcome", "question", "review", "done"]) $(name).hidden = name !== screen;
  $("moves").hidden = screen === "done";
  $("back").hidden = screen === "welcome";
  $("skip").hidden = screen !== "question";
  $("leave").hidden = screen === "done" || !sitting.hasStarted;
  $("restart").hidden = $("leave").hidden || Boolean(sitting.submitted);
  $("next").textContent = words[{ welcome: "start", review: "finish" }[screen] || "next"];
  $("next").removeAttribute("aria-disabled");
  $("respondent").value = sitting.respondent;
  $("group").value = sitting.group;
  $("copy").value = screen === "done" ? csv([sitting]) : "";
  $("saved").textContent = screen === "done" ? say("saved", { file: fileName([sitting]) }) : "";
  $("problem").textContent = $("readback").textContent = $("threshold-read").textContent = $("threshold").value = "";
  $("bins").replaceChildren();
  $("answers").replaceChildren(...(screen === "review" ? questions.map(reviewed).slice(1) : []));
  if (screen === "question") showQuestion();
  showSittings();
}

// Moving between steps

function problem() {
  if (sitting.step === WELCOME) return sitting.respondent.trim() && sitting.group.trim() ? "" : words.need_details;
  if (sitting.step === REVIEW) return "";
  if (left()) return say("left_over", { beans: left() });
  return readNumber(sitting.thresholds[sitting.step]) === null ? words.bad_threshold : "";
}

function go(step) {
  sitting.step = step;
  sitting.hasStarted = sitting.hasStarted || step > WELCOME;
  remember();
  if (step === DONE) submit(sitting);
  if (lastTap) lastTap.changedScreen = true;
  show();
  window.scrollTo(0, 0);
  $(screenName()).querySelector("h2").focus();
}

function startAnother() {
  sitting = newSitting();
  go(WELCOME);
}

$("next").onclick = () => {
  $("problem").textContent = problem();
  if (problem()) return;
  if (screenName() === "question") sitting.skipped[sitting.step] = false;
  go(sitting.step + 1);
};
$("skip").onclick = () => {
  sitting.skipped[sitting.step] = true;
  go(sitting.step + 1);
};
$("back").onclick = () => go(sitting.step - 1);
$("another").onclick = $("leave").onclick = startAnother;
$("save").onclick = () => exportSittings([sitting]);
$("export").onclick = () => {
  exportSittings(allSittings().filter((stored) => stored.submitted));
  showSittings();
};
$("restart").onclick = () => {
  if (!window.confirm(words.confirm_restart)) return;
  forget(sitting);
  startAnother();
};
$("clear").onclick = () => {
  if (!window.confirm(words.confirm_next)) return;
  allSittings().filter(canBeCleared).forEach(forget);
  if (sitting.step === DONE && !sittingCalled(sitting.id)) startAnother();
  else showSittings();
};
for (const name of ["respondent", "group"]) {
  $(name).oninput = () => {
    sitting[name] = $(name).value;
    remember();
  };
}
$("threshold").oninput = () => {
  sitting.thresholds[sitting.step] = $("threshold").value;
  remember();
  showThreshold();
};
window.addEventListener("storage", (event) => {
  if (event.key !== keyOf(sitting.id)) return showSittings();
  sitting = sittingCalled(sitting.id) || newSitting(); // it is open in another tab too
  show();
});
show();
