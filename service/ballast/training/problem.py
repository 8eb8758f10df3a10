"""A plan's table as arrays."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ballast.arrays import Floats, Ints
from ballast.methods.binning import MAX_BINS
from ballast.methods.sample import Pool, Sample
from ballast.methods.splits import Strata
from ballast.methods.validations.base import Population
from ballast.metrics.weights import at_prevalence
from ballast.scoring.encoder import Encoder, Input
from ballast.scoring.history.events import Events
from ballast.tables.columns import Column
from ballast.tables.values import read_levels, read_values
from ballast.training.copies import group_copies
from ballast.training.plan import Plan
from ballast.training.rows import Rows, read_rows


@dataclass(frozen=True, eq=False)
class Problem:
    """The rows that have a class. Reading them learns nothing: a level's number is only its place in sorted order."""

    plan: Plan
    encoder: Encoder
    population: Population
    origins: Ints
    copies: Ints
    """A number that only copies of a row share."""
    weights: Floats
    true_weights: Floats
    """The weights at any stated prevalence: what calibration, thresholds and the report go by."""
    adapt_to: Floats | None
    events: Events | None = None
    """With history: all the table's rows, those with no class too."""
    samples: dict[bytes, Sample] | None = None
    """If given, it keeps each sample by its rows, so that recipes on one fold share its bins and neighbours."""

    @property
    def values(self) -> Floats:
        return self.population.values

    @property
    def strata(self) -> Strata:
        return self.population.strata

    def sample(self, rows: Ints) -> Sample:
        """A sample whose pool holds these rows alone, so that no method can reach a held-out one."""
        if self.samples is None:
            return self._new_sample(rows)
        if (key := rows.tobytes()) not in self.samples:
            self.samples[key] = self._new_sample(rows)
        return self.samples[key]

    def _new_sample(self, rows: Ints) -> Sample:
        own, features = self.strata.take(rows), self.encoder.features
        values = self.values.take(rows, axis=0)
        pool = Pool(features, values, self.origins[rows], own.groups, own.times, own.labels, gap=own.gap)
        classes = tuple(self.plan.classes)
        return Sample(pool, np.arange(len(rows)), own.labels, self.weights[rows], classes, self.plan.positive)


class Inputs(NamedTuple):
    """The costly part of reading a table, which is the same whatever the recipe and the validation."""

    encoder: Encoder
    values: Floats
    copies: Ints
    events: Events | None = None


def read_inputs(plan: Plan, rows: Rows, cells: pl.DataFrame) -> Inputs:
    history = plan.history
    direct = plan.inputs if history is None else plan.inputs[: -len(history.names)]
    by_column, inputs = np.empty((len(direct), len(rows.origins))), []
    for place, column in enumerate(direct):
        own, by_column[place] = _read_input(column, cells[column.name], rows.origins)
        inputs.append(own)
    if history is not None:
        encoder = Encoder(inputs + [Input(column) for column in plan.inputs[len(direct) :]])
        events, target = history.reader.read_table(cells, plan.roles), Input(plan.target, plan.classes)
        events.records["label"] = history.labels_of(target.read_column(cells[plan.target.name], plan.target))
        values = np.empty((len(rows.origins), len(plan.inputs)))
        values[:, : len(direct)], values[:, len(direct) :] = by_column.T, history.derive(events, rows.origins)
        # Copies of a row share its time, and so its fold.
        return Inputs(encoder, encoder.with_date_parts(values), np.arange(len(values)), events)
    encoder = Encoder(inputs)
    copies = group_copies(by_column, rows.labels) if plan.training.copies_together else np.arange(len(rows.labels))
    return Inputs(encoder, encoder.with_date_parts(np.ascontiguousarray(by_column.T)), copies)


def read_problem(plan: Plan, cells: pl.DataFrame) -> Problem:
    rows = read_rows(plan.training, plan.roles, cells.get_column)
    return pose_problem(plan, rows, read_inputs(plan, rows, cells))


def pose_problem(plan: Plan, rows: Rows, inputs: Inputs, adapt_to: Floats | None = None) -> Problem:
    encoder, values, copies, events = inputs
    strata = plan.training.validation.arrange(Strata(rows.labels, copies), rows.keys)
    stated = plan.prevalence
    return Problem(
        plan=plan,
        encoder=encoder,
        population=Population(strata, encoder.features, values, rows.keys),
        origins=rows.origins,
        copies=copies,
        weights=rows.weights,
        true_weights=rows.weights if stated is None else at_prevalence(rows.labels, rows.weights, np.array(stated)),
        adapt_to=adapt_to,
        events=events,
    )


def _read_input(column: Column, cells: pl.Series, rows: Ints) -> tuple[Input, Floats]:
    if column.type != "category":
        return Input(column), read_values(column, cells)[rows]
    codes, levels = read_levels(column, cells)
    codes = codes[rows]
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(MAX_BINS, np.count_nonzero(counts))])
    renumbered = np.full(len(levels) + 1, np.nan)
    renumbered[kept] = np.arange(len(kept))
    return Input(column, [levels[code] for code in kept]), renumbered[codes]
