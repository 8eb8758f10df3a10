// What a deployment may need to be told before it takes a model.
import { html } from "../core/preact.js";
import { Check, Choice } from "./controls.js";

/** Offered once the server has refused a switch that may break callers. */
export const Force = ({ error, value, onChange }) => (value || error?.status === 409) && html`
  <${Check} label="Go ahead although callers may break" value=${value} onChange=${onChange} />`;

/** A model with history needs this. */
export const Unlabelled = (control) => html`
  <${Choice} label="An event with no outcome" options=${[true, false]} blank="Choose…" ...${control}
    nameOf=${(legitimate) => (legitimate ? "Is legitimate: only frauds are reported" : "Is unknown: all are reported")}
    hint="For history features, once the label delay has passed. No report depends on it." />`;
