// Answers and numbers in the page's language.
const $ = (id) => document.getElementById(id);
const { id: boardId, words, questions } = JSON.parse($("definition").textContent);

const say = (name, values) => words[name].replace(/\{(\w+)\}/g, (_, blank) => values[blank]);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const percent = (beans, asked) => Math.round((100 * beans) / asked.beans);

function element(tag, properties, attributes = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

function readBack(asked, counts) {
  const within = (kind) => sum(counts.filter((_, i) => asked.bins[i][kind]));
  const least = percent(within("harmful"), asked);
  const most = percent(within("harmful") + within("straddles"), asked);
  const sentence = asked === questions[0] ? "practice_lower" : asked.harm + (least === most ? "" : "_range");
  const top = Math.max(...counts);
  const likeliest = asked.bins.filter((_, i) => counts[i] === top).map((bin) => bin.label).join("; ");
  const chance = say(sentence, { chance: least, least, most, outcome: asked.label });
  return (words.language === "en" ? chance.replace(/ a (?=(8\d?|11|18)%)/, " an ") : chance) + " " +
    say("likeliest", { bin: likeliest, chance: percent(top, asked) });
}

// "" for nothing typed, and null for what is no number. The other decimal mark counts as one unless it groups thousands.
function readNumber(text) {
  let tidy = text.trim().replace("−", "-");
  if (tidy === "") return "";
  const grouping = words.decimal_mark === "," ? "[.\\s]" : "[,\\s]";
  if (new RegExp(`^[-+]?[1-9]\\d{0,2}(${grouping}\\d{3})+([${words.decimal_mark}]\\d*)?$`).test(tidy)) {
    tidy = tidy.replace(new RegExp(grouping, "g"), "");
  }
  return /^[-+]?(\d+[.,]?\d*|[.,]\d+)$/.test(tidy) ? Number(tidy.replace(",", ".")) : null;
}

function thresholdInWords(asked, text) {
  const value = readNumber(text);
  if (value === "" || value === null) return "";
  const written = value.toLocaleString("en", { maximumFractionDigits: 10 })
    .replace(/,/g, "\u202f").replace(".", words.decimal_mark).replace("-", "−");
  return say("threshold_read", { change: (written + " " + asked.units_in_words).trim() });
}
