// A confusion matrix.

import { tags } from "../dom.js";
import { whole } from "../format.js";
import { grid, muted } from "./layout.js";

const { div, span } = tags;

const MOST_CLASSES = 18;
const LONGEST_LEVEL_NAME = 10;

/** `counts[truth][answer]`, without the zeros. */
export function confusionMatrix(counts) {
  const rows = new Map(
    Object.entries(counts).map(([truth, row]) => [truth, new Map(Object.entries(row))]),
  );
  const ranked = mostConfusedFirst(rows);
  const classes = ranked.slice(0, MOST_CLASSES).sort();
  const line = (truth) => {
    const row = rows.get(truth) ?? new Map();
    const total = [...row.values()].reduce((sum, count) => sum + count, 0);
    const cell = (answer) => {
      const count = row.get(answer) ?? 0; // An estimate may be a fraction.
      const tone = answer === truth ? "for" : "against";
      const title = `${truth}, taken for ${answer}`;
      return (
        count >= 0.5 &&
        div({ class: tone, title, "--share": Math.sqrt(count / total) }, whole(count))
      );
    };
    return [truth, ...classes.map(cell)];
  };
  const isCrowded = classes.length > 4 || classes.some((name) => name.length > LONGEST_LEVEL_NAME);
  const head = ["", ...classes.map((name) => span(name))];
  return [
    grid(head, classes.map(line), isCrowded ? "matrix crowded" : "matrix"),
    muted(
      "Rows are the true classes, and columns the answers.",
      ranked.length > MOST_CLASSES &&
        ` These are the ${MOST_CLASSES} most confused of ${ranked.length}.`,
    ),
  ];
}

function mostConfusedFirst(rows) {
  const mistakes = new Map();
  for (const [truth, row] of rows) {
    for (const [answer, count] of row) {
      for (const name of [truth, answer]) {
        mistakes.set(name, (mistakes.get(name) ?? 0) + (truth === answer ? 0 : count));
      }
    }
  }
  return [...mistakes.keys()].sort((one, other) => mistakes.get(other) - mistakes.get(one));
}
