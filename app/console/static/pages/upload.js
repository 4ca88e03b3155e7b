// From a file to a dataset: its first rows, a role for each column, and what the import said.

import { getAll, postFile } from "../api.js";
import { fill, showLatest, tags } from "../dom.js";
import { counted, whole } from "../format.js";
import { link } from "../navigation.js";
import { checkbox, field, nameField, submitting, values } from "../parts/controls.js";
import { follow } from "../parts/jobs.js";
import { card, columns, figures, heading, muted, row, warnings } from "../parts/layout.js";
import { columnPicker } from "./upload-columns.js";

const { a, button, details, div, form, input, label, small, span, strong, summary } = tags;

export async function uploadPage({ dataset }) {
  const datasets = await getAll("datasets", "datasets");
  const sizes = new Map(datasets.map(({ name, documents }) => [name, documents]));
  const stage = div();
  const fileName = strong("Drop a file here, or choose one");
  const chooser = input({ type: "file", onchange: () => open(chooser.files[0]) });

  function open(file) {
    if (!file) return;
    chooser.value = ""; // So that the same file can be chosen again, once it has been mended.
    fill(fileName, file.name);
    fill(stage, fileView(file, dataset ?? nameFor(file), sizes, stage));
  }

  function ondrop(event) {
    event.preventDefault();
    open(event.dataTransfer.files[0]);
  }

  return [
    heading(
      "Upload",
      dataset ? `Add documents to ${dataset}.` : "One document a row, with or without labels.",
    ),
    label(
      { class: "drop", ondrop, ondragover: (event) => event.preventDefault() },
      chooser,
      fileName,
      small("CSV, Excel, JSON, JSON Lines, Parquet, fastText or plain text"),
    ),
    stage,
  ];
}

function nameFor(file) {
  const words = file.name.replace(/\..*/, "").match(/[A-Za-z0-9]+/g) ?? ["documents"];
  return words.join("-").slice(0, 64);
}

/** `sizes` are those of the datasets that exist. */
function fileView(file, name, sizes, stage) {
  const [preview, progress] = [div(muted("Reading the file…")), div()];
  const show = showLatest(preview);
  const layout = layoutForm(look);
  const send = (name, query) => postFile(`datasets/${encodeURIComponent(name)}/files`, query, file);
  let picker;

  function look() {
    show(async () => {
      const query = { ...values(layout), preview: true };
      const seen = await send(name, query);
      picker = columnPicker(seen);
      return [picker.node, muted(describe(seen.file)), remarks(seen.file.warnings, seen.file)];
    });
  }

  async function importFile({ name, ...options }) {
    const query = { ...values(layout), ...picker?.roles(), ...options, background: true };
    const receipt = await follow(await send(name, query), progress);
    if (!receipt) return;
    sizes.set(name, receipt.total);
    fill(stage, receiptCard(name, receipt)).querySelector("a").focus();
  }

  look();
  const order = submitting(importFile, importFields(name, sizes), progress, button("Import"));
  const hint = "Say what each column holds. Topics train a filter, and classes a classifier.";
  return [
    card("First rows", hint, preview, details(summary("The rows look wrong"), layout)),
    card("Import", null, order),
  ];
}

function layoutForm(onchange) {
  return form(
    { onchange, onsubmit: (event) => event.preventDefault() },
    checkbox("The first row is a document, not the names of the columns", "header", "false"),
    checkbox("Quotation marks are ordinary text", "quote", "none"),
    columns(
      field("Delimiter", { name: "delimiter", placeholder: "such as ; or tab" }),
      field("Encoding", { name: "encoding", placeholder: "such as cp949" }),
      field("Sheet", { name: "sheet", placeholder: "its name in the workbook" }),
    ),
  );
}

function datasetField(name, sizes) {
  const note = span({ role: "status" });
  const tell = (name) => {
    const joining = strong(
      `It exists: the file joins its ${counted(sizes.get(name), "document")}.`,
    );
    fill(note, sizes.has(name) ? joining : "A new dataset.");
  };
  tell(name);
  return div({ oninput: (event) => tell(event.target.value) }, nameField("Dataset", name, note));
}

function importFields(name, sizes) {
  const separator = { name: "topic_separator", placeholder: "such as a comma, or none" };
  return [
    columns(datasetField(name, sizes), field("Topic separator, if a cell has several", separator)),
    checkbox("A blank topic cell means irrelevant, not unlabelled", "blank", "negative"),
    checkbox("Skip bad rows", "skip_bad_rows", "true"),
    checkbox("Replace the text of an id that the dataset already has", "replace", "true"),
  ];
}

function describe({ format, encoding, sheet }) {
  return `Read as ${[format, encoding, sheet && `sheet ${sheet}`].filter(Boolean).join(", ")}.`;
}

function remarks(texts, { skipped }) {
  return warnings([...texts, ...skipped.map(({ line, reason }) => `Line ${line}: ${reason}`)]);
}

function receiptCard(name, receipt) {
  const steps = [
    [link(`datasets/${name}`), "Train a model"],
    [link(`datasets/${name}/label`), "Label documents"],
  ];
  if (receipt.unjudged === receipt.total) steps.reverse();
  const buttons = steps.map(([href, text], place) =>
    a({ href, role: "button", class: place > 0 && "outline" }, text),
  );
  return card(
    `Imported into ${name}`,
    null,
    figures([
      ["Added", whole(receipt.added)],
      ["Updated", whole(receipt.updated)],
      ["Unlabelled", whole(receipt.unjudged)],
      ["New topics", whole(receipt.new_topics.length)],
      ["In the dataset", whole(receipt.total)],
    ]),
    remarks(receipt.warnings, receipt.file),
    row(buttons),
  );
}
