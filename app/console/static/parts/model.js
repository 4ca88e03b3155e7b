// What the page of every model has: its figures, retraining, and its versions side by side.

import { get, getAll, put, remove } from "../api.js";
import { tags } from "../dom.js";
import { moment } from "../format.js";
import { KINDS } from "../kinds.js";
import { go, link } from "../navigation.js";
import { action } from "./controls.js";
import { train } from "./jobs.js";
import { badge, card, figures, grid, heading, warnings } from "./layout.js";

const { a, div } = tags;

/** `sections(model)` gives what is particular to the kind. */
export async function modelPage(kind, { name, version }, sections) {
  const path = `${kind}/${name}`;
  const model = { ...(await get(path, { version })), path };
  const [versions, particular] = await Promise.all([
    getAll(`${path}/versions`, "versions"),
    sections(model),
  ]);
  const { dataset } = model.settings;
  const progress = div();

  async function deleteModel() {
    if (!confirm(`Delete ${name} with all its versions?`)) return;
    await remove(path);
    go("");
  }

  return [
    heading(
      name,
      [
        `${KINDS[kind].title} · version ${model.version} · ${model.method}`,
        dataset && [" · trained on ", a({ href: link(`datasets/${dataset}`) }, dataset)],
      ],
      (dataset || kind === "fusions") && action("Train again", () => train(path, {}, progress)),
      action("Delete", deleteModel),
    ),
    progress,
    !model.active && warnings([`Version ${model.version} is not the active one.`]),
    warnings(model.warnings),
    figures(KINDS[kind].figures(model.metrics)),
    particular,
    versionsCard(kind, path, versions.reverse()),
  ];
}

function versionsCard(kind, path, versions) {
  if (versions.length === 1 && versions[0].active) {
    return card(
      "Versions",
      "There is one so far. Each training adds another, to compare and to roll back.",
    );
  }
  const active = versions.find((each) => each.active)?.version ?? 0;
  const title = ({ version }) => a({ href: link(path, { version }) }, `Version ${version}`);
  const state = ({ version }) => {
    if (version === active) return badge("active", "for");
    return action(version < active ? "Roll back" : "Activate", async () => {
      await put(`${path}/active`, { version });
      go(path);
    });
  };
  const measured = versions.map(({ metrics }) => KINDS[kind].figures(metrics));
  const rows = [
    ["Trained", ...versions.map((each) => moment(each.created_at))],
    ...measured[0].map(([label], place) => [label, ...measured.map((each) => each[place][1])]),
    ...differingSettings(versions),
    ["State", ...versions.map(state)],
  ];
  const hint = "Calls that name no version get the active one.";
  return card("Versions", hint, grid(["", ...versions.map(title)], rows, "versions"));
}

function differingSettings(versions) {
  const names = new Set(versions.flatMap(({ settings }) => Object.keys(settings)));
  const spelled = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  return [...names]
    .map((name) => [name, ...versions.map(({ settings }) => spelled(settings[name] ?? "default"))])
    .filter(([, ...values]) => new Set(values).size > 1);
}
