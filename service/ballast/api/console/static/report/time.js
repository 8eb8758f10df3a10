// What a report adds for rows in time: the periods of its folds, and a model's history features.
import { count, exact, listed, percent } from "../core/format.js";
import { html } from "../core/preact.js";
import { Card, Facts, More } from "../parts/layout.js";
import { number, Table, text } from "../parts/table.js";

export const TopEntities = ({ entities }) => html`
  <${Card} title="Checking the most suspect each day"
    about=${"Of those with a day's highest scores, the share with a fraud that day. "
      + "One that was caught is left out of later days."}>
    <${Table} label="top entities" rows=${entities} columns=${[
      text("Entity", ({ entity }) => entity), number("Checked a day", ({ k }) => count(k)),
      number("Days", ({ days }) => count(days)), number("Precision", ({ precision }) => percent(precision)),
    ]} />
  <//>`;

export const History = ({ history: { time, entities, amount, windows, label_delay }, derived = [] }) => html`
  <${Card} title="History features" about="They come from each entity's earlier events. Callers do not send them.">
    <${Facts} items=${[
      ["Time", time], ["Entities", listed(entities)], ["Amount", amount], ["Windows", listed(windows)],
      ["Label delay", label_delay ?? "None, so no feature uses labels"],
    ]} />
    ${derived.length > 0 && html`
      <${More} title=${`The ${count(derived.length)} features`}>
        <${Table} label="features" rows=${derived} size=${10} searchBy=${String} columns=${[text("Feature", String)]} />
      <//>`}
  <//>`;

const moment = (time) => (typeof time === "number" ? exact(time) : time.replace("T", " "));

export const Periods = ({ periods }) => html`
  <${Card} title="Periods" about="Each fold is trained on the past, and tested on what came after.">
    <${Table} label="periods" rows=${periods} size=${10} columns=${[
      text("Fold", ({ fold }) => fold),
      text("Trained on", (own) => `${moment(own.train_from)} to ${moment(own.train_until)}`),
      text("Tested on", (own) => `${moment(own.test_from)} to ${moment(own.test_until)}`),
    ]} />
  <//>`;
