// A classifier: trying a text, each task's confusions, and what the tasks share.

import { get } from "../api.js";
import { tags } from "../dom.js";
import { interval, percent, whole } from "../format.js";
import { bars } from "../parts/bars.js";
import { confusionMatrix } from "../parts/confusion.js";
import { badge, card, columns, figures, muted } from "../parts/layout.js";
import { modelPage } from "../parts/model.js";
import { textTrial } from "../parts/trial.js";

const { div, h3 } = tags;

const SHOWN_CLASSES = 3;
const SHOWN_TRIGRAMS = 16;

export function classifierPage(query) {
  return modelPage("classifiers", query, async (model) => {
    const hint = "Type a text, and see its class for each task.";
    const [trial, space] = await Promise.all([
      textTrial({
        model,
        verb: "classify",
        hint,
        options: { top_k: SHOWN_CLASSES },
        view: answers,
      }),
      get(`${model.path}/shared-space`, { version: model.version }),
    ]);
    return [
      trial,
      columns(Object.entries(model.metrics.tasks).map(taskCard)),
      Object.keys(space.tasks).length > 1 && spaceCard(space),
    ];
  });
}

function answers({ labels }) {
  return Object.entries(labels).map(([task, answer]) => {
    const entry = ({ label, probability }) => ({
      name: label,
      value: probability,
      tone: label === answer.label ? "for" : "neutral",
    });
    return [h3(`${task} `, badge(answer.label, "for")), bars(answer.top.map(entry), percent, 1)];
  });
}

function taskCard([task, report]) {
  return card(
    task,
    "Measured on texts held out from training.",
    figures([
      ["Accuracy", percent(report.accuracy), interval(report.accuracy_interval)],
      ["Mean F1 of classes", percent(report.macro_f1)],
      ["By guessing", percent(report.baseline.accuracy), `always ${report.baseline.label}`],
    ]),
    confusionMatrix(report.confusion),
  );
}

function spaceCard({ per_task, shared, tasks }) {
  const part = (title, { count, strongest }, tone) =>
    div(
      h3(`${title}: ${whole(count)}`),
      strongest
        .slice(0, SHOWN_TRIGRAMS)
        .map(({ trigram }) => badge(trigram.replaceAll(" ", "␣"), tone)),
      !count && muted("None."),
    );
  return card(
    "Shared space",
    `Of each task's ${whole(per_task)} strongest tri-grams, those that all tasks rely on, and those of one alone.`,
    columns(
      part("Shared by all", shared, "for"),
      Object.entries(tasks).map(([task, space]) => part(`Only ${task}`, space)),
    ),
  );
}
