// A text with stretches of it shaded.

import { tags } from "../dom.js";

const { mark, p } = tags;

const FAINTEST = 0.06;

/**
 * Each stretch is { span, weight, title }, its span in code points, as the API counts them.
 * Weights add up where stretches overlap, and `full` gives the deepest shade.
 */
export function shadedText(text, stretches, full) {
  const characters = Array.from(text);
  const covering = characters.map(() => []);
  const cuts = new Set([0, characters.length]);
  for (const stretch of stretches) {
    const [start, end] = stretch.span;
    cuts.add(start).add(end);
    for (let place = start; place < end; place++) covering[place].push(stretch);
  }
  const places = [...cuts].sort((one, other) => one - other);
  const pieces = places.slice(1).map((end, index) => {
    const start = places[index];
    return shade(characters.slice(start, end).join(""), covering[start], full);
  });
  return p({ class: "shaded", dir: "auto" }, pieces);
}

function shade(piece, stretches, full) {
  const share = stretches.reduce((sum, { weight }) => sum + weight, 0) / full;
  if (Math.abs(share) < FAINTEST || !piece.trim()) return piece;
  const title = stretches.map(({ title }) => title).join("\n");
  const tone = share > 0 ? "for" : "against";
  return mark({ class: tone, title, "--share": Math.min(Math.abs(share), 1) }, piece);
}
