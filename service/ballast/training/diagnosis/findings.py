"""The measures in plain words. Each kind of trouble is told once, for the class that has it worst."""

from collections.abc import Iterator

from ballast.errors import listed, quoted
from ballast.training.diagnosis.learning_curve import WELL_LEARNT
from ballast.training.diagnosis.reports import DatasetShift, Finding, Measures, RowShift

MOST_FINDINGS = 7
FEW_ROWS = 20
FEWEST_ODD_ROWS = 3
NOTABLE_SHARE, MOST_STRAYS = 0.02, 0.8
LEAST_UNSAFE, LEAST_RATIO = 0.15, 5
FAR_APART = 0.95


def findings(measures: Measures) -> list[Finding]:
    found = [*_leaks(measures), *(_shifts(measures.shift, measures.rare_class) if measures.shift else ())]
    commonest = max(measures.imbalance, key=lambda name: measures.imbalance[name].rows)
    for name in measures.imbalance:
        found += _noise(measures, name)
        if name != commonest or name == measures.rare_class:
            # Figures from a handful of rows must not crowd out those of a class that can be measured.
            trust = min(measures.imbalance[name].rows / FEW_ROWS, 1)
            found += [own.model_copy(update={"weight": own.weight * trust}) for own in _hardness(measures, name)]
            found += [*_lack_of_data(measures, name), *_repeats(measures, name)]
    worst: dict[str, Finding] = {}
    for finding in sorted(found, key=lambda finding: -finding.weight):
        worst.setdefault(finding.kind, finding)
    return list(worst.values())[:MOST_FINDINGS]


def _leaks(measures: Measures) -> Iterator[Finding]:
    leaks = measures.leaks
    if leaks.giveaways:
        text = (
            f"One column is enough to tell a class almost exactly: {listed(leaks.giveaways, 5)}. If it is known before "
            "the outcome, the class is simply easy. If it is filled in afterwards, it is a leak and flatters every "
            "figure here: name it in ignore and diagnose again."
        )
        yield Finding(kind="leak", weight=1, text=text)
    if (copies := sum(own.copies for own in leaks.duplicates.values())) >= max(
        NOTABLE_SHARE * measures.rows, FEWEST_ODD_ROWS
    ):
        text = f"{copies:,} rows are copies of others. Jobs keep copies in one fold; a split made elsewhere must too."
        yield Finding(kind="copies", weight=0.2 + 0.4 * copies / measures.rows, text=text)
    if leaks.ids:
        text = f"Ids or row numbers: {listed(leaks.ids, 5)}. They are left out of training unless named in keep."
        yield Finding(kind="ids", weight=0.05, text=text)


def _repeats(measures: Measures, name: str) -> Iterator[Finding]:
    conflicting, rows = measures.leaks.duplicates[name].conflicting, measures.imbalance[name].rows
    if conflicting >= max(NOTABLE_SHARE * rows, FEWEST_ODD_ROWS):
        text = (
            f"{conflicting:,} rows of {quoted(name)} equal a row of another class in every column. No model can tell "
            "them apart: check their labels, or add a column that does."
        )
        yield Finding(kind="conflicts", weight=0.3 + 0.5 * conflicting / rows, text=text)


def _noisy_share(measures: Measures, name: str) -> float:
    """Wrong labels leave safe rows and outliers with little between, where overlap fades from one to the other."""
    kinds, share, rows = measures.kinds[name], measures.mislabelled[name].share, measures.imbalance[name].rows
    fewest = max(NOTABLE_SHARE * min(own.rows for own in measures.imbalance.values()), FEWEST_ODD_ROWS)
    strays = kinds.outlier + kinds.rare
    two_humps = min(kinds.safe, strays) > kinds.borderline and kinds.outlier >= kinds.borderline / 2
    enough = min(share, strays) * rows >= fewest
    # Wrong labels lie anywhere in the other class, and overlap only on its near side. The root is a standard error.
    anywhere = share + (2 * share / rows) ** 0.5 >= MOST_STRAYS * strays
    return share if two_humps and enough and anywhere and measures.mislabelled[name].suspects else 0


def _noise(measures: Measures, name: str) -> Iterator[Finding]:
    if share := _noisy_share(measures, name):
        rows = round(share * measures.imbalance[name].rows)
        first = ", ".join(str(suspect.row) for suspect in measures.mislabelled[name].suspects[:3])
        text = (
            f"About {rows:,} rows of {quoted(name)} ({share:.1%}) look just like another class. They are mislabelled, "
            f"or no column shows what sets them apart. Look first at rows {first} (counted from 0)."
        )
        against_rare = rows / measures.imbalance[measures.rare_class].rows
        yield Finding(kind="noise", weight=0.4 + 0.4 * min(against_rare, 1), text=text)


def _hardness(measures: Measures, name: str) -> Iterator[Finding]:
    if not (points := measures.learning_curve[name].points):
        return
    kinds, disjuncts, ratio = measures.kinds[name], measures.disjuncts[name], measures.imbalance[name].ratio
    precision = points[-1].average_precision
    hard = precision < WELL_LEARNT
    if hard and (unsafe := kinds.unsafe - _noisy_share(measures, name)) >= LEAST_UNSAFE:
        text = (
            f"{quoted(name)} overlaps the rest: {kinds.unsafe:.0%} of its rows have other classes close by, and a "
            f"quick model's average precision is {precision:.2f}. Look for a column that parts them."
        )
        yield Finding(kind="overlap", weight=0.3 + 0.5 * min(unsafe, 1 - precision), text=text)
    outside = 1 - disjuncts.scattered - disjuncts.clusters[0].share if disjuncts.clusters else 0
    if disjuncts.count > 1 and outside >= 0.1 and disjuncts.scattered <= 0.2:
        sizes = ", ".join(f"{cluster.rows:,}" for cluster in disjuncts.clusters[:6]) + "..." * (disjuncts.count > 6)
        text = f"{quoted(name)} lies in {disjuncts.count} separate regions ({sizes} rows). Each must be learnt alone."
        yield Finding(kind="disjuncts", weight=0.15 + (0.5 if hard else 0.1) * outside, text=text)
    if hard and ratio >= LEAST_RATIO:
        text = (
            f"{quoted(name)} is outnumbered {ratio:,.0f} to 1. Judge models by average precision, not accuracy, and "
            "choose the decision rule by what each mistake costs."
        )
        yield Finding(kind="imbalance", weight=0.1 + 0.2 * ratio / (ratio + 50), text=text)


def _lack_of_data(measures: Measures, name: str) -> Iterator[Finding]:
    curve, rows = measures.learning_curve[name], measures.imbalance[name].rows
    if rows < FEW_ROWS:
        text = (
            f"{quoted(name)} has only {rows} row{'s' * (rows > 1)}: too few to learn it or to trust figures about it."
        )
        if others := [other for other, own in measures.imbalance.items() if own.rows < FEW_ROWS and other != name]:
            text += f" Also under {FEW_ROWS} rows: {listed(others, 5)}."
        yield Finding(kind="lack_of_data", weight=0.9 - 0.02 * rows, text=text)
    elif curve.more_rows_would_help and curve.gain is not None:
        text = (
            f"More rows would help {quoted(name)}: the last doubling added {curve.gain:.2f} to its average precision."
        )
        yield Finding(kind="lack_of_data", weight=min(0.25 + 3 * curve.gain, 0.7), text=text)


def _shifts(shift: DatasetShift, rare: str) -> Iterator[Finding]:
    moved = {name: own.shares for name, own in (shift.prior or {}).items() if own.alarm}
    shares = ""
    if moved:
        name = rare if rare in moved else min(moved, key=lambda name: min(moved[name]) / max(moved[name]))
        shares = f"The share of {quoted(name)} went from {moved[name][0]:.2%} to {moved[name][1]:.2%}."
    if "concept_shift" in shift.alarms:
        text = "The columns point to the class in another way than before. Train again, on the newer rows."
        yield Finding(kind="concept_shift", weight=0.95, text=text)
    if "covariate_shift" in shift.alarms and shift.all_rows:
        text = f"The rows have shifted {_where(shift.equal_shares or shift.all_rows)}."
        if moved and "prior_shift" not in shift.alarms:
            text += f" {shares} The shifted columns may be the cause."
        if shift.concept and "concept_shift" not in shift.alarms and _few_like_rows(shift.all_rows, shift.set_aside):
            text += (
                " The sets have few like rows, so another kind of shift could go unseen: name the shifted columns in "
                "ignore and diagnose again."
            )
        elif shift.concept and shift.set_aside:
            text += f" Other kinds of shift were sought without {listed(shift.set_aside, 5)}."
        if shift.prior is None:
            text += " Without labels, a change in the classes' shares cannot be ruled out as the cause."
        yield Finding(kind="covariate_shift", weight=0.45 + 0.45 * shift.all_rows.classifier.roc_auc, text=text)
    if "rare_class_shift" in shift.alarms and shift.rare_class:
        text = f"The rows of {quoted(rare)} have shifted {_where(shift.rare_class)}, though the whole table has not."
        yield Finding(kind="rare_class_shift", weight=0.8, text=text)
    if "prior_shift" in shift.alarms:
        yield Finding(kind="prior_shift", weight=0.65, text=f"{shares} {_cure_for_shares(shift)}")


def _few_like_rows(rows: RowShift, set_aside: list[str]) -> bool:
    others = any(column.alarm and column.column not in set_aside for column in rows.columns)
    return rows.classifier.roc_auc >= FAR_APART and (others or not set_aside)


def _cure_for_shares(shift: DatasetShift) -> str:
    if one_sided := [name for name, own in (shift.prior or {}).items() if own.alarm and 0 in own.rows]:
        return f"Only one of the two sets has {listed(one_sided, 5)}: check that both are labelled and spelled alike."
    return "Give a job the new shares as prevalence, so that its probabilities follow them."


def _where(difference: RowShift) -> str:
    names = [column.column for column in difference.columns if column.alarm]
    place = f"in {listed(names, 5)}" if names else "in no one column by much, but in the columns together"
    verdict = "tells the two sets apart with" if difference.classifier.alarm else "cannot confirm it, at"
    return f"{place} (a classifier {verdict} ROC AUC {difference.classifier.roc_auc:.2f})"
