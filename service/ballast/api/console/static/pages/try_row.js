// Scores one row that the user can edit, and shows why it got its score.
import { get, orNothing, post } from "../core/api.js";
import { cell } from "../core/format.js";
import { useAction, useLoad } from "../core/hooks.js";
import { html, useEffect, useRef, useState } from "../core/preact.js";
import { Choice, Form, Input, NumberInput } from "../forms/controls.js";
import { Card, Empty, Loaded } from "../parts/layout.js";
import { usePages } from "../parts/table.js";
import { Prediction } from "../report/prediction.js";

const REASONS = 10;
const LAST = Symbol("the last row");

export function TryRow({ model, deployment }) {
  // A model with history keeps only its last training events, so the first row would have no past.
  const [offset, setOffset] = useState(model.history ? LAST : 0);
  const rowAt = (offset) => get(["datasets", model.dataset, "rows"], { offset, limit: 1 });
  const load = async () => rowAt(offset === LAST ? (await rowAt(0)).total - 1 : Math.max(Math.floor(offset ?? 0), 0));
  const stored = useLoad(() => load().catch(orNothing), [offset]);
  return html`
    <${Loaded} from=${stored}>${(page) => html`
      <${Trial} model=${model} name=${deployment?.id ?? model.id} stored=${page?.rows[0]}>
        ${page && html`
          <${NumberInput} label="Start from row" min="0" max=${page.total - 1} step="1"
            value=${offset === LAST ? page.total - 1 : offset} onChange=${setOffset}
            hint=${`In the training table, where its class is ${cell(page.rows[0]?.[model.target])}.`} />`}
      <//>`}
    <//>`;
}

function Trial({ model, name, stored, children }) {
  const [edits, setEdits] = useState({});
  // Maps, since a column may be named like a property that every object has.
  const cells = new Map([...Object.entries(stored ?? {}), ...(edits.of === stored ? edits.cells ?? [] : [])]);
  const edit = (column) => (value) => setEdits({ of: stored, cells: cells.set(column, value) });
  const predict = useAction(async () => {
    const row = Object.fromEntries(model.columns.map(({ name }) => [name, cells.get(name) ?? null]));
    const reply = await post(["predict"], { model: name, rows: [row], explain: true, reasons: REASONS });
    return { stored, edits, reply };
  });
  const outdated = predict.result && (predict.result.stored !== stored || predict.result.edits !== edits);
  const answer = useRef();
  useEffect(() => {
    if (predict.result) answer.current.focus();
  }, [predict.result]);
  const { shown, search, pager } =
    usePages(model.columns, { label: "columns", size: 36, searchBy: ({ name }) => name });
  return html`
    <div class="halves">
      <${Card} title="Row" about="Change any cell. An empty one is a blank. Nothing here is logged.">
        <${Form} action=${predict} verb="Predict">
          ${children}
          ${search}
          <div class="fields tight">
            ${shown.map((column) => html`
              <${Cell} key=${column.name} column=${column} value=${cells.get(column.name)}
                onChange=${edit(column.name)} />`)}
          </div>
          ${pager}
        <//>
      <//>
      <div class="stack" ref=${answer} tabindex="-1" role="region" aria-label="Prediction">
        ${outdated && html`
          <p class="notice" role="status">The row has changed since this prediction. Press Predict again.</p>`}
        ${predict.result
          ? html`<${Prediction} reply=${predict.result.reply} derived=${model.derived} />`
          : html`<${Empty} title="No prediction yet">Press Predict to see the row's probabilities and reasons.<//>`}
      </div>
    </div>`;
}

function Cell({ column: { name, type, levels }, ...control }) {
  const options = type === "boolean" ? [true, false] : levels;
  if (options) return html`<${Choice} label=${name} blank="(blank)" options=${options} ...${control} />`;
  return html`<${Input} label=${name} placeholder=${type} ...${control} />`;
}
