// Why a dataset is hard: the findings, the picture, and the measures behind them.
import { link, remember } from "../core/address.js";
import { count, figure, listed, percent, pValue, titled } from "../core/format.js";
import { html, useState } from "../core/preact.js";
import { Check, Choice, Form } from "../forms/controls.js";
import { useSubmission } from "../forms/table_use.js";
import { Badge, Card, Facts, Json, More } from "../parts/layout.js";
import { number, Table, text } from "../parts/table.js";
import { LearningCurve, Picture } from "./picture.js";

export function Diagnosis({ job, query }) {
  const { report } = job;
  const classes = Object.keys(report.imbalance);
  const name = classes.includes(query.get("class")) ? query.get("class") : report.rare_class;
  return html`
    <${Findings} job=${job} />
    <${Picture} picture=${report.picture} classes=${classes} chosen=${name} />
    <${Measures} report=${report} classes=${classes} />
    <${Card} title=${`A closer look at ${name}`}>
      <${Choice} label="Class" options=${classes} value=${name} onChange=${(own) => remember({ class: own })} />
      <div class="halves">
        <${LearningCurve} curve=${report.learning_curve[name]} />
        <${Suspects} dataset=${job.dataset} suspects=${report.mislabelled[name].suspects} />
      </div>
    <//>
    ${report.shift && html`<${Shift} shift=${report.shift} />`}
    ${report.sampling.length > 0 && html`
      <${Card}>
        <${More} title="Measures that used a sample">
          ${report.sampling.map((own) => html`<p class="note">${own}</p>`)}
        <//>
      <//>`}`;
}

function Findings({ job: { report, request } }) {
  const { dataset, target, positive_class, keep } = request;
  // Only the user knows when a column is filled in, so none is left out unasked.
  const [ignore, setIgnore] = useState(request.ignore);
  const compare = useSubmission(["comparisons"],
    { datasets: [{ dataset, target, positive_class, keep, ignore }], recipes: report.recipes });
  return html`
    <${Card} title="Findings" about=${report.findings.length ? "The weightiest first." : "Nothing is amiss."}>
      <dl class="findings">
        ${report.findings.map(({ kind, text }) => html`<div><dt>${titled(kind)}</dt><dd>${text}</dd></div>`)}
      </dl>
    <//>
    <${Card} title="Recipes worth trying" about=${listed(Object.keys(report.recipes))}>
      <${Form} action=${compare} verb="Compare these recipes">
        ${Object.keys(report.leaks.giveaways).map((column) => html`
          <${Check} label=${`Leave out ${column}, as it is known only after the outcome`}
            value=${ignore.includes(column)}
            onChange=${(out) => setIgnore(out ? [...ignore, column] : ignore.filter((own) => own !== column))} />`)}
        <${Json} title="The recipes as JSON" value=${report.recipes} />
      <//>
    <//>`;
}

function Measures({ report: { imbalance, kinds, overlap, mislabelled, disjuncts }, classes }) {
  const kind = (own) => number(titled(own), (name) => percent(kinds[name]?.[own]));
  const about = "Of its 5 nearest rows, a safe row has 4 or 5 in its own class, a borderline one 2 or 3, a rare one 1 "
    + "and an outlier none. A Fisher ratio near 0 means that no column alone sets the class apart. "
    + "Noise is the share that looks just like another class.";
  return html`
    <${Card} title="Classes" about=${about}>
      <${Table} label="classes" rows=${classes} searchBy=${String} columns=${[
        text("Class", String), number("Rows", (name) => count(imbalance[name].rows)),
        number("Share", (name) => percent(imbalance[name].share)),
        ...["safe", "borderline", "rare", "outlier"].map(kind),
        number("Fisher ratio", (name) => figure(overlap[name]?.f1)),
        number("Noise", (name) => percent(mislabelled[name]?.share)),
        number("Clusters", (name) => count(disjuncts[name]?.count)),
      ]} />
    <//>`;
}

const Suspects = ({ dataset, suspects }) => html`
  <div class="stack">
    <header>
      <h3>Suspect labels</h3>
      <p class="note">
        ${suspects.length ? "Rows that a model which never saw them puts in another class." : "There are none."}
      </p>
    </header>
    ${suspects.length > 0 && html`
      <${Table} label="suspects" rows=${suspects} size=${6} columns=${[
        text("Row", ({ row }) => html`<a href=${link(["datasets", dataset, "rows"], { offset: row })}>${row}</a>`),
        text("Looks like", (suspect) => suspect.likely_class),
        number("Chance of its label", ({ probability }) => percent(probability)),
      ]} />`}
  </div>`;

function Shift({ shift }) {
  const { alarms, rows, split, missing_columns } = shift;
  const views = ["all_rows", "rare_class", "equal_shares"].filter((view) => shift[view]);
  const [view, setView] = useState(views.find((own) => shift[own].alarm) ?? views[0]);
  return html`
    <${Card} title="Shift"
      about="Whether the two sides differ. PSI measures how far a column's values have moved, and matters from 0.1.">
      <${Facts} items=${[
        ["Alarms", alarms.map(titled).join(", ") || "None"], ["Rows on each side", rows.map(count).join(" and ")],
        ["The later period begins", split], ["Missing columns", listed(missing_columns)],
        ["ROC AUC in telling them apart", view && figure(shift[view].classifier.roc_auc)],
      ]} />
      ${view && html`
        <${Choice} label="Rows compared" options=${views} nameOf=${titled} value=${view} onChange=${setView} />
        <${Table} label="shifted columns" rows=${shift[view].columns} size=${10} searchBy=${({ column }) => column}
          columns=${[
            text("Column", ({ column }) => column),
            text("Verdict", ({ alarm }) => html`
              <${Badge} tone=${alarm ? "warn" : ""}>${alarm ? "shifted" : "steady"}<//>`),
            number("PSI", ({ psi }) => figure(psi)), number("p", (column) => pValue(column.p_value)),
          ]} />`}
    <//>`;
}
