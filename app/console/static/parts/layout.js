// The pieces that pages are laid out with.

import { tags } from "../dom.js";

const { article, dd, div, dl, dt, h1, h2, header, hgroup, p, small } = tags;
const { table, tbody, td, th, thead, tr } = tags;

export function heading(title, subtitle, ...actions) {
  return header({ class: "heading" }, hgroup(h1(title), p(subtitle)), row(actions));
}

export function card(title, hint, ...content) {
  return article({ "aria-label": title }, hgroup(h2(title), hint && p(hint)), content);
}

export const row = (...children) => div({ class: "row" }, children);
export const columns = (...children) => div({ class: "columns" }, children);
export const muted = (...children) => p({ class: "muted" }, children);
export const badge = (text, tone = "") => small({ class: `badge ${tone}` }, text);
export const warnings = (texts) => texts.map((text) => p({ class: "notice" }, text));

/** Each figure is [label, value, optional note]. */
export function figures(entries) {
  const figure = ([label, value, note]) => div(dt(label), dd(value, note && small(note)));
  return dl({ class: "figures" }, entries.map(figure));
}

/** A table that scrolls if it must. The first cell of each row names the row. */
export function grid(head, rows, style = "") {
  const line = ([first, ...rest]) =>
    tr(
      th({ scope: "row" }, first),
      rest.map((cell) => td(cell)),
    );
  const titles = tr(head.map((cell) => th({ scope: "col" }, cell)));
  return div({ class: `scroller ${style}` }, table(thead(titles), tbody(rows.map(line))));
}
