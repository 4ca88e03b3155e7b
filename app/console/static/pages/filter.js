// A filter: trying a text, and its topics with their held-out figures.

import { getAll } from "../api.js";
import { fill, showLatest, tags } from "../dom.js";
import { roundPercent, whole } from "../format.js";
import { remember } from "../navigation.js";
import { card, grid, muted, warnings } from "../parts/layout.js";
import { modelPage } from "../parts/model.js";
import { topicView } from "./filter-topic.js";
import { filterTrial } from "./filter-trial.js";

const { button, details, div, input, label, summary } = tags;

const FEW_TOPICS = 10;
const COLUMNS = {
  topic: "Topic",
  positives: "Texts",
  precision: "Precision",
  recall: "Recall",
  f1: "F1",
};

export function filterPage(query) {
  return modelPage("filters", query, async (model) => {
    const [trial, reports] = await Promise.all([
      filterTrial(model),
      getAll(`${model.path}/topics`, "topics", { version: model.version }),
    ]);
    const detail = div();
    const show = showLatest(detail);
    const choose = (report) => {
      remember(model.path, { version: query.version, topic: report.topic });
      show(() => topicView(model, report));
    };
    reports.sort((one, other) => other.positives - one.positives);
    const first = reports.find(({ topic }) => topic === query.topic) ?? reports[0];
    await show(() => topicView(model, first));
    const hint = "Measured on texts held out from training.";
    const list = card(
      "Topics",
      hint,
      topicTable(reports, first, choose),
      skipped(model.metrics.skipped),
    );
    return [trial, div({ class: "master-detail" }, list, detail)];
  });
}

/** The topics are radio buttons: one stop for the Tab key, however many there are. */
function topicTable(reports, chosen, choose) {
  const listing = div();
  const search = input({
    type: "search",
    placeholder: "Find a topic",
    "aria-label": "Find a topic",
    oninput: draw,
  });
  let order = { by: "positives", direction: -1 };

  function line(report) {
    const onchange = () => choose((chosen = report));
    const radio = input({ type: "radio", name: "topic", checked: report === chosen, onchange });
    const shares = [report.precision, report.recall, report.f1];
    return [label(radio, report.topic), whole(report.positives), ...shares.map(roundPercent)];
  }

  function sorter([by, title]) {
    const onclick = () => {
      order = { by, direction: order.by === by ? -order.direction : 1 };
      draw().querySelector(`[name=${by}]`).focus();
    };
    const arrow = order.by === by && (order.direction > 0 ? " ↑" : " ↓");
    return button({ class: "plain", name: by, onclick }, title, arrow);
  }

  function draw() {
    const { by, direction } = order;
    const wanted = search.value.trim().toLowerCase();
    const shown = reports
      .filter(({ topic }) => topic.toLowerCase().includes(wanted))
      .sort((one, other) => direction * ((one[by] > other[by]) - (one[by] < other[by])));
    const head = Object.entries(COLUMNS).map(sorter);
    return fill(
      listing,
      shown.length ? grid(head, shown.map(line), "topics") : muted("No topic has that name."),
    );
  }

  return [reports.length > FEW_TOPICS && search, draw()];
}

function skipped(reasons) {
  const lines = Object.entries(reasons ?? {}).map(([topic, reason]) => `${topic}: ${reason}`);
  return (
    lines.length > 0 &&
    details(
      summary(`Not trained: ${whole(lines.length)}`),
      div({ class: "scroller topics" }, warnings(lines)),
    )
  );
}
