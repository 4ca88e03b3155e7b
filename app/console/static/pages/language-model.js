// A language model: a text shaded by how much each word surprises it.

import { tags } from "../dom.js";
import { decimal, whole } from "../format.js";
import { bars } from "../parts/bars.js";
import { figures, muted } from "../parts/layout.js";
import { modelPage } from "../parts/model.js";
import { shadedText } from "../parts/shading.js";
import { textTrial } from "../parts/trial.js";

const { h3 } = tags;

const FULL_SURPRISE = 14; // In nats: about one in a million.
const SHOWN_TOPICS = 5;

export function languageModelPage(query) {
  return modelPage("language-models", query, (model) => {
    const hint = "Type a text. The deeper a word's shade, the less the model expected it.";
    return textTrial({ model, verb: "perplexity", hint, options: { per_token: true }, view });
  });
}

function view({ perplexity, percentile, unknown_tokens, token_log_probabilities, topics }, text) {
  const stretches = token_log_probabilities
    .filter(({ span }) => span)
    .map(({ token, span, log_probability }) => ({
      span,
      weight: log_probability,
      title: `${token}: log-probability ${decimal(log_probability)}`,
    }));
  const fit = ({ topic, perplexity }) => ({ name: topic, value: perplexity, tone: "neutral" });
  return [
    figures([
      ["Percentile", whole(percentile)],
      ["Perplexity", decimal(perplexity)],
      ["Unknown words", whole(unknown_tokens)],
    ]),
    shadedText(text, stretches, FULL_SURPRISE),
    percentile != null &&
      muted(`It is more unusual than ${whole(percentile)}% of the texts held out from training.`),
    topics && [
      h3("Perplexity by topic, best fit first"),
      bars(topics.slice(0, SHOWN_TOPICS).map(fit), decimal),
    ],
  ];
}
