// The confusion matrix and the scores of each class. Up to 16 classes fit in one table. More get a
// map of the whole matrix, and a table of one class with those that it is confused with.

const kTableClasses = 16;
const className = (label) => data.classNames[label] || String(label);

function classCards({ classes: rows, cells }) {
  const classes = rows.map(([samples, precision, recall, f1], label) =>
    ({ label, samples, precision, recall, f1 }));
  const size = classes.length;
  const counts = new Map(cells.map(([actual, predicted, n]) => [actual * size + predicted, n]));
  const errors = cells.filter(([actual, predicted]) => actual !== predicted);
  const share = (actual, n) => n / classes[actual].samples;
  const describe = (actual, predicted, n) =>
    `${className(actual)}, ${actual === predicted ? "recognised" : `taken for ${className(predicted)}`}\n` +
    `${count(n)} of ${count(classes[actual].samples)} (${percent(share(actual, n))})`;

  function matrix(labels) {
    const entry = (actual, predicted) => {
      const n = counts.get(actual * size + predicted);
      if (!n) return html("td", {});
      // The root keeps rare mistakes visible.
      const strength = Math.sqrt(share(actual, n));
      return html("td", {
        class: strength > 0.7 ? "strong" : "",
        style: `background: rgb(var(--${actual === predicted ? "right" : "wrong"}) / ${strength})`,
        ...withTip(() => describe(actual, predicted, n)),
      }, count(n));
    };
    const head = (scope, label) => html("th", { scope }, name(className(label)));
    return html("table", { class: "matrix", style: `--classes: ${labels.length}` },
      labels.map((actual) => html("tr", {}, head("row", actual), labels.map((p) => entry(actual, p)))),
      html("tr", {}, html("th", {}), labels.map((label) => head("col", label))));
  }

  const view = html("div", { style: "overflow-x: auto" });
  function focus(label, other = label) {
    const partners = errors.filter(([a, p]) => a === label || p === label).flatMap(([a, p]) => [a, p]);
    view.replaceChildren(matrix([...new Set([label, other, ...partners])].slice(0, 12)));
  }
  const picks = (...labels) => size <= kTableClasses ? {} : {
    class: "pick",
    click() {
      focus(...labels);
      view.scrollIntoView({ block: "nearest" });
    },
  };

  function map() {
    const side = 1120;
    const dot = Math.max(side / size, 6);
    const near = (x, y) => {
      const reach = Math.max(0.5, (4 * size) / side);
      const isNear = (label, at) => Math.abs(label + 0.5 - at * size) <= reach;
      return cells.find(([actual, predicted]) => isNear(actual, y) && isNear(predicted, x));
    };
    const canvas = html("canvas", {
      width: side, height: side,
      ...withTip((x, y) => (near(x, y) ? describe(...near(x, y)) : "")),
      click(event) {
        const [x, y] = pointIn(event);
        focus(...(near(x, y)?.slice(0, 2) ?? [Math.min(Math.floor(y * size), size - 1)]));
      },
    });
    const pen = canvas.getContext("2d");
    const style = getComputedStyle(document.documentElement);
    const [right, wrong] = ["--right", "--wrong"].map((colour) => style.getPropertyValue(colour));
    for (const [actual, predicted, n] of [...cells].reverse()) {
      const strength = Math.max(Math.sqrt(share(actual, n)), size > 100 ? 0.4 : 0.1);
      pen.fillStyle = `rgb(${actual === predicted ? right : wrong} / ${strength})`;
      pen.fillRect((predicted * side) / size, (actual * side) / size, dot, dot);
    }
    return canvas;
  }

  function scores() {
    const table = html("div", {});
    const search = html("input", { type: "search", placeholder: "Find a class", input: () => show() });
    const columns = { label: "Class", samples: "Samples", precision: "Precision", recall: "Recall", f1: "F1" };
    let order = "f1";
    function show() {
      const wanted = search.value.toLowerCase();
      const found = classes
        .filter((c) => className(c.label).toLowerCase().includes(wanted))
        .sort((a, b) => !a.samples - !b.samples || a[order] - b[order]);
      const heads = Object.entries(columns).map(([key, title]) => html("th",
        { class: "pick", click: () => show((order = key)) }, key === order ? `${title} ↑` : title));
      table.replaceChildren(list(heads, found.slice(0, 1000).map((c) => tableRow([
        name(className(c.label)), count(c.samples), percent(c.precision), percent(c.recall),
        html("td", { class: "bar", style: `--share: ${100 * c.f1}%` }, percent(c.f1)),
      ], picks(c.label)))));
    }
    show();
    return card("Classes", "The weakest come first. Click a heading to sort.",
      [size > kTableClasses && search, table]);
  }

  const axes = "Rows are true classes, and columns are predictions.";
  if (size <= kTableClasses) {
    view.append(matrix(classes.map((c) => c.label)));
    return [row(card("Confusion matrix", axes, view, "wide"), scores())];
  }
  focus(errors[0]?.[0] ?? 0);
  const commonest = errors.slice(0, 100).map(([actual, predicted, n]) =>
    tableRow([name(className(actual)), name(className(predicted)), count(n)], picks(actual, predicted)));
  return [
    row(card("Confusion matrix", `All ${count(size)} classes. ${axes}`, map()),
        card("Close-up", "Click the map or a row below to see a class among those it is confused with.", view, "wide")),
    row(card("Commonest confusions", "", list(["True class", "Taken for", "Samples"], commonest, "plain")),
        scores()),
  ];
}
