// Models, datasets and running jobs.

import { get, getAll } from "../api.js";
import { fill, problem, tags } from "../dom.js";
import { counted, moment, whole } from "../format.js";
import { KINDS } from "../kinds.js";
import { link } from "../navigation.js";
import { isRunning, jobLine, jobTitle } from "../parts/jobs.js";
import { card, grid, heading, muted } from "../parts/layout.js";

const { a, code, details, div, li, ol, p, small, span, strong, summary } = tags;

const POLL_MS = 1000;
const RECENT_JOBS = 10;

export async function homePage() {
  const [holdings, jobsCard] = [div(), div()];
  let lines = new Map();
  let shown;

  // Only a job that starts or ends redraws the page, so that focus stays where it is.
  async function refresh() {
    const jobs = await listJobs();
    const states = jobs.map((job) => `${job.id} ${isRunning(job)}`).join();
    if (states !== shown) {
      fill(holdings, await modelsAndDatasets());
      lines = new Map(jobs.filter(isRunning).map((job) => [job.id, jobLine(job)]));
      const running = [...lines.values()].map(({ node }) => node);
      fill(jobsCard, running.length > 0 && card("Running jobs", null, running), failures(jobs));
      shown = states;
    }
    for (const job of jobs) lines.get(job.id)?.update(job);
  }

  async function poll() {
    if (!jobsCard.isConnected) return;
    if (!document.hidden) await refresh().catch(showFailure);
    setTimeout(poll, POLL_MS);
  }

  function showFailure(error) {
    fill(jobsCard, problem(error));
    shown = null;
  }

  await refresh();
  setTimeout(poll, POLL_MS);
  const upload = a({ href: link("upload"), role: "button" }, "Upload a file");
  return [
    heading("Home", "Your models, and the documents that they learn from.", upload),
    jobsCard,
    holdings,
  ];
}

/** The unfinished jobs, however old, and the most recent ones. */
async function listJobs() {
  const queries = [{ state: "running" }, { state: "queued" }, { limit: RECENT_JOBS }];
  const pages = await Promise.all(queries.map((query) => get("jobs", query)));
  return [...new Map(pages.flatMap(({ jobs }) => jobs).map((job) => [job.id, job])).values()];
}

function failures(jobs) {
  const failed = jobs.filter((job) => job.state === "failed");
  const line = (job) =>
    p({ class: "notice error" }, `${jobTitle(job)}, ${moment(job.finished_at)}: ${job.error}`);
  const title = `${counted(failed.length, "recent job")} failed`;
  return failed.length > 0 && details(summary(title), failed.map(line));
}

async function modelsAndDatasets() {
  const tiles = async (kind) =>
    (await getAll(kind, kind.replace("-", "_"))).map((model) => modelTile(kind, model));
  const [datasets, ...byKind] = await Promise.all([
    getAll("datasets", "datasets"),
    ...Object.keys(KINDS).map(tiles),
  ]);
  const models = byKind.flat();
  return [
    models.length ? card("Models", null, div({ class: "tiles" }, models)) : firstSteps(),
    datasets.length > 0 && card("Datasets", null, datasetTable(datasets)),
  ];
}

function modelTile(kind, { name, version, metrics }) {
  const [[label, value]] = KINDS[kind].figures(metrics);
  return a(
    { href: link(`${kind}/${name}`) },
    small(`${KINDS[kind].title} · version ${version}`),
    strong(name),
    span(value, small(` ${label}`)),
  );
}

function datasetTable(datasets) {
  const line = ({ name, documents, unjudged, topics, tasks }) => [
    a({ href: link(`datasets/${name}`) }, name),
    ...[documents, unjudged, Object.keys(topics).length, Object.keys(tasks).length].map(whole),
    a({ href: link(`datasets/${name}/label`), "aria-label": `Label ${name}` }, "Label"),
  ];
  return grid(["Name", "Documents", "Unlabelled", "Topics", "Tasks", ""], datasets.map(line));
}

function firstSteps() {
  const upload = a({ href: link("upload") }, "Upload a spreadsheet");
  return card(
    "From a spreadsheet to a filter",
    "There is no model yet. Three steps make one.",
    ol(
      { class: "steps" },
      li(strong(upload), "It needs a column of texts. A column of topics is welcome."),
      li(
        strong("Label"),
        "Without topics, say yes or no to a few dozen texts that termsift picks.",
      ),
      li(strong("Train"), "Then try any text, and see which of its words decided."),
    ),
    muted("To look around first, start the server with ", code("termsift serve --demo"), "."),
  );
}
