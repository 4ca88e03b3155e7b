// Trying a model: its answer as one types, and the curl command for the same call.

import { get, ifMissing, post } from "../api.js";
import { fill, showLatest, tags } from "../dom.js";
import { storedKey } from "../key.js";
import { action } from "./controls.js";
import { card, columns, muted } from "./layout.js";

const { code, details, div, pre, summary, textarea } = tags;

const TYPING_PAUSE_MS = 150;

/** `request()` gives the body that `inputs` stand for, and `view(result, body)` the answer. */
export function trial({ model, verb, hint, inputs, request, view }) {
  const path = `${model.path}/${verb}`;
  const answer = div({ class: "answer" });
  const command = code();
  const show = showLatest(answer);
  let timer;

  function ask() {
    const body = { ...request(), version: model.active ? undefined : model.version };
    fill(command, curl(path, body));
    show(async () => view((await post(path, body)).results[0], body));
  }

  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(ask, TYPING_PAUSE_MS);
  }

  ask();
  const copy = action("Copy", () => navigator.clipboard.writeText(command.textContent));
  const asCurl = details(summary("The same call with curl"), pre(command), isSecureContext && copy);
  return card("Try it", hint, columns(div({ oninput }, inputs, asCurl), answer));
}

/** The trial of a model that reads texts. It starts with one that the model was trained on. */
export async function textTrial({ model, verb, hint, options, view }) {
  const box = textarea({ dir: "auto", "aria-label": "Text to try" }, await example(model));
  return trial({
    model,
    verb,
    hint,
    inputs: box,
    request: () => ({ documents: [{ text: box.value }], ...options }),
    view: (result, { documents: [{ text }] }) =>
      text.trim() ? view(result, text) : muted("Type or paste a text."),
  });
}

async function example({ settings: { dataset } }) {
  if (!dataset) return "";
  const page = await get(`datasets/${dataset}/documents`, { limit: 1 }).catch(ifMissing(null));
  return page?.documents[0]?.text ?? "";
}

function curl(path, body) {
  const quoted = JSON.stringify(body).replaceAll("'", "'\\''");
  return [
    `curl ${location.origin}/v1/${path}`,
    storedKey() && '-H "Authorization: Bearer $TERMSIFT_API_KEY"',
    `-d '${quoted}'`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}
