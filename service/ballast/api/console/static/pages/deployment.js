import { go } from "../core/address.js";
import { get, post, put } from "../core/api.js";
import { useNewest } from "../core/catalogue.js";
import { NONE, time, titled } from "../core/format.js";
import { useAction, useLoad } from "../core/hooks.js";
import { html, useState } from "../core/preact.js";
import { Choice, Form, NumberInput } from "../forms/controls.js";
import { Force, Unlabelled } from "../forms/deploying.js";
import { Confirm, Delete } from "../parts/confirm.js";
import { Card, Facts, Loaded, Notices, Page, Tabs, To } from "../parts/layout.js";
import { Listing } from "../parts/listing.js";
import { number, text } from "../parts/table.js";
import { Drift } from "./drift.js";
import { Performance } from "./performance.js";
import { Policy } from "./policy.js";
import { TryRow } from "./try_row.js";

const UNLABELLED = "unlabelled_as_legitimate";
const TABS = [
  ["", "Overview", Overview], ["policy", "Policy", Policy], ["performance", "Performance", Performance],
  ["drift", "Drift", Drift], ["try", "Try a row", TryRow],
];

export function DeploymentPage({ id, tab, query }) {
  const path = ["deployments", id];
  const loaded = useLoad(async () => {
    const deployment = await get(path);
    return { deployment, model: await get(["models", deployment.model]) };
  }, []);
  return html`
    <${Loaded} from=${loaded}>${({ deployment, model }) => html`
      <${Page} within="deployments" title=${id}
        about=${`Version ${deployment.version} · predicts ${model.target} with ${model.id}`}
        actions=${html`
          ${deployment.rolls_back_to && html`<${RollBack} deployment=${deployment} then=${loaded.reload} />`}
          <${Delete} path=${path} name=${id} then=${() => go(["deployments"])} />`}>
        <${Notices} items=${deployment.warnings} />
        <${Tabs} tabs=${TABS} ...${{ path, tab, query, deployment, model }} changed=${loaded.reload} />
      <//>`}
    <//>`;
}

function RollBack({ deployment, then }) {
  const [[force, setForce], [error, setError]] = [useState(false), useState()];
  const work = () => post(["deployments", deployment.id, "rollback"], { force }).catch((error) => {
    setError(error);
    throw error;
  });
  return html`
    <${Confirm} verb="Roll back" question=${`Roll back ${deployment.id}?`} work=${work} then=${then}>
      <p>${`${deployment.rolls_back_to} takes over from ${deployment.model} at once. The policy stays.`}</p>
      <${Force} error=${error} value=${force} onChange=${setForce} />
    <//>`;
}

function Overview({ deployment, query, changed }) {
  const path = ["deployments", deployment.id];
  const modelLink = (id) => (id ? html`<${To} path=${["models", id]} />` : "None");
  return html`
    <${Card}>
      <${Facts} items=${[
        ["Model", modelLink(deployment.model)], ["Challenger", modelLink(deployment.challenger)],
        ["Rolls back to", modelLink(deployment.rolls_back_to)],
        ["Policy", html`
          <${To} path=${[...path, "policy"]}>${deployment.policy ? "See the policy" : "Set a policy"}<//>`],
      ]} />
    <//>
    <${Settings} deployment=${deployment} changed=${changed} />
    <${Listing} title="History" path=${[...path, "history"]} place=${path} query=${query} version=${deployment.version}
      columns=${[
        text("Change", ({ change }) => titled(change)), number("Version", ({ version }) => version),
        text("Model", ({ settings }) => settings.model ?? NONE), text("By key", ({ key }) => key),
        text("When", (version) => html`<time>${time(version.created_at)}</time>`),
      ]} />`;
}

function Settings({ deployment, changed }) {
  const [changes, setChanges] = useState({});
  const save = useAction(() => put(["deployments", deployment.id], changes), () => {
    setChanges({});
    changed();
  });
  const tied = (name) => ({
    value: { ...deployment, ...changes }[name], onChange: (value) => setChanges({ ...changes, [name]: value ?? null }),
  });
  // Shown once it is set, or the server has asked for it.
  const needsUnlabelled =
    deployment[UNLABELLED] != null || UNLABELLED in changes || save.error?.message.startsWith(UNLABELLED);
  const targets = new Map(useNewest("models").map(({ id, target }) => [id, `${id} (${target})`]));
  const models = { options: [...targets.keys()], nameOf: (id) => targets.get(id) ?? id };
  return html`
    <${Card} title="Settings">
      <${Form} action=${save} verb="Save"
        beside=${html`<span class="note" role="status">${save.done && "Saved."}</span>`}>
        <div class="fields">
          <${Choice} label="Model" hint="A new one is warmed before it takes over." ...${models} ...${tied("model")} />
          <${Choice} label="Challenger" blank="None" hint="It is compared on the logged events, and answers no caller."
            ...${models} ...${tied("challenger")} />
          <${NumberInput} label="Retention days" required hint="How long a logged event is kept."
            ...${tied("retention_days")} />
          ${needsUnlabelled && html`<${Unlabelled} ...${tied(UNLABELLED)} />`}
        </div>
        <${Force} error=${save.error} ...${tied("force")} />
      <//>
    <//>`;
}
