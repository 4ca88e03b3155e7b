// Following jobs.

import { get, post } from "../api.js";
import { fill, tags } from "../dom.js";
import { roundPercent } from "../format.js";
import { go } from "../navigation.js";
import { action } from "./controls.js";

const { div, p, progress, span } = tags;

const POLL_SECONDS = 0.5;
const DOING = {
  train: "Training",
  evaluate: "Evaluating",
  import: "Importing",
  select: "Selecting",
};

export const isRunning = (job) => job.state === "queued" || job.state === "running";
export const jobTitle = (job) => `${DOING[job.task]} ${job.subject}`;

/** A job's progress and its cancel button. `update` takes a later state of the job. */
export function jobLine(job) {
  const bar = progress({ max: 1, "aria-label": jobTitle(job) });
  const share = span({ class: "muted" });
  const cancel = action("Cancel", () => post(`jobs/${job.id}/cancel`));
  const update = ({ state, progress }) => {
    if (progress) bar.value = progress;
    fill(share, state === "queued" ? "waiting" : roundPercent(progress));
  };
  update(job);
  return { node: div({ class: "job" }, span(jobTitle(job)), bar, share, cancel), update };
}

/** Show a job in `outlet` until it ends. Gives its result, or null if it has none. */
export async function follow(job, outlet) {
  const line = jobLine(job);
  fill(outlet, line.node);
  while (isRunning(job)) {
    job = await get(`jobs/${job.id}`, { wait: POLL_SECONDS });
    line.update(job);
  }
  if (job.state === "failed") fill(outlet, p({ class: "notice error", role: "alert" }, job.error));
  else fill(outlet, job.state === "cancelled" && p({ class: "notice" }, "The job was cancelled."));
  return job.result;
}

/** Train the model at `path`, and then open its page. */
export async function train(path, settings, outlet, query) {
  if (await follow(await post(`${path}/train`, settings), outlet)) go(path, query);
}
