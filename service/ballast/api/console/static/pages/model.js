import { go } from "../core/address.js";
import { get, put } from "../core/api.js";
import { useDatasetName, useNewest } from "../core/catalogue.js";
import { time } from "../core/format.js";
import { useAction, useLoad } from "../core/hooks.js";
import { html, useState } from "../core/preact.js";
import { Form, Input } from "../forms/controls.js";
import { Force, Unlabelled } from "../forms/deploying.js";
import { Delete } from "../parts/confirm.js";
import { Card, Loaded, Notices, Page, Tabs } from "../parts/layout.js";
import { Making } from "../report/making.js";
import { Report } from "../report/report.js";
import { TryRow } from "./try_row.js";

const TABS = [["", "Report", ModelReport], ["try", "Try a row", TryRow], ["deploy", "Deploy", Deploy]];

export function ModelPage({ id, tab, query }) {
  const path = ["models", id];
  const datasetName = useDatasetName();
  return html`
    <${Loaded} from=${useLoad(() => get(path), [])}>${(model) => html`
      <${Page} within="models" title=${`Model of ${model.target}`}
        about=${[datasetName(model.dataset), time(model.created_at), model.id].join(" · ")}
        actions=${html`<${Delete} path=${path} name=${id} then=${() => go(["models"])} />`}>
        <${Tabs} tabs=${TABS} ...${{ path, tab, query, model }} />
      <//>`}
    <//>`;
}

function ModelReport({ model, query }) {
  const { report, warnings, recipe, lineage } = model;
  return html`
    <${Notices} items=${warnings} />
    <${Report} report=${report} query=${query} />
    <${Making} report=${report} request=${{ ...lineage.request, recipe }} model=${model} />`;
}

function Deploy({ model }) {
  const [[name, setName], [force, setForce], [unlabelled, setUnlabelled]] = [useState(), useState(false), useState()];
  const deployments = useNewest("deployments");
  const change = { model: model.id, force, unlabelled_as_legitimate: unlabelled };
  const deploy = useAction(() => put(["deployments", name], change), () => go(["deployments", name]));
  const taken = deployments.find(({ id }) => id === name);
  const hint = taken
    ? `${name} now serves ${taken.model}. This model will take over at once, and you can roll back.`
    : "Letters, digits and _.- only. Give a new name, or one in use to replace its model.";
  return html`
    <${Card} title="Deploy this model"
      about="Callers use the name in place of a model's id, so the model can change under them.">
      <${Form} action=${deploy} verb=${taken ? "Replace its model" : "Deploy"}>
        <${Input} label="Name" required hint=${hint} value=${name} onChange=${setName}
          suggestions=${deployments.map(({ id }) => id)} />
        ${model.history && html`<${Unlabelled} required value=${unlabelled} onChange=${setUnlabelled} />`}
        <${Force} error=${deploy.error} value=${force} onChange=${setForce} />
      <//>
    <//>`;
}
