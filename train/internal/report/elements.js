// Building blocks. Strings only ever become text nodes or attribute values, never markup.

const data = JSON.parse(document.getElementById("data").textContent);

function filled(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key, value);
    else element.setAttribute(key, value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}
const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const row = (...cards) => cards.flat().some(Boolean) && html("div", { class: "row" }, ...cards);
const card = (title, note, body, kind = "") =>
  html("section", { class: `card ${kind}` }, html("h2", {}, title), html("p", {}, note), body);
const name = (text) => html("span", { class: "name", title: text }, text);

// A table's cells may be given as their contents.
const cell = (tag) => (part) => (part?.localName === tag ? part : html(tag, {}, part));
const tableRow = (parts, attributes = {}) => html("tr", attributes, parts.map(cell("td")));
const list = (heads, rows, kind = "") =>
  html("div", { class: "scroll" },
    html("table", { class: `list ${kind}` }, html("tr", {}, heads.map(cell("th"))), rows));

const count = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const percent = (value, digits = 1) => `${(100 * value).toFixed(digits)}%`;
function number(value, digits = 4) {
  if (typeof value !== "number") return value ?? "–";
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e9)) return value.toExponential(digits > 4 ? 1 : 2);
  if (size >= 10 ** digits) return count(Math.round(value));
  return value.toLocaleString("en", { maximumSignificantDigits: digits });
}

const isShare = (score) => /^(top\d+_accuracy|accuracy|precision|recall|f1)$/.test(score);
const scoreValue = (score, value) =>
  isShare(score) && value !== null ? percent(value, 2) : number(value);
const kScoreTitles = new Map(Object.entries({
  loss: "Loss", accuracy: "Accuracy", precision: "Precision", recall: "Recall", f1: "F1",
  mae: "Mean absolute error", rmse: "RMS error", r2: "R²", lr: "Learning rate",
}));
const scoreTitle = (score) =>
  kScoreTitles.get(score) ?? score.replace(/^top(\d+)_accuracy$/, "Top-$1 accuracy");

// Listeners that show the text which `textAt` gives for a point, in shares of the element's size.
const tip = html("div", { id: "tip", hidden: "" });
function pointIn(event) {
  const box = event.currentTarget.getBoundingClientRect();
  return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
}
const withTip = (textAt) => ({
  pointerleave: () => (tip.hidden = true),
  pointermove(event) {
    tip.textContent = textAt(...pointIn(event));
    tip.hidden = !tip.textContent;
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${event.clientY + 14}px`;
  },
});
