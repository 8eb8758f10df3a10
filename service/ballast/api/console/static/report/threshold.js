// What flagging from each threshold would do, worked out from the ROC curve.
import { brief, count, percent } from "../core/format.js";
import { html, useState } from "../core/preact.js";
import { Labelled, NumberInput } from "../forms/controls.js";
import { Stat } from "../parts/layout.js";

/** From the point that flags every row to the one that flags none, so that the threshold rises. */
export function operatingPoints(roc, rows, prevalence) {
  return roc.thresholds.map((threshold, index) => {
    const [recall, falsePositiveRate] = [roc.true_positive_rate[index], roc.false_positive_rate[index]];
    const [found, wrong] = [rows * prevalence * recall, rows * (1 - prevalence) * falsePositiveRate];
    const [alerts, missed] = [found + wrong, rows * prevalence - found];
    return { threshold, recall, falsePositiveRate, found, wrong, missed, alerts,
      precision: alerts ? found / alerts : null };
  }).reverse();
}

const leastBy = (points, measure) =>
  points.reduce((best, own, index) => (measure(own) < measure(points[best]) ? index : best), 0);

/** The point that flags about as many rows as the model's own rule did. */
export const ownPoint = (points, report, name) =>
  leastBy(points, ({ alerts }) => Math.abs(alerts - report.rows * report.per_class[name].predicted_share));

export function Threshold({ points, index, name, rows, onMove }) {
  const [[miss, setMiss], [falseAlert, setFalseAlert]] = [useState(10), useState(1)];
  const cost = ({ missed, wrong }) => missed * (miss ?? 0) + wrong * (falseAlert ?? 0);
  const at = points[index];
  const told = at.threshold == null ? "Flag no row" : `Flag from a probability of ${brief(at.threshold)}`;
  return html`
    <div class="threshold stack">
      <${Labelled} label="Threshold"
        hint=${`${told}. This only explores: the model's own rule stays as it is.`}>${(ties) => html`
        <input ...${ties} type="range" min="0" max=${points.length - 1} value=${index}
          aria-valuetext=${`${told}: ${count(at.alerts)} alerts, cost ${brief(cost(at))}`}
          onInput=${({ target }) => onMove(Number(target.value))} />`}
      <//>
      <dl class="stats four">
        <${Stat} name="Alerts" value=${count(at.alerts)}
          meaning=${`${percent(at.alerts / rows)} of all rows are flagged.`} />
        <${Stat} name="Found" value=${count(at.found)}
          meaning=${`${percent(at.recall)} of ${name}; ${count(at.missed)} missed.`} />
        <${Stat} name="False alerts" value=${count(at.wrong)}
          meaning=${at.alerts ? `${percent(1 - at.precision)} of the alerts are wrong.` : "Nothing is flagged."} />
        <${Stat} name="Cost" value=${brief(cost(at))}
          meaning=${`Flagging nothing costs ${brief(cost(points.at(-1)))}.`} />
      </dl>
      <div class="fields tight">
        <${NumberInput} label="Cost of a miss" min="0" value=${miss} onChange=${setMiss} />
        <${NumberInput} label="Cost of a false alert" min="0" value=${falseAlert} onChange=${setFalseAlert} />
        <button type="button" onClick=${() => onMove(leastBy(points, cost))}>Find the least cost</button>
      </div>
    </div>`;
}
