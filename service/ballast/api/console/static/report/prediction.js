// One row's answer, and its reasons.
import { brief, cell, figure, percent, signed } from "../core/format.js";
import { html } from "../core/preact.js";
import { Card, Notices, Stat } from "../parts/layout.js";
import { Bar, drawn, number, Table, text } from "../parts/table.js";
import { Ranked } from "./making.js";

export function Prediction({ reply: { predictions, decision, warnings }, derived }) {
  const [{ label, action, probabilities, reasons, explanation }] = predictions;
  const rule = decision.threshold == null
    ? `By the rule ${decision.rule}, which need not name the most probable class.`
    : `It is ${decision.positive_class} from a probability of ${percent(decision.threshold)}.`;
  const reach = 2 * Math.max(...reasons.map(({ contribution }) => Math.abs(contribution))) || 1;
  const { base, raw_score, scale, method } = explanation;
  return html`
    <${Notices} items=${warnings} />
    <${Card} title="Prediction">
      <dl class="stats">
        <${Stat} name="Label" value=${label} meaning=${rule} />
        ${action && html`<${Stat} name="Action" value=${action} meaning="By the deployment's policy." />`}
      </dl>
      <${Ranked} label="probabilities" name="Class" measure="Probability" as=${percent}
        rows=${Object.entries(probabilities).sort((one, other) => other[1] - one[1])} />
    <//>
    <${Card} title="Reasons"
      about=${`A cell with a plus moves the score toward ${explanation.class}, and one with a minus away from it.`}>
      <${Table} label="reasons" rows=${reasons} columns=${[
        text("Column", ({ column, value }) => html`
          ${column}<small class="note">${(derived.includes(column) ? brief : cell)(value)}</small>`),
        drawn("", ({ contribution }) => html`
          <${Bar} from=${0.5} to=${0.5 + contribution / reach} tone=${contribution > 0 ? "second" : ""} />`),
        number("Effect", ({ contribution }) => signed(contribution)),
      ]} />
      <p class="note">
        ${`All the cells together take the score from ${figure(base)} to ${figure(raw_score)}, `}
        ${`in ${scale.replaceAll("_", " ")} before calibration (method: ${method}). `}
        Reasons describe the model, not causes in the world.
      </p>
    <//>`;
}
