// The four kinds of model, by their name in the API's paths. Each leads with its chief figure.

import { decimal, interval, percent, whole } from "./format.js";

export const KINDS = {
  filters: {
    title: "Filter",
    figures: (metrics) => [
      ["F1", percent(metrics.micro_f1)],
      ["Precision", percent(metrics.precision)],
      ["Recall", percent(metrics.recall)],
      ["Mean F1 of topics", percent(metrics.macro_f1)],
      ["Topics", whole(metrics.topics)],
      ["Documents", whole(metrics.documents)],
    ],
  },
  classifiers: {
    title: "Classifier",
    figures: (metrics) => [
      ["Mean F1", percent(metrics.mean_macro_f1)],
      ["All labels right", percent(metrics.all_labels_right)],
      ["By guessing the commonest", percent(metrics.baseline_all_labels_right)],
      ["Documents", whole(metrics.documents)],
    ],
  },
  fusions: {
    title: "Fusion",
    figures: (metrics) => [
      // Without labels, the fusion's own estimate would always look better than its sources'.
      metrics.estimated
        ? ["Error", "unknown", "needs labels"]
        : ["Error", percent(metrics.error), interval(metrics.interval)],
      [
        metrics.estimated ? "Estimated error of the best source" : "Error of the best source",
        percent(metrics.best_source.error),
        interval(metrics.best_source.interval),
      ],
      ["Items", whole(metrics.items)],
      ["Labelled", whole(metrics.labelled)],
    ],
  },
  "language-models": {
    title: "Language model",
    figures: (metrics) => [
      ["Perplexity", decimal(metrics.perplexity)],
      ["Bits per byte", decimal(metrics.bits_per_byte)],
      ["Tokens", whole(metrics.tokens)],
      ["Documents", whole(metrics.documents)],
    ],
  },
};
