// A job: its progress while it runs, then its report.
import { go, link } from "../core/address.js";
import { get, orNothing, post } from "../core/api.js";
import { useDatasetName } from "../core/catalogue.js";
import { brief, time, titled } from "../core/format.js";
import { useAction, useLoad } from "../core/hooks.js";
import { html } from "../core/preact.js";
import { Button } from "../forms/controls.js";
import { Delete } from "../parts/confirm.js";
import { Badge, Card, Empty, Json, Loaded, Notices, Page, Problem } from "../parts/layout.js";
import { Comparison } from "../report/comparison.js";
import { Diagnosis } from "../report/diagnosis.js";
import { Making } from "../report/making.js";
import { Report } from "../report/report.js";

const TONES = { succeeded: "good", failed: "bad", running: "busy" };
const REPORTS = { training: Training, comparison: Comparison, diagnosis: Diagnosis };

const hasSeveral = ({ request }) => request.datasets?.length > 1;

export const isActive = ({ status }) => status === "queued" || status === "running";

export const Status = ({ job: { status, progress } }) => html`
  <${Badge} tone=${TONES[status]}>${status === "running" ? `running, ${Math.floor(100 * progress)}%` : status}<//>`;

export function JobPage({ id, query }) {
  const path = ["jobs", id];
  const loaded = useLoad(() => get(path), [], isActive);
  const datasetName = useDatasetName();
  const title = (job) =>
    `${titled(job.kind)}: ${hasSeveral(job) ? `${job.request.datasets.length} datasets` : datasetName(job.dataset)}`;
  const actions = (job) => !isActive(job) && html`
    ${job.model && html`
      <a class="button primary" href=${link(["models", job.model, "try"])}>Try a row</a>
      <a class="button" href=${link(["models", job.model, "deploy"])}>Deploy</a>`}
    ${!hasSeveral(job) && html`
      <a class="button" href=${link(["datasets", job.dataset], { target: job.target })}>Dataset</a>`}
    <${Delete} path=${path} name=${id} then=${() => go(["jobs"])} />`;
  return html`
    <${Loaded} from=${loaded}>${(job) => html`
      <${Page} within="jobs" title=${title(job)} actions=${actions(job)}
        about=${html`<span role="status"><${Badge} tone=${TONES[job.status]}>${job.status}<//></span> ${about(job)}`}>
        <${Notices} items=${job.warnings} />
        ${isActive(job)
          ? html`<${Progress} job=${job} then=${loaded.reload} />`
          : html`<${Outcome} ...${{ job, query }} />`}
        <${Card}><${Json} title="The request as JSON" value=${job.request} /><//>
      <//>`}
    <//>`;
}

function about({ id, target, request, created_at, started_at, finished_at }) {
  const seconds = started_at && finished_at && `${brief((new Date(finished_at) - new Date(started_at)) / 1000)} s`;
  const predicting = !hasSeveral({ request }) && `Target ${target}`;
  return [predicting, time(created_at), seconds, id].filter(Boolean).join(" · ");
}

function Progress({ job, then }) {
  const cancel = useAction(() => post(["jobs", job.id, "cancel"]), then);
  const title = job.status === "queued" ? "Waiting for a worker" : `${Math.floor(100 * job.progress)}% done`;
  return html`
    <${Card} title=${title} about="You can leave this page. The job goes on, and its report will be at this address.">
      <progress aria-label="Progress" value=${job.progress} />
      <${Problem} error=${cancel.error} />
      <div class="actions"><${Button} action=${cancel}>Cancel the job<//></div>
    <//>`;
}

function Outcome({ job, query }) {
  if (job.status === "failed") return html`<${Problem} error=${new Error(job.error)} />`;
  if (job.status === "cancelled") return html`<${Empty} title="This job was cancelled">It has no report.<//>`;
  const Shown = REPORTS[job.kind];
  if (Shown) return html`<${Shown} ...${{ job, query }} />`;
  return html`<${Empty} title="The result is ready">Fetch it with <code>GET /jobs/${job.id}/result</code>.<//>`;
}

function Training({ job, query }) {
  const model = useLoad(async () => job.model && get(["models", job.model]).catch(orNothing), []);
  return html`
    <${Report} report=${job.report} query=${query} />
    <${Problem} error=${model.error} retry=${model.reload} />
    <${Making} report=${job.report} request=${job.request} model=${model.data} />`;
}
