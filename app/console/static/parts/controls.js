// Buttons and forms that call the API: busy while they wait, with a failure shown beside them.

import { fill, problem, tags } from "../dom.js";

const { button, div, form, input, label, option, select, small } = tags;

/** A handler that runs `work` once at a time, and puts its failure in `outlet`. */
export function guarded(outlet, work) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    const control = event.submitter ?? event.currentTarget;
    busy = true;
    control.ariaBusy = "true";
    fill(outlet);
    await work(event).catch((error) => fill(outlet, problem(error)));
    busy = false;
    control.ariaBusy = null;
  };
}

export function action(text, work, style = "outline secondary") {
  const outlet = div();
  const onclick = guarded(outlet, work);
  return div({ class: "action" }, button({ type: "button", class: style, onclick }, text), outlet);
}

/** `work` gets the values of the named fields. */
export function submitting(work, ...children) {
  const outlet = div();
  const node = form({ onsubmit: guarded(outlet, () => work(values(node))) }, children, outlet);
  return node;
}

/** The named fields of a form that are not blank. */
export function values(node) {
  return Object.fromEntries([...new FormData(node)].filter(([, value]) => value !== ""));
}

export const field = (text, attributes, hint) =>
  label(text, input(attributes), hint && small(hint));

export function nameField(text, value, hint) {
  const title = "Letters, digits, dots, dashes and underscores, starting with a letter or digit";
  const pattern = "[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}";
  return field(text, { name: "name", value, required: true, pattern, title }, hint);
}

export function checkbox(text, name, value) {
  return label(input({ type: "checkbox", name, value }), text);
}

/** `entries` are [value, text]. */
export function menu(attributes, entries, chosen) {
  const entry = ([value, text]) => option({ value, selected: value === chosen }, text);
  return select(attributes, entries.map(entry));
}

/** A menu of names, with what `view` makes of the chosen one below it. */
export function switcher(text, names, view) {
  const shown = div(view(names[0]));
  const onchange = (event) => fill(shown, view(event.target.value));
  const entries = names.map((name) => [name, name]);
  return [menu({ onchange, "aria-label": text }, entries), shown];
}
