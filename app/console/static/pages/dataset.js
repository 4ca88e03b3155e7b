// A dataset: what it holds, and training a model on it.

import { download, get, remove } from "../api.js";
import { showLatest, tags } from "../dom.js";
import { whole } from "../format.js";
import { go, link } from "../navigation.js";
import { bars } from "../parts/bars.js";
import { action, menu, nameField, submitting } from "../parts/controls.js";
import { train } from "../parts/jobs.js";
import { badge, card, columns, figures, grid, heading, muted, row } from "../parts/layout.js";

const { a, button, div, label } = tags;

const SHOWN_TOPICS = 10;
const PAGE_LENGTH = 10;
const LONGEST_EXCERPT = 400;

export async function datasetPage({ name }) {
  const path = `datasets/${name}`;
  const dataset = await get(path);
  const topics = Object.entries(dataset.topics).map(([name, value]) => ({ name, value }));
  const tasks = Object.keys(dataset.tasks);

  async function deleteDataset() {
    if (!confirm(`Delete ${name} with all its labels? Its models stay.`)) return;
    await remove(path);
    go("");
  }

  return [
    heading(
      name,
      "Dataset",
      a({ href: link(`${path}/label`), role: "button" }, "Label"),
      a(
        { href: link("upload", { dataset: name }), role: "button", class: "outline secondary" },
        "Add a file",
      ),
      action("Download", () => download(`${path}/export`, { format: "csv" }, `${name}.csv`)),
      action("Delete", deleteDataset),
    ),
    figures([
      ["Documents", whole(dataset.documents)],
      ["Unlabelled", whole(dataset.unjudged)],
      ["Topics", whole(topics.length)],
      ["Tasks", whole(tasks.length)],
    ]),
    columns(trainingCard(name, topics, tasks), topicsCard(topics)),
    await documentsCard(path),
  ];
}

function trainingCard(dataset, topics, tasks) {
  const kinds = [
    topics.length && ["filters", "Filter: which topics a text is relevant to"],
    tasks.length && ["classifiers", "Classifier: one class for each task"],
    ["language-models", "Language model: how unusual a text is"],
  ].filter(Boolean);
  const progress = div();
  const form = submitting(
    ({ kind, name }) => train(`${kind}/${name}`, { dataset }, progress),
    label("Kind", menu({ name: "kind" }, kinds)),
    nameField("Name", dataset),
    progress,
    button("Train"),
  );
  return card("Train a model", "A name that is in use gets a new version.", form);
}

function topicsCard(topics) {
  if (!topics.length)
    return card("Topics", null, muted("None yet. Label some documents to train a filter."));
  const commonest = topics.toSorted((one, other) => other.value - one.value).slice(0, SHOWN_TOPICS);
  return card("Commonest topics", "By their relevant documents.", bars(commonest, whole));
}

async function documentsCard(path) {
  const [listing, cursors] = [div(), [null]];
  const show = showLatest(listing);
  const back = button({ class: "outline secondary", onclick: () => turnTo(page - 1) }, "Previous");
  const next = button({ class: "outline secondary", onclick: () => turnTo(page + 1) }, "Next");
  let page;

  function turnTo(number) {
    return show(async () => {
      const reply = await get(`${path}/documents`, { limit: PAGE_LENGTH, cursor: cursors[number] });
      page = number;
      cursors[page + 1] = reply.next_cursor;
      back.disabled = page === 0;
      next.disabled = !reply.next_cursor;
      return grid(["Text", "Labels"], reply.documents.map(documentLine), "prose");
    });
  }

  await turnTo(0);
  return card("Documents", null, listing, row(back, next));
}

function documentLine({ text, topics, judgements, labels }) {
  const verdicts = new Map([
    ...(topics ?? []).map((topic) => [topic, true]),
    ...Object.entries(judgements),
  ]);
  return [
    div({ dir: "auto" }, text.slice(0, LONGEST_EXCERPT)),
    [
      [...verdicts].map(([topic, relevant]) =>
        relevant ? badge(topic, "for") : badge(`not ${topic}`, "against"),
      ),
      topics && !verdicts.size && badge("no topic"),
      Object.entries(labels).map(([task, name]) => badge(`${task}: ${name}`)),
    ],
  ];
}
