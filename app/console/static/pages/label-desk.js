// One document at a time, with keys for the verdicts, and what has been found so far.

import { pageSignal, post } from "../api.js";
import { fill, tags } from "../dom.js";
import { whole } from "../format.js";
import { lineChart } from "../parts/chart.js";
import { guarded, nameField, submitting } from "../parts/controls.js";
import { train } from "../parts/jobs.js";
import { card, figures, muted, warnings } from "../parts/layout.js";

const { button, div, kbd, p } = tags;

const STEPS = [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap((unit) => [unit, 2 * unit, 5 * unit]);
const LEAST_RANGE = 10;

export async function labellingDesk(dataset, order) {
  const { topic } = order;
  const sheet = div({ class: "sheet", tabindex: 0, "data-focus": true, "aria-live": "polite" });
  const [remarks, failure, tally] = [div(), div(), div()];
  const past = []; // Each { offer, relevant }, where a skip has no `relevant`.
  let current;

  const judge = ({ id }, relevant) =>
    post(`datasets/${dataset}/judgements`, { judgements: [{ id, topic, relevant }] });

  async function advance(again) {
    const exclude = past
      .filter(({ relevant }) => relevant === undefined)
      .map(({ offer }) => offer.id);
    const reply = await post(`datasets/${dataset}/next`, { ...order, count: 1, exclude });
    current = again ?? reply.documents[0];
    fill(
      sheet,
      current ? p({ dir: "auto" }, current.text) : muted("No document is left to judge."),
    );
    sheet.scrollTop = 0;
    fill(remarks, warnings(reply.warnings));
    fill(tally, progressView(reply.progress, extendTrail(`${dataset}/${topic}`, reply.progress)));
  }

  async function answer(relevant) {
    if (!current) return;
    if (relevant !== undefined) await judge(current, relevant);
    past.push({ offer: current, relevant });
    await advance();
  }

  async function undo() {
    if (!past.length) return;
    const { offer, relevant } = past.at(-1);
    if (relevant !== undefined) await judge(offer, null);
    past.pop();
    await advance(offer);
  }

  const commands = [
    { key: "y", text: "Yes", style: "for", run: () => answer(true) },
    { key: "n", text: "No", style: "against", run: () => answer(false) },
    { key: "s", text: "Skip", style: "outline secondary", run: () => answer(undefined) },
    { key: "u", text: "Undo", style: "outline secondary", run: undo },
  ];
  await advance();
  const buttons = keyboard(commands, failure);
  return div(
    { class: "desk" },
    card(`Is this relevant to ${topic}?`, null, sheet, buttons, failure, remarks),
    div(card("Found so far", null, tally), trainingCard(dataset, topic)),
  );
}

/** Commands share one guard: a key that comes too early must not judge a document unseen. */
function keyboard(commands, failure) {
  const run = guarded(failure, (event) => commands[buttons.indexOf(event.currentTarget)].run());
  const buttons = commands.map(({ key, text, style }) =>
    button(
      { class: style, onclick: run, "aria-keyshortcuts": key },
      text,
      kbd({ "aria-hidden": "true" }, key.toUpperCase()),
    ),
  );

  function onkeydown(event) {
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    if (isChord || event.repeat || event.target.closest("input")) return;
    // Under a Korean or Russian layout the letter is another, so the key's place decides.
    const letter = /^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "");
    buttons[commands.findIndex(({ key }) => key === letter.toLowerCase())]?.click();
  }

  addEventListener("keydown", onkeydown, { signal: pageSignal() });
  return div({ class: "verdicts" }, buttons);
}

/** The counts that this browser has seen for a topic, as [judged, found], up to the latest. */
function extendTrail(subject, { judged, found }) {
  const entry = `termsift-trail/${subject}`;
  const earlier = JSON.parse(localStorage.getItem(entry)) ?? [];
  const before = earlier.filter(([count, relevant]) => count < judged && relevant <= found);
  const trail = [...before, [judged, found]];
  localStorage.setItem(entry, JSON.stringify(trail));
  return trail;
}

function progressView({ judged, found, unjudged, remaining, stop, advice }, trail) {
  const counts = (label, most) => ({
    label,
    format: whole,
    steps: STEPS,
    most: Math.max(most * 1.1, LEAST_RANGE),
  });
  return [
    figures([
      ["Judged", whole(judged)],
      ["Found", whole(found)],
      remaining == null ? ["Unjudged", whole(unjudged)] : ["Left to find", `≈ ${whole(remaining)}`],
    ]),
    lineChart({
      description: "Relevant documents found against documents judged",
      points: trail,
      marker: [judged, found],
      x: counts("Judged", judged),
      y: counts("Found", found),
    }),
    p({ class: stop ? "notice good" : "muted" }, advice),
  ];
}

function trainingCard(dataset, topic) {
  const progress = div();
  const form = submitting(
    ({ name }) => train(`filters/${name}`, { dataset, topics: [topic] }, progress, { topic }),
    nameField("Filter", dataset),
    progress,
    button("Train"),
  );
  return card("Train a filter", "One that exists keeps its other topics.", form);
}
