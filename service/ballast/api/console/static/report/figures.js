// A report's metrics, each explained in the API's own words.
import { useCatalogue } from "../core/catalogue.js";
import { counted, figure, NONE, pValue, range, titled } from "../core/format.js";
import { html } from "../core/preact.js";
import { Card, More, Stat } from "../parts/layout.js";
import { number, Table, text } from "../parts/table.js";

export const HEADLINES = ["average_precision", "roc_auc", "brier_skill", "recall", "precision", "balanced_accuracy"];

export function Headlines({ report, positive }) {
  const { meaning } = useCatalogue();
  const { metrics, intervals, validated, per_class } = report;
  const subject = positive == null
    ? "A figure about a positive class is the mean over the classes, each against the rest."
    : `The positive class is ${positive}, with ${counted(per_class[positive].rows, "row")}.`;
  const rows = counted(report.rows, report.weighted ? "weighted row" : "row");
  const averaged = report.averaging === "mean_over_folds"
    ? " These are means over the folds; the curves and counts below take all the rows together."
    : "";
  const names = metrics.expected_cost == null ? HEADLINES : [...HEADLINES, "expected_cost"];
  const beside = (name) =>
    [intervals[name] && range(intervals[name]), validated && `validated ${figure(validated[name])}`];
  return html`
    <${Card} title="Headline figures"
      about=${`From ${rows}, each figure with its 95% interval. ${subject}${averaged}`}>
      <dl class="stats">
        ${names.map((name) => html`
          <${Stat} name=${titled(name)} value=${figure(metrics[name])}
            beside=${beside(name).filter(Boolean).join(" · ")}
            meaning=${report.undefined[name] ?? meaning(name)} />`)}
      </dl>
    <//>`;
}

export function AllFigures({ report }) {
  const { meaning } = useCatalogue();
  const shown = (value) => (typeof value === "number" ? figure(value) : value ? `p ${pValue(value.p_value)}` : NONE);
  return html`
    <${Card}>
      <${More} title="All figures">
        <${Table} label="figures" rows=${Object.keys(report.metrics)} size=${Infinity} columns=${[
          text("Figure", titled), number("Value", (name) => shown(report.metrics[name])),
          number("95% interval", (name) => range(report.intervals[name])),
          text("Meaning", (name) => html`
            <span class="note sentence">${meaning(name)} ${report.undefined[name]}</span>`),
        ]} />
      <//>
    <//>`;
}
