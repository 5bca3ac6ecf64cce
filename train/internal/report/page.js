// Puts the page together.

const { evaluation } = data;
const last = (column) => data.epochs[column]?.at(-1);
const classifies = evaluation?.classes.length > 0;

function duration(seconds) {
  if (seconds < 100) return `${number(seconds, 2)} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${number(seconds / 3600, 3)} h`;
}

function header() {
  const facts = [
    data.status,
    last("epoch") && counted(last("epoch"), "epoch"),
    last("step") && counted(last("step"), "step"),
    last("seconds") && duration(last("seconds")),
    evaluation ? "scores on the validation set" : last("loss") !== undefined && "scores on the training set",
  ];
  return html("header", {}, html("h1", {}, data.title), html("p", {}, facts.filter(Boolean).join(" · ")));
}

function tiles() {
  const scores = evaluation?.scores ?? { loss: last("loss"), accuracy: last("accuracy") };
  const topK = Object.keys(scores).filter((score) => score.startsWith("top"));
  return ["accuracy", ...topK, "precision", "recall", "f1", "r2", "rmse", "mae", "loss"]
    .filter((score) => scores[score] !== undefined)
    .map((score) => html("div", { class: "card tile" },
      scoreTitle(score), html("b", {}, scoreValue(score, scores[score]))));
}

// The usual curves, and then those of the user's own scores. Three to a row keeps them one size.
function curves() {
  const isKnown = (score) => kScoreTitles.has(score) || isShare(score) || /^(epoch|step|seconds)$/.test(score);
  const own = Object.keys(data.epochs).map((name) => name.replace(/^val_/, "")).filter((s) => !isKnown(s));
  const cards = ["loss", "accuracy", "mae", "lr", ...new Set(own)].map(curveCard).filter(Boolean);
  while (cards.length % 3) cards.push(html("div", { class: "card", style: "visibility: hidden" }));
  return cards;
}

function mistakesCard({ mistakes }) {
  if (!mistakes.length) return null;
  const value = classifies ? className : number;
  const answer = ({ predicted, confidence }) => html("span", { class: "wrong" },
    name(value(predicted)), classifies && percent(confidence, 0));
  const note = classifies
    ? "Where the true class got the least probability. The model's answer is in red."
    : "Where the estimate was furthest off. It is in red.";
  if (mistakes.every(({ png }) => png)) {
    return card("Worst mistakes", note, html("div", { class: "gallery" }, mistakes.map((m) =>
      html("figure", {}, html("img", { src: `data:image/png;base64,${m.png}`, alt: "" }),
        html("figcaption", {}, html("b", {}, name(value(m.target))), answer(m))))), "wide");
  }
  const width = Math.max(...mistakes.map((m) => m.features?.length ?? 0));
  const columns = Array.from({ length: width }, (_, i) => i);
  return card("Worst mistakes", `${note} Inputs are as the model saw them.`, list(
    ["Truth", "Answer", ...columns.map((i) => name(data.featureNames[i] ?? `input ${i}`))],
    mistakes.map((m) => tableRow([html("b", {}, name(value(m.target))), answer(m),
      ...columns.map((i) => number(m.features?.[i], 3))]))), "wide");
}

function settingsCard() {
  const settings = Object.entries(data.settings).map(([key, value]) =>
    html("span", { class: "setting" }, `${key} `, html("b", {}, value)));
  return settings.length > 0 && card("Settings", "", settings);
}

document.title = data.title;
filled(document.body, {}, [
  header(),
  row(tiles()),
  row(curves()),
  classifies && classCards(evaluation),
  evaluation && row(estimatesCard(evaluation.estimates), mistakesCard(evaluation)),
  row(settingsCard()),
  tip,
]);
