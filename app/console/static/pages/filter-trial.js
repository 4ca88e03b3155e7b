// Trying a filter: the most probable topics, and the words that counted for and against each.

import { fill, tags } from "../dom.js";
import { roundPercent, signed } from "../format.js";
import { badge, muted, row } from "../parts/layout.js";
import { shadedText } from "../parts/shading.js";
import { textTrial } from "../parts/trial.js";

const { div, input, label, mark, p, span, strong } = tags;

const SHOWN_TOPICS = 5;
const SHOWN_TERMS = 6;
const LEAST_FULL_SHADE = 1; // In log-odds, so that a text with only weak words stays pale.

export function filterTrial(model) {
  const options = { top_k: SHOWN_TOPICS, explain: true };
  const hint = "Type a text, and see which of its words count.";
  let preferred;

  function view({ topics, known_terms }, text) {
    if (!known_terms) return muted("The filter knows no word of this text.");
    const first = topics.find(({ topic }) => topic === preferred) ?? topics[0];
    const reasons = div(explanation(text, first));
    const chip = (score) => {
      const onchange = () => {
        preferred = score.topic;
        fill(reasons, explanation(text, score));
      };
      const radio = input({ type: "radio", name: "explained", checked: score === first, onchange });
      const style = score.relevant ? "chip for" : "chip";
      return label({ class: style }, radio, score.topic, span(roundPercent(score.probability)));
    };
    return [row(topics.map(chip)), reasons];
  }

  return textTrial({ model, verb: "score", hint, options, view });
}

function explanation(text, { topic, relevant, terms, bias, adjustment }) {
  const stretches = terms.flatMap(({ term, contribution, spans }) =>
    spans.map((span) => ({
      span,
      weight: contribution / spans.length,
      title: `${term} ${signed(contribution)}`,
    })),
  );
  const full = stretches.reduce(
    (most, { weight }) => Math.max(most, Math.abs(weight)),
    LEAST_FULL_SHADE,
  );
  const strongest = terms
    .slice(0, SHOWN_TERMS)
    .map(({ term, contribution }) =>
      badge(`${term} ${signed(contribution)}`, contribution > 0 ? "for" : "against"),
    );
  return [
    shadedText(text, stretches, full),
    p(strong(`${relevant ? "Relevant" : "Not relevant"} to ${topic}. `), strongest),
    muted(
      "Words count ",
      [
        mark({ class: "for" }, "for"),
        " or ",
        mark({ class: "against" }, "against"),
        ` it, from a base of ${signed(bias)}.`,
      ],
      adjustment !== 0 && ` Other topics add ${signed(adjustment)}.`,
    ),
  ];
}
