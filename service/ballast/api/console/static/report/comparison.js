// A comparison's leaderboard, tests and entries.
import { useCatalogue } from "../core/catalogue.js";
import { counted, figure, hundredths, listed, NONE, pValue, range, signed, titled } from "../core/format.js";
import { html } from "../core/preact.js";
import { useSubmission } from "../forms/table_use.js";
import { Badge, Card, Notices, Problem } from "../parts/layout.js";
import { Bar, drawn, number, Table, text } from "../parts/table.js";
import { CriticalDifference } from "./critical_difference.js";

export function Comparison({ job: { id, report, request } }) {
  const { metric, ranking, tests, results } = report;
  const several = request.datasets.length > 1;
  const ranked = ranking.filter(({ mean_rank }) => mean_rank != null);
  const deciding = tests.method !== "friedman" ? "holm" : ranked.length > 2 ? "shaffer" : "wilcoxon";
  return html`
    <${Notices} title="Warnings of the entries" items=${warningsOf(results)} />
    <${Leaderboard} report=${report} byRank=${ranked.length > 0} />
    <${Card} title="What is significant">
      <p>${tests.summary}</p>
      ${tests.critical_difference == null
        ? !several && html`
          <p class="note">A comparison on several datasets also gets a critical-difference diagram.</p>`
        : html`<${CriticalDifference} ranking=${ranked} difference=${tests.critical_difference} />`}
    <//>
    ${tests.pairs.length > 0 && html`
      <${Card} title="Pairs"
        about=${`Each p is adjusted for all the pairs. Under ${tests.significance}, it is unlikely to be chance.`}>
        <${Table} label="pairs" rows=${tests.pairs} size=${10} searchBy=${({ recipe, other }) => `${recipe} ${other}`}
          columns=${[
            text("Recipe", ({ recipe }) => recipe), text("Against", ({ other }) => other),
            number("Difference", ({ difference }) => signed(difference)),
            number("Adjusted p", (pair) => pValue(pair[deciding])),
            text("Better", ({ better }) => (better == null ? html`<span class="note">Not clear</span>` : better)),
          ]} />
      <//>`}
    <${Entries} ...${{ id, metric, results, several }} />`;
}

/** Each warning once, with the recipes that gave it. */
function warningsOf(results) {
  const recipes = new Map();
  for (const { name, recipe, warnings } of results) {
    for (const warning of warnings) {
      const text = `${name}: ${warning}`;
      recipes.set(text, [...(recipes.get(text) ?? []), recipe]);
    }
  }
  return [...recipes].map(([text, own]) => `${text} (${listed(own, 2)})`);
}

function Leaderboard({ report: { metric, ranking, higher_is_better, ranked_datasets }, byRank }) {
  const ends =
    ranking.flatMap(({ score, interval }) => [score, interval?.low, interval?.high]).filter((end) => end != null);
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const place = (value) => (value - low) / (high - low || 1);
  const order = byRank ? `mean rank over ${counted(ranked_datasets.length, "dataset")}, in ` : "";
  const about =
    `By ${order}${metric}; ${higher_is_better ? "higher" : "lower"} is better. ${useCatalogue().meaning(metric)}`;
  return html`
    <${Card} title="Leaderboard" about=${about}>
      <${Table} label="leaderboard" rows=${ranking} searchBy=${({ recipe }) => recipe} columns=${[
        text("Recipe", ({ rank, recipe, failures }) => html`
          <span class="rank">${rank ?? NONE}</span>${recipe}
          ${failures > 0 && html` <${Badge} tone="bad">${failures} failed<//>`}`),
        ...(byRank ? [number("Mean rank", ({ mean_rank }) => hundredths(mean_rank))] : []),
        number(titled(metric), ({ score }) => figure(score)),
        drawn("", ({ score, interval }) => score != null && html`
          <${Bar} tone="interval" from=${place(interval?.low ?? score)} to=${place(interval?.high ?? score)}
            mark=${place(score)} />`),
        number("95% interval", ({ interval }) => range(interval)),
        number("Seconds", ({ seconds }) => hundredths(seconds)),
      ]} />
    <//>`;
}

function Entries({ id, metric, results, several }) {
  const train = useSubmission(["comparisons", id, "models"]);
  const metrics = [...new Set([metric, "roc_auc", "balanced_accuracy"])];
  return html`
    <${Card} title="Entries" about="Each recipe on each dataset. Train one to get its full report and a model.">
      <${Problem} error=${train.error} />
      <${Table} label="entries" rows=${results} searchBy=${({ recipe, name }) => `${recipe} ${name}`} columns=${[
        text("Recipe", ({ recipe, error }) =>
          html`${recipe}${error && html`<small class="note sentence">${error}</small>`}`),
        ...(several ? [text("Dataset", ({ name }) => name)] : []),
        ...metrics.map((name) => number(titled(name), (entry) => figure(entry.metrics?.[name]))),
        number("Model", ({ recipe, name, error }) => (error
          ? html`<${Badge} tone="bad">failed<//>`
          : html`<button class="quiet" aria-label=${`Train ${recipe} on ${name}`}
            onClick=${() => train.run({ recipe, dataset: name })}>Train</button>`)),
      ]} />
    <//>`;
}
