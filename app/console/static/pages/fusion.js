// A fusion: trying some answers, its sources against the fused result, and their confusions.

import { tags } from "../dom.js";
import { percent, whole } from "../format.js";
import { bars } from "../parts/bars.js";
import { confusionMatrix } from "../parts/confusion.js";
import { menu, switcher } from "../parts/controls.js";
import { badge, card, columns, grid, muted } from "../parts/layout.js";
import { modelPage } from "../parts/model.js";
import { trial } from "../parts/trial.js";

const { div, h3, label, textarea } = tags;

const SHOWN_SOURCES = 12;
const SHOWN_CLASSES = 5;

export function fusionPage(query) {
  return modelPage("fusions", query, (model) => {
    const { metrics } = model;
    const sources = metrics.sources.toSorted((one, other) => other.weight - one.weight);
    return [
      columns(comparisonCard(metrics, sources), sourcesCard(metrics, sources)),
      columns(
        card("Confusions of the fusion", null, confusionMatrix(metrics.confusion)),
        confusionsCard(sources),
      ),
      fusionTrial(model, sources),
    ];
  });
}

function comparisonCard(metrics, sources) {
  const { error, majority, soft, verdict, beats_best_source, estimated } = metrics;
  const best = sources
    .filter(({ accuracy }) => accuracy != null)
    .map(({ source, accuracy }) => ({ name: source, value: 1 - accuracy, tone: "against" }))
    .sort((one, other) => one.value - other.value)
    .slice(0, SHOWN_SOURCES);
  // Estimates measure everyone against the fusion's own beliefs, so it is not ranked among them.
  if (estimated) {
    return card("Estimated error of the sources", verdict, bars(best, percent));
  }
  const combined = [
    { name: "This fusion", value: error },
    { name: "Majority vote", value: majority.error, tone: "neutral" },
    { name: "Mean probability", value: soft.error, tone: "neutral" },
  ];
  return card(
    "Error against the sources",
    beats_best_source && verdict, // Otherwise it is among the warnings.
    bars([...combined, ...best], percent),
    muted("Shorter is better. A source is measured only where it answers."),
  );
}

function sourcesCard({ repeats }, sources) {
  const repeated = new Set(repeats.flat());
  const line = ({ source, answered, accuracy, weight, inverted }) => [
    [
      source,
      " ",
      inverted && badge("inverted", "against"),
      repeated.has(source) && badge("repeats another"),
    ],
    whole(answered),
    percent(accuracy),
    percent(weight),
  ];
  const table = grid(["Source", "Answers", "Accuracy", "Weight"], sources.map(line), "topics");
  return card("Sources", "The weight is how far a source's answer moves the result.", table);
}

function confusionsCard(sources) {
  const busiest = sources.toSorted((one, other) => other.answered - one.answered);
  const confusions = new Map(busiest.map(({ source, confusion }) => [source, confusion]));
  const view = (source) => confusionMatrix(confusions.get(source));
  return card("Confusions of a source", null, switcher("Source", [...confusions.keys()], view));
}

function fusionTrial(model, sources) {
  const { classes } = model.metrics;
  const { hosted } = model.settings;
  const answers = [["", "(silent)"], ...classes.map((name) => [name, name])];
  const menus = sources
    .filter(({ source }) => !Object.hasOwn(hosted, source))
    .slice(0, SHOWN_SOURCES)
    .map(({ source }) => [source, menu({}, answers, classes[0])]);
  const box = Object.keys(hosted).length > 0 && textarea({ dir: "auto" });
  const inputs = [
    box && label("Text, for the sources that are models of this server", box),
    div(
      { class: "tiles" },
      menus.map(([source, choice]) => label(source, choice)),
    ),
  ];
  const request = () => {
    const outputs = Object.fromEntries(menus.map(([source, { value }]) => [source, value || null]));
    return { items: [{ outputs, text: box.value || undefined }] };
  };
  return trial({ model, verb: "fuse", hint: "Let the sources disagree.", inputs, request, view });
}

function view({ label, probabilities }) {
  const entries = Object.entries(probabilities)
    .map(([name, value]) => ({ name, value, tone: name === label ? "for" : "neutral" }))
    .sort((one, other) => other.value - one.value);
  return [
    h3(
      "Fused answer ",
      label == null ? badge("none: all sources are silent") : badge(label, "for"),
    ),
    bars(entries.slice(0, SHOWN_CLASSES), percent, 1),
  ];
}
