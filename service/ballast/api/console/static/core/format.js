// Figures and names as people read them.
export const NONE = "–";

const formatter = (options) => {
  const { format } = new Intl.NumberFormat("en", options);
  return (value) => (value == null ? NONE : format(value));
};
const fixed = formatter({ minimumFractionDigits: 3, maximumFractionDigits: 3 });
const fewDigits = formatter({ maximumSignificantDigits: 3 });
const tenths = formatter({ style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1 });
const slight = formatter({ style: "percent", maximumSignificantDigits: 2 });
const TIME = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const SPECIAL = new Map(Object.entries({
  roc_auc: "ROC AUC", mcc: "MCC", g_mean: "G-mean", hosmer_lemeshow: "Hosmer-Lemeshow", ids: "Ids",
}));

export const count = formatter({ maximumFractionDigits: 0 });
export const hundredths = formatter({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
export const exact = formatter({ maximumSignificantDigits: 10, useGrouping: "min2" });
export const signed = formatter({ signDisplay: "exceptZero", minimumFractionDigits: 3, maximumFractionDigits: 3 });
export const figure = (value) => (Math.abs(value) >= 1000 ? count(value) : fixed(value));
export const pValue = (p) => (p != null && p < 0.001 ? "< 0.001" : fixed(p));
export const range = (interval, as = figure) => (interval ? `${as(interval.low)} to ${as(interval.high)}` : NONE);
export const time = (text) => (text ? TIME.format(new Date(text)) : NONE);
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const cell = (value) => (value == null || value === "" ? NONE : String(value));

/** Only all is 100%, and only none is 0%. */
export function percent(share) {
  if (share >= 0.9995 && share < 1 - 1e-9) return "> 99.9%";
  return share > 0 && share < 0.001 ? slight(share) : tenths(share);
}

export function brief(value) {
  if (value && Math.abs(value) < 1e-5) return value.toExponential(1);
  return Math.abs(value) >= 1000 ? count(value) : fewDigits(value);
}

/** A name of the API's, such as `average_precision`, as a title. Never for a name that the user chose. */
export const titled = (name) => SPECIAL.get(name) ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export function listed(names, most = 12) {
  const more = names.length > most ? ` and ${count(names.length - most)} more` : "";
  return names.slice(0, most).join(", ") + more;
}
