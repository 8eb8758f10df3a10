// The report of a model's validation, or of a deployment's outcomes.
import { remember } from "../core/address.js";
import { html } from "../core/preact.js";
import { Choice } from "../forms/controls.js";
import { Card, Notices } from "../parts/layout.js";
import { Classes, Confusion } from "./classes.js";
import { Curves } from "./curves.js";
import { AllFigures, Headlines } from "./figures.js";
import { TopEntities } from "./time.js";

export function Report({ report, query }) {
  const drawn = report.confusion.classes.filter((name) => Object.hasOwn(report.curves.reliability, name));
  const rarest =
    drawn.reduce((one, other) => (report.per_class[other].rows < report.per_class[one].rows ? other : one));
  const name = drawn.includes(query.get("class")) ? query.get("class") : rarest;
  const many = drawn.length > 1;
  return html`
    ${report.optimistic && html`
      <${Notices} items=${["These figures come from the model's own training rows, so they flatter it."]} />`}
    <${Headlines} report=${report} positive=${many ? null : name} />
    <${Card} title=${`Curves for ${name}`}
      about="How well the probabilities set this class apart from the rest, whatever the threshold.">
      ${many && html`
        <${Choice} label="Class" options=${drawn} value=${name} onChange=${(own) => remember({ class: own })} />`}
      <${Curves} report=${report} name=${name} />
    <//>
    <div class=${many ? "stack" : "halves"}>
      <${Confusion} confusion=${report.confusion} />
      <${Classes} report=${report} />
    </div>
    ${report.top_entities && html`<${TopEntities} entities=${report.top_entities} />`}
    <${AllFigures} report=${report} />`;
}
