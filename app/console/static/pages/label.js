// Labelling: choosing a topic and a goal, and then the desk at which documents are judged.

import { download, get } from "../api.js";
import { tags } from "../dom.js";
import { go, link } from "../navigation.js";
import { action, field, menu, submitting } from "../parts/controls.js";
import { card, heading } from "../parts/layout.js";
import { labellingDesk } from "./label-desk.js";

const { a, button, datalist, div, label, option } = tags;

const GOALS = [
  ["train", "Teach a filter with few labels"],
  ["find", "Find all the relevant documents"],
];

export async function labelPage({ name, topic, goal = "train", query, change }) {
  const path = `datasets/${name}`;
  const dataset = a({ href: link(path) }, name);
  const order = { topic, goal, query };
  if (!topic || change) {
    const { topics } = await get(path);
    return [
      heading("Label", ["The documents of ", dataset]),
      orderCard(path, Object.keys(topics), order),
    ];
  }
  const href = link(`${path}/label`, { ...order, change: true });
  return [
    heading(
      `Label ${topic}`,
      ["The documents of ", dataset],
      a({ href, role: "button", class: "outline secondary" }, "Change topic or goal"),
      action("Download, ranked", () =>
        download(`${path}/export`, { format: "csv", rank: topic }, `${name}-ranked.csv`),
      ),
    ),
    await labellingDesk(name, order),
  ];
}

function orderCard(path, topics, { topic, goal, query }) {
  const form = submitting(
    async (order) => go(`${path}/label`, order),
    field(
      "Topic",
      {
        name: "topic",
        value: topic,
        list: "topics",
        required: true,
        "data-focus": true,
        autocomplete: "off",
      },
      "A new one, or one that the dataset has.",
    ),
    datalist(
      { id: "topics" },
      topics.map((value) => option({ value })),
    ),
    field(
      "Keywords",
      { name: "query", value: query },
      "Optional. They help to find the first relevant documents.",
    ),
    label("Goal", menu({ name: "goal" }, GOALS, goal)),
    button("Start"),
  );
  return div({ class: "narrow" }, card("What are you looking for?", null, form));
}
