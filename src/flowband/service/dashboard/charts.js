// The dashboard's charts.
import { aside, element, howMany, words } from "./elements.js";
import { Plot } from "./plot.js";

const FEWEST_PERIODS = 10;
const COLOURS = 6;

/** What was expected at each decision, beside its target. Oldest first. */
export function decisionChart(decisions, width) {
  const points = decisions.filter((each) => Number.isFinite(each.expected));
  if (points.length < 2) return [];
  const values = points.flatMap((each) => [each.expected, each.target]).filter(Number.isFinite);
  const plot = new Plot(width, [0, points.length - 1], values, words);
  const line = (name) => {
    const corners = points.map((each, index) => [index, each[name]]);
    return plot.line(name, corners.filter(([, value]) => value !== null));
  };
  const dots = points.map((each, index) =>
    plot.dot({ r: 4, "data-status": each.status }, [index, each.expected], each.reason),
  );
  const title = `Expected ${points.at(-1).factor} at each decision, and the target (dashed)`;
  return [aside(title), plot.draw(title, line("target"), line("expected"), ...dots)];
}

/** How far play lay from the target, for the factor that was most played for of late. */
export function missChart({ seconds, periods }, width) {
  const latest = periods.findLast((period) => period.misses.length);
  if (!latest) return [aside("No round has been played against a target in this time.")];
  const { factor } = latest.misses.reduce((a, b) => (b.rounds > a.rounds ? b : a));
  const points = periods.flatMap(({ start, misses }) =>
    misses.filter((each) => each.factor === factor).map((each) => ({ start, ...each })),
  );
  const span = timeSpan(periods, seconds);
  const plot = new Plot(width, span, [0, ...points.flatMap((each) => [each.low, each.high])], signed);
  const told = (each) =>
    `${moment(each.start, seconds)}: the middle player's ${factor} lay ${signed(each.median)} from the ` +
    `target, and 8 in 10 from ${signed(each.low)} to ${signed(each.high)} ` +
    `(${howMany(each.rounds, "round")}).`;
  const marks = [
    ...points.map((each) => plot.bar("band", each.start, seconds, [each.low, each.high], told(each))),
    plot.line("target", span.map((time) => [time, 0])),
    ...runsOf(points, seconds).flatMap((run) => plot.series("median", run.map((each) => [each.start, each.median]))),
    ...timeLabels(plot, seconds),
  ];
  const sentence = told(points.at(-1));
  return [plot.draw(sentence, ...marks), aside(sentence)];
}

/** The share of decisions that left each knob at each of its bounds. */
export function boundChart({ seconds, periods }, width) {
  const decided = periods.filter((period) => period.decisions);
  const nameOf = ({ knob, end }) => `${knob} at its ${end}`;
  const names = [...new Set(decided.flatMap((period) => period.at_bound.map(nameOf)))].sort();
  if (!names.length) return [aside("No decision has left a knob at a bound in this time.")];
  const share = (period, name) =>
    (period.at_bound.find((each) => nameOf(each) === name)?.decisions ?? 0) / period.decisions;
  const percent = (value) => `${Number((100 * value).toPrecision(2))}%`;
  const shares = decided.flatMap((period) => names.map((name) => share(period, name)));
  const plot = new Plot(width, timeSpan(periods, seconds), [0, ...shares], percent);
  const colour = (index) => `colour-${index % COLOURS}`;
  const lines = names.flatMap((name, index) =>
    runsOf(decided, seconds).flatMap((run) =>
      plot.series(colour(index), run.map((period) => [period.start, share(period, name)])),
    ),
  );
  const latest = decided.at(-1);
  const legend = names.map((name, index) =>
    element("span", { class: `status ${colour(index)}` }, `${name} ${percent(share(latest, name))}`),
  );
  return [
    plot.draw("Share of decisions that left a knob at a bound", ...lines, ...timeLabels(plot, seconds)),
    element("p", { class: "quiet legend" }, `${moment(latest.start, seconds)}:`, ...legend),
  ];
}

/** The first period and the last. */
function timeLabels(plot, seconds) {
  const [first, last] = plot.span;
  return [plot.label(first, moment(first + seconds / 2, seconds), "start"), plot.label(last, moment(last - seconds / 2, seconds), "end")];
}

function timeSpan(periods, seconds) {
  const last = periods.at(-1).start;
  const first = Math.min(periods[0].start, last - (FEWEST_PERIODS - 1) * seconds);
  return [first - seconds / 2, last + seconds / 2];
}

/** A line is broken where nobody played. */
function runsOf(points, seconds) {
  const runs = [];
  points.forEach((point, index) => {
    if (points[index - 1]?.start !== point.start - seconds) runs.push([]);
    runs.at(-1).push(point);
  });
  return runs;
}

function signed(value) {
  return (value > 0 ? "+" : "") + words(Number(value.toPrecision(2)));
}

/** Days are counted in UTC. */
function moment(start, seconds) {
  const [day, time] = [{ day: "numeric", month: "short" }, { hour: "2-digit", minute: "2-digit" }];
  const parts = { 60: time, 3600: { ...day, ...time } }[seconds] ?? { ...day, timeZone: "UTC" };
  return new Date(1000 * start).toLocaleString(undefined, parts);
}
