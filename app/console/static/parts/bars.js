// Named values as horizontal bars.

import { tags } from "../dom.js";

const { div, li, ol, span } = tags;

/** Each entry is { name, value, tone }. `full` is the value that fills the width. */
export function bars(entries, format, full = largest(entries)) {
  const bar = ({ name, value, tone = value < 0 ? "against" : "for" }) =>
    li(
      span({ title: name }, name),
      div({ class: `bar ${tone}`, "--share": Math.abs(value) / full || 0 }),
      span(format(value)),
    );
  return ol({ class: "bars" }, entries.map(bar));
}

function largest(entries) {
  return entries.reduce((most, { value }) => Math.max(most, Math.abs(value)), 0);
}
