// How the served model was made, and which columns it leans on.
import { brief, count, figure, listed, percent, titled } from "../core/format.js";
import { html } from "../core/preact.js";
import { Card, Facts } from "../parts/layout.js";
import { Bar, drawn, number, Table, text } from "../parts/table.js";
import { History, Periods } from "./time.js";

/** `model` is absent once it is deleted. */
export function Making({ report, request, model }) {
  const { decision, calibration, members, blend, selection, resampling, periods } = report;
  const importance = model?.importance;
  const stages = Object.entries({ ...request.recipe, validation: request.validation });
  const methods = stages.filter(([stage, method]) => stage !== "decision" && method?.name);
  const from = decision.threshold == null ? "" : `: ${decision.positive_class} from ${brief(decision.threshold)}`;
  return html`
    <${Card} title="How it was made"
      about="Calibration turns scores into probabilities, and the decision turns those into a label.">
      <${Facts} items=${[
        ...methods.map(([stage, { name }]) => [titled(stage), name]),
        ["Calibration", calibration], ["Decision", decision.rule + from],
        ["Members", members && `${count(members.kept)} kept of ${count(members.fitted)}`],
      ]} />
    <//>
    ${request.history && html`<${History} history=${request.history} derived=${model?.derived} />`}
    ${periods && html`<${Periods} periods=${periods} />`}
    <div class="halves">
      ${importance && html`
        <${Card} title="Importance"
          about=${`Each column's share of what moves the score, over ${count(importance.rows)} training rows.`}>
          <${Ranked} label="importance" name="Column" measure="Share" as=${percent}
            rows=${importance.columns.map(({ column, share }) => [column, share])} />
        <//>`}
      ${blend && html`
        <${Card} title="Blend"
          about="Each learner's weight, fitted on held-out rows. One with no weight is not in the model.">
          <${Ranked} label="blend" name="Learner" measure="Weight" as=${percent}
            rows=${blend.map(({ name, weight, description }) => [name, weight, description])
              .sort((one, other) => other[1] - one[1])} />
        <//>`}
      ${selection && html`<${Selection} ...${selection} />`}
      ${resampling.length > 0 && html`<${Resampling} steps=${resampling} />`}
    </div>`;
}

/** A row is [name, amount, note], the greatest first. */
export function Ranked({ label, name, measure, as, rows }) {
  const greatest = rows[0]?.[1] || 1;
  return html`
    <${Table} label=${label} rows=${rows} size=${10} searchBy=${([own]) => own} columns=${[
      text(name, ([own, , note]) => html`${own}${note && html`<small class="note">${note}</small>`}`),
      drawn("", ([, amount]) => html`<${Bar} to=${Math.max(amount / greatest, 0)} />`),
      number(measure, ([, amount]) => as(amount)),
    ]} />`;
}

function Selection({ kept, dropped, ranking }) {
  const isKept = new Set(kept);
  return html`
    <${Card} title="Selected columns"
      about=${`The model reads only ${count(kept.length)} of ${count(kept.length + dropped.length)}.`}>
      ${ranking
        ? html`
          <${Ranked} label="selection" name="Column" measure="Merit" as=${figure}
            rows=${ranking.map(({ column, merit }) => [column, merit, !isKept.has(column) && "dropped"])} />`
        : html`<${Table} label="selection" rows=${kept} size=${10} searchBy=${String}
          columns=${[text("Kept", String)]} />`}
    <//>`;
}

function Resampling({ steps }) {
  const rows = steps.flatMap((step) => {
    const after = new Map(Object.entries(step.after));
    return Object.entries(step.before).map(([name, before]) => ({ step, name, before, after: after.get(name) }));
  });
  const resamplers = listed([...new Set(steps.map(({ resampler }) => resampler))]);
  const where = steps.length > 1 ? [text("Applied to", ({ step }) => `${step.applied_to} (${step.resampler})`)] : [];
  return html`
    <${Card} title="Resampling" about=${`Training rows before and after ${resamplers}. Test rows are never resampled.`}>
      <${Table} label="resampling" rows=${rows} size=${10} columns=${[
        text("Class", ({ name }) => name), ...where,
        number("Before", ({ before }) => count(before)), number("After", ({ after }) => count(after)),
      ]} />
    <//>`;
}
