// A diagnosis's plots.
import { count, figure, percent } from "../core/format.js";
import { html } from "../core/preact.js";
import { Card, Facts } from "../parts/layout.js";
import { COLOURS, Plot } from "../parts/plot.js";

const TITLES =
  { dataset: "This dataset", against: "The second dataset", earlier: "The earlier period", later: "The later period" };

export function Picture({ picture: { method, formulas, plots }, classes, chosen }) {
  const all = plots.flatMap(({ points }) => points);
  // Both plots get the same axes, or a shift between them would not show.
  const axis = (key, title) => {
    const values = all.map((point) => point[key]);
    return { title, suggestedMin: Math.min(...values), suggestedMax: Math.max(...values) };
  };
  const [noun, axes] = method === "evolved"
    ? ["formula", "two formulas evolved to part the classes"]
    : ["component", "the two directions in which they vary most"];
  const about = `The rows on ${axes}, with any large class thinned. Classes that mingle may be hard to tell apart.`;
  const apart = ({ quality }) =>
    (quality == null ? "It has no labels." : `${percent(quality)} of the points have no other class nearby.`);
  return html`
    <${Card} title="Picture" about=${about}>
      <div class="halves">
        ${plots.map((plot) => html`
          <${Plot} tall title=${TITLES[plot.name]} about=${apart(plot)}
            summary=${`A scatter plot of ${count(plot.points.length)} rows. ${apart(plot)}`}
            x=${axis("x", `First ${noun}`)} y=${axis("y", `Second ${noun}`)}
            series=${clouds(plot.points, classes, chosen)} />`)}
      </div>
      ${formulas && html`<${Facts} items=${formulas.map((own, index) =>
        [index ? "Second formula" : "First formula", html`<code>${own}</code>`])} />`}
    <//>`;
}

/** The chosen class comes first, and so on top. With more classes than colours, it alone has one. */
function clouds(points, classes, chosen) {
  const named = classes.length > COLOURS ? [chosen] : [chosen, ...classes.filter((name) => name !== chosen)];
  const cloud = (name, colour, holds) =>
    ({ name, colour, look: "cloud", points: points.filter(({ label }) => holds(label)) });
  return [
    ...named.map((name, index) => cloud(name, [1, 0][index] ?? index, (label) => label === name)),
    cloud("Other rows", null, (label) => !named.includes(label)),
  ].filter((own) => own.points.length);
}

export function LearningCurve({ curve: { points, more_rows_would_help } }) {
  if (!points.length) return html`<p class="note">This class has too few rows for a learning curve.</p>`;
  const verdict = more_rows_would_help == null
    ? "It is not clear whether more rows would help."
    : `More rows would probably ${more_rows_would_help ? "" : "not "}help.`;
  const [first, last] = [points[0], points.at(-1)].map((own) => figure(own.average_precision));
  const line = (name, colour, metric) =>
    ({ name, colour, look: "joined", points: points.map((own) => ({ x: own.rows, y: own[metric] })) });
  return html`
    <${Plot} title="Learning curve" about=${`A quick model, trained on more and more rows. ${verdict}`}
      summary=${`Average precision goes from ${first} to ${last}.`}
      x=${{ title: "Training rows", min: 0, format: count }} y=${{ title: "Score", min: 0, max: 1 }}
      series=${[line("Average precision", 0, "average_precision"), line("ROC AUC", 1, "roc_auc")]} />`;
}
