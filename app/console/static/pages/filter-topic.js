// One topic of a filter: its curve, its terms, and the documents that it gets most wrong.

import { get, ifMissing, post } from "../api.js";
import { fill, tags } from "../dom.js";
import { decimal, interval, percent, roundPercent, signed } from "../format.js";
import { link } from "../navigation.js";
import { bars } from "../parts/bars.js";
import { lineChart } from "../parts/chart.js";
import { action } from "../parts/controls.js";
import { badge, card, columns, figures, muted, row, warnings } from "../parts/layout.js";

const { a, div, h3, li, p, ul } = tags;

const TERMS_FETCHED = 300;
const TERMS_FOR = 8;
const TERMS_AGAINST = 4;
const SHOWN_MISTAKES = 6;

export async function topicView(model, report) {
  const { topic } = report;
  const about = (what, limit) =>
    get(`${model.path}/${what}`, { topic, version: model.version, limit });
  const [{ points }, { terms }, wrong] = await Promise.all([
    about("curve"),
    about("terms", TERMS_FETCHED),
    about("mistakes", SHOWN_MISTAKES).then(({ mistakes }) => mistakeList(model, topic, mistakes)),
  ]);
  const { dataset } = model.settings;
  const measured = (label, name) => [
    label,
    percent(report[name]),
    interval(report.intervals[name]),
  ];
  return [
    card(
      topic,
      dataset && a({ href: link(`datasets/${dataset}/label`, { topic }) }, "Label more documents"),
      warnings(caveats(report)),
      figures([
        measured("Precision", "precision"),
        measured("Recall", "recall"),
        measured("F1", "f1"),
        ["Threshold", decimal(report.threshold)],
      ]),
      columns(
        div(h3("Precision and recall"), curve(points, report)),
        div(h3("Strongest terms"), termBars(terms)),
      ),
    ),
    card(
      "Most wrong",
      "Often the label is at fault. A correction counts from the next training.",
      wrong,
    ),
  ];
}

function caveats({ objective_met, picked, outdated }) {
  return [
    !objective_met && "No threshold meets the objective. More labels may help.",
    picked && "Its documents were picked for labelling, so these figures are biased.",
    outdated && "Other topics have been trained again since these figures were measured.",
  ].filter(Boolean);
}

function curve(points, report) {
  const readout = muted();
  const onPoint = (index) => {
    const { threshold, precision, recall } = points[index] ?? report;
    const shares = `${roundPercent(recall)} found, ${roundPercent(precision)} right`;
    fill(readout, !points[index] && "● ", `Threshold ${decimal(threshold)}: ${shares}`);
  };
  onPoint(null);
  const share = { format: roundPercent, most: 1, steps: [0.25, 0.5] };
  const chart = lineChart({
    description: "Precision against recall",
    points: points.map(({ recall, precision }) => [recall, precision]),
    marker: [report.recall, report.precision],
    x: { ...share, label: "Recall" },
    y: { ...share, label: "Precision" },
    onPoint,
  });
  return [chart, readout];
}

function termBars(terms) {
  const entries = terms.map(({ term, confidence }) => ({ name: term, value: confidence }));
  const shown = [
    ...entries.filter(({ value }) => value > 0).slice(0, TERMS_FOR),
    ...entries.filter(({ value }) => value < 0).slice(0, TERMS_AGAINST),
  ];
  return bars(
    shown.sort((one, other) => other.value - one.value),
    signed,
  );
}

async function mistakeList({ settings: { dataset } }, topic, mistakes) {
  if (!mistakes.length) return muted("It got every held-out document right.");
  const id = mistakes.map((mistake) => mistake.id);
  const page =
    dataset && (await get(`datasets/${dataset}/documents`, { id }).catch(ifMissing(null)));
  const documents = new Map(page?.documents.map((each) => [each.id, each]));
  const known = mistakes.filter((mistake) => documents.has(mistake.id));
  if (!known.length) return muted("The documents that it was trained on are not in this store.");
  const entry = (mistake) => mistakeEntry(dataset, topic, mistake, documents.get(mistake.id));
  return ul({ class: "mistakes" }, known.map(entry));
}

function mistakeEntry(dataset, topic, mistake, { id, text, judgements }) {
  let relevant = Object.hasOwn(judgements, topic) ? judgements[topic] : mistake.relevant;
  const state = div({ role: "status" });
  const correct = action("", async () => {
    await post(`datasets/${dataset}/judgements`, {
      judgements: [{ id, topic, relevant: !relevant }],
    });
    relevant = !relevant;
    draw();
  });

  function draw() {
    const verb = relevant === mistake.relevant ? "labelled" : "corrected to";
    const verdict = relevant
      ? badge(`${verb} relevant`, "for")
      : badge(`${verb} irrelevant`, "against");
    fill(state, verdict, badge(`the filter gave ${percent(mistake.probability)}`));
    fill(correct.querySelector("button"), relevant ? "Mark irrelevant" : "Mark relevant");
  }

  draw();
  return li(p({ dir: "auto" }, text), row(state, correct));
}
