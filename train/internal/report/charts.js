// Curves and scatter plots.

// Round ticks that cover `values`, and `at`, which places a value between 0 and 1.
function axis(values, { log = false, tight = false } = {}) {
  const warp = log ? Math.log10 : (value) => value;
  let low = warp(values.reduce((a, b) => Math.min(a, b)));
  let high = warp(values.reduce((a, b) => Math.max(a, b)));
  if (high - low <= 1e-9 * Math.abs(high)) {
    const margin = Math.abs(high) / 20 || 1;
    [low, high] = [low - margin, high + margin];
  }
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  let step = [1, 2, 5, 10].map((m) => m * power).find((s) => (high - low) / s <= 6);
  if (log || (tight && high >= 1)) step = Math.ceil(step);
  if (!tight) [low, high] = [Math.floor(low / step) * step, Math.ceil(high / step) * step];
  const ticks = [];
  for (let i = Math.round(low / step); i * step <= high + step / 1e6; ++i) {
    ticks.push(log ? 10 ** (i * step) : i * step);
  }
  return { ticks, at: (value) => (warp(value) - low) / (high - low) };
}

// Each series has `points`, a CSS class `kind`, and whether it gets a `line` and `dots`.
function plot(series, x, y, { yText, xTitle, tipAt, width = 340, height = 190 }) {
  const left = 12 + 6.5 * Math.max(...y.ticks.map((tick) => yText(tick).length));
  const [right, top, bottom] = [width - 6, 6, height - 32];
  const px = (value) => left + x.at(value) * (right - left);
  const py = (value) => bottom - y.at(value) * (bottom - top);
  const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
  const listeners = tipAt ? withTip((at) => tipAt((at * width - left) / (right - left))) : {};
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, ...listeners },
    y.ticks.map((tick) => svg("line", { x1: left, x2: right, y1: py(tick), y2: py(tick) })),
    y.ticks.map((tick) => text(left - 8, py(tick) + 4, "end", yText(tick))),
    x.ticks.map((tick) => text(px(tick), bottom + 16, "middle", number(tick, 6))),
    text((left + right) / 2, height, "middle", xTitle),
    series.map(({ points, kind, line, dots }) => svg("g", { class: kind },
      line && svg("polyline", { points: points.map(([a, b]) => `${px(a)},${py(b)}`).join(" ") }),
      dots && points.map(([a, b]) => svg("circle", { cx: px(a), cy: py(b), r: 3 })))));
}

const pointsOf = (xs, ys) => (ys ?? []).map((y, i) => [xs[i], y]).filter(([, y]) => y !== null);

// Means of neighbours, where there are more points than a chart can show.
function thinned(points, most = 300) {
  const size = Math.ceil(points.length / most);
  return Array.from({ length: Math.ceil(points.length / size) }, (_, i) => {
    const block = points.slice(i * size, (i + 1) * size);
    return [0, 1].map((k) => block.reduce((sum, point) => sum + point[k], 0) / block.length);
  });
}

// One score over time. Until an epoch has ended, time is counted in steps.
function curveCard(score) {
  const { epochs, steps } = data;
  const rows = Object.values(epochs)[0] ?? [];
  const ends = epochs.epoch ?? rows.map((_, i) => i + 1);
  const stepsPerEpoch = rows.length ? epochs.step?.[0] : 1;
  const fine = stepsPerEpoch && steps.step
    ? pointsOf(steps.step.map((step) => step / stepsPerEpoch), steps[score]) : [];
  const coarse = pointsOf(ends, epochs[score]);
  const series = [
    { label: "training", points: fine.length > coarse.length ? fine : coarse },
    { label: "validation", points: pointsOf(ends, epochs[`val_${score}`]) },
  ].filter(({ points }) => points.length).map(({ label, points }) => ({
    label, points: thinned(points), line: true, dots: points.length <= 20,
    kind: points.length > 20 && label === "training" ? "training fine" : label,
  }));
  if (!series.length) return null;

  const all = series.flatMap(({ points }) => points);
  const values = all.map(([, value]) => value).concat(score === "lr" ? [0] : []);
  const lowest = Math.min(...values);
  const log = !isShare(score) && lowest > 0 && Math.max(...values) > 100 * lowest;
  const x = axis([0, ends.at(-1) ?? 0, ...all.map(([at]) => at)], { tight: true });
  const xTitle = rows.length ? "epoch" : "step";
  const tipAt = (share) => series.map(({ label, points }) => {
    const distance = ([at]) => Math.abs(x.at(at) - share);
    const [at, value] = points.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    return `${label} ${scoreValue(score, value)} at ${xTitle} ${number(at)}`;
  }).join("\n");
  const yText = (tick) => (isShare(score) ? `${number(100 * tick)}%` : number(tick, 6));
  const legend = series.map(({ label }) => html("span", { class: `legend ${label}` }, label));
  const chart = plot(series, x, axis(values, { log }), { yText, xTitle, tipAt });
  return card(scoreTitle(score), legend, chart);
}

function estimatesCard(estimates) {
  const points = estimates.filter((point) => !point.includes(null));
  if (!points.length) return null;
  const both = axis(points.flat());
  const diagonal = [both.ticks[0], both.ticks.at(-1)].map((value) => [value, value]);
  const series = [{ points: diagonal, kind: "training fine", line: true },
                  { points, kind: "validation scatter", dots: true }];
  const options = { yText: (tick) => number(tick, 6), xTitle: "true value", width: 440, height: 440 };
  return card("Estimates against true values",
    `${counted(points.length, "sample")}. A perfect model would put all on the line.`,
    plot(series, both, both, options));
}
