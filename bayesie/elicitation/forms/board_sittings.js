// Each sitting is stored under its own key, so that no tab and no respondent can overwrite another.
// `submitted` holds its answers as they were last finished, which later changes leave alone until it is finished again.
const PREFIX = `bayesie-sitting-${boardId}-`;
const CURRENT = `bayesie-current-${boardId}`;
const keyOf = (id) => PREFIX + id;
const unstored = new Map(); // where the browser will not store them

function withStorage(action) {
  try {
    return action();
  } catch {
    $("no-storage").hidden = false;
    return null;
  }
}

function newSitting() {
  return {
    id: Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => byte.toString(16).padStart(2, "0")).join(""),
    began: new Date().toISOString(),
    step: -1,
    hasStarted: false,
    respondent: "",
    group: "",
    counts: questions.map((asked) => asked.bins.map(() => 0)),
    thresholds: questions.map(() => ""),
    skipped: questions.map(() => false),
    submitted: null,
  };
}

function keep(kept) {
  withStorage(() => sessionStorage.setItem(CURRENT, kept.id));
  if (!kept.hasStarted && !kept.respondent) return forget(kept);
  const isStored = withStorage(() => {
    localStorage.setItem(keyOf(kept.id), JSON.stringify(kept));
    return true;
  });
  if (isStored) unstored.delete(kept.id);
  else unstored.set(kept.id, kept);
}

function forget(forgotten) {
  unstored.delete(forgotten.id);
  withStorage(() => localStorage.removeItem(keyOf(forgotten.id)));
}

const sittingCalled = (id) => unstored.get(id) || withStorage(() => JSON.parse(localStorage.getItem(keyOf(id))));
const currentSitting = () => sittingCalled(withStorage(() => sessionStorage.getItem(CURRENT))) || newSitting();

function allSittings() {
  const keys = (withStorage(() => Object.keys(localStorage)) || []).filter((key) => key.startsWith(PREFIX));
  const ids = new Set([...keys.map((key) => key.slice(PREFIX.length)), ...unstored.keys()]);
  return [...ids].map(sittingCalled).filter(Boolean).sort((a, b) => a.began.localeCompare(b.began));
}

// Finishing saves a file, so every finished sitting has been exported.
const canBeCleared = (stored) => stored.step === questions.length + 1;

function submit(finished) {
  const answers = questions.map((_, step) => ({ step, counts: [...finished.counts[step]], threshold: readNumber(finished.thresholds[step]) }));
  finished.submitted = {
    time: new Date().toISOString(),
    respondent: finished.respondent,
    group: finished.group,
    answers: answers.filter(({ step }) => step > 0 && !finished.skipped[step]),
  };
  keep(finished);
  exportSittings([finished]);
}

// A skipped question has no rows. A sitting with no answer at all has one, with no beans.
function csv(sittings) {
  const text = (value) => '"' + value.trim().replace(/^(?=[-=+@])/, "'").replace(/"/g, '""') + '"';
  const lines = ["respondent,group,outcome,units,bin,beans,threshold,submitted,sitting"];
  for (const { id, submitted: { time, respondent, group, answers } } of sittings) {
    const row = (...cells) => lines.push([text(respondent), text(group), ...cells, time, "s" + id].join(","));
    if (!answers.length) row("", "", "", "", "");
    for (const { step, counts, threshold } of answers) {
      const { outcome, units, bins } = questions[step];
      bins.forEach((bin, i) => row(text(outcome), text(units), text(bin.plain), counts[i], threshold));
    }
  }
  return lines.join("\r\n") + "\r\n";
}

function fileName(sittings) {
  const latest = sittings.map((stored) => stored.submitted.time).sort().pop().replace(/\D/g, "");
  return sittings.length === 1 ? `beans-${latest}.csv` : `beans-all-${sittings.length}-${latest}.csv`;
}

function exportSittings(sittings) {
  const href = URL.createObjectURL(new Blob(["\ufeff" + csv(sittings)], { type: "text/csv" }));
  element("a", { href, download: fileName(sittings) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
