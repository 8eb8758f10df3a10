"""Make, change, roll back and delete a deployment. Each change is checked first, and is a new version."""

import secrets
from collections.abc import Callable
from typing import Any

from pydantic import Field
from sqlalchemy import delete, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from ballast.errors import ConflictError, InvalidInputError, listed, quoted
from ballast.live.history import upkeep
from ballast.live.logged import Replay, log_of
from ballast.live.policy import Policy
from ballast.live.serving import Served, model_row
from ballast.methods.method import Id, Spec
from ballast.scoring.history.events import DAY
from ballast.scoring.model import Model
from ballast.store.database import Store
from ballast.store.events import Stretch, loaded_log
from ballast.store.models import Models
from ballast.store.schema import DeploymentRow, EventRow, ModelRow, VersionRow, now

RECENT_EVENTS = 200
ATTEMPTS = 20
MOST_ROLLBACKS = 100
SETTINGS = ("model", "policy", "challenger", "retention_days", "unlabelled_as_legitimate")


class Forcible(Spec):
    force: bool = False
    """Go ahead although callers' rows, or the classes that they expect, do not fit the model."""


class Change(Forcible):
    """What is left out stays as it is."""

    model: Id | None = None
    """The model that scores. Needed at first."""
    policy: Policy | None = None
    """Turns the score into an `action`. Null removes it."""
    challenger: Id | None = None
    """A second model, to be compared on the logged events. Null removes it, and so does making it the `model`."""
    retention_days: float = Field(180, gt=0, le=36_500)
    """How long a logged event is kept."""
    unlabelled_as_legitimate: bool | None = None
    """Needed for a model with history: whether an event that has no outcome after the label delay counts as legitimate,
    for features only. True if you report only the frauds."""


def change(store: Store, models: Models, name: str, asked: Change, key: str) -> None:
    def edit(row: DeploymentRow, is_new: bool) -> str:
        given, kind = asked.model_fields_set, "created" if is_new else "changed"
        if is_new and asked.model is None:
            raise InvalidInputError(f"model: there is no deployment {quoted(name)} yet, so name its model.")
        if asked.model is not None and (model := model_row(store, asked.model, whole=False).id) != row.model:
            if not is_new:
                _check_fit(store, models, row, model, "model", asked)
                row.replaced, kind = [*row.replaced, row.model][-MOST_ROLLBACKS:], "switched"
            row.model = model
        if "policy" in given:
            row.policy = None if asked.policy is None else asked.policy.model_dump(exclude_none=True)
        if "retention_days" in given or is_new:
            row.retention_days = asked.retention_days
        if "unlabelled_as_legitimate" in given:
            row.unlabelled_as_legitimate = asked.unlabelled_as_legitimate
        if "challenger" in given:
            _set_challenger(store, models, row, asked)
        return kind

    _commit(store, models, name, key, edit, may_create=True)


def roll_back(store: Store, models: Models, name: str, asked: Forcible, key: str) -> None:
    def edit(row: DeploymentRow, is_new: bool) -> str:
        with store.transaction() as session:
            stored = set(session.scalars(select(ModelRow.id).where(ModelRow.id.in_(row.replaced))))
        if not (earlier := [model for model in row.replaced if model in stored]):
            raise ConflictError(f"{quoted(name)} has no earlier model that is still stored. PUT the one that you want.")
        _check_fit(store, models, row, earlier[-1], "The earlier model", asked)
        row.model, row.replaced = earlier[-1], earlier[:-1]
        return "rolled back"

    _commit(store, models, name, key, edit, may_create=False)


def delete_deployment(store: Store, name: str) -> None:
    row = store.get(DeploymentRow, name)
    with store.transaction() as session:
        session.execute(delete(DeploymentRow).where(DeploymentRow.log == row.log))
        upkeep.release(session.connection(), row.log)
    for log in (row.log, loaded_log(row.log)):
        Stretch(store, log).delete()


def _commit(
    store: Store, models: Models, name: str, key: str, edit: Callable[[DeploymentRow, bool], str], *, may_create: bool
) -> None:
    """Checking loads models, so it holds no lock. If another change came in between, it is done again."""
    for _ in range(ATTEMPTS):
        found = store.find(DeploymentRow, name) if may_create else store.get(DeploymentRow, name)
        row = found or DeploymentRow(id=name, log=secrets.token_hex(6), version=0, replaced=[])
        before = _settings(row)
        kind = edit(row, found is None)
        if row.challenger == row.model:
            row.challenger = row.challenger_since = None
        if _settings(row) == before:
            return
        _check_unlabelled(store, row)
        served = Served.of(row, models)  # refuses a policy that does not fit the model
        _check_retention(row, served.model)
        _check_scored_class(store, row, before["model"])
        row.version += 1
        try:
            prepared = upkeep.prepare(store, row.log, served.model) if row.model != before["model"] else None
            with store.transaction() as session:
                if found is None:
                    session.add(row)
                    session.flush()
                elif not _replace_previous(session, row):
                    continue
                if row.model != before["model"]:
                    upkeep.switch(session.connection(), row.log, prepared)
                session.add(
                    VersionRow(deployment=name, version=row.version, key=key, change=kind, settings=_settings(row))
                )
            return
        except IntegrityError:  # it was just made by someone else, or its model was just deleted
            continue
    raise ConflictError(f"{quoted(name)} is being changed by others at the same moment. Try again.")


def _replace_previous(session: Session, row: DeploymentRow) -> bool:
    """False if another change came first."""
    values = {column.name: getattr(row, column.name) for column in DeploymentRow.__table__.columns}
    previous = update(DeploymentRow).where(DeploymentRow.log == row.log, DeploymentRow.version == row.version - 1)
    return session.scalar(previous.values(values).returning(DeploymentRow.id)) is not None


def _settings(row: DeploymentRow) -> dict[str, Any]:
    return {name: getattr(row, name) for name in SETTINGS}


def _set_challenger(store: Store, models: Models, row: DeploymentRow, asked: Change) -> None:
    challenger = None if asked.challenger is None else model_row(store, asked.challenger, whole=False).id
    if challenger == row.model:
        raise InvalidInputError("challenger: that is the deployment's own model. Name another.")
    if challenger != row.challenger:
        if challenger is not None:
            _check_fit(store, models, row, challenger, "challenger", asked)
        row.challenger, row.challenger_since = challenger, now() if challenger else None


def _check_fit(store: Store, models: Models, row: DeploymentRow, identifier: str, field: str, asked: Forcible) -> None:
    """By the stored descriptions and the log: the model in service may be the very thing that is broken."""
    if asked.force:
        return
    old, new = store.get(ModelRow, row.model).details, models.get(identifier)
    fault: str | None
    if set(old["classes"]) != set(new.classes):
        fault = f"its classes are {listed(new.classes)}, and callers expect {listed(old['classes'])}"
    elif recent := log_of(store, row).latest(EventRow.row, most=RECENT_EVENTS):
        fault = Replay.direct(new, recent).fault
    else:
        fault = None if identifier in row.replaced else _unsent_columns(old["columns"], new)
    if fault is not None:
        raise ConflictError(f'{field}: {fault}. Change the callers first, or add "force": true.')


def _check_unlabelled(store: Store, row: DeploymentRow) -> None:
    details = (store.get(ModelRow, own).details for own in (row.model, row.challenger) if own)
    if row.unlabelled_as_legitimate is None and any("history" in own for own in details):
        raise InvalidInputError(
            "unlabelled_as_legitimate: a model with history must know what an event without an outcome means. "
            "Give true if you report only the frauds, or false if you post every outcome."
        )


def _check_retention(row: DeploymentRow, model: Model) -> None:
    if model.history is not None and row.retention_days < (days := model.history.horizon / DAY):
        raise InvalidInputError(
            f"retention_days: the model looks back {days:g} days, and a switch rebuilds its history from the log. "
            "Keep events at least that long."
        )


def _check_scored_class(store: Store, row: DeploymentRow, serving: str | None) -> None:
    """A model's positive class is by default its rarer one, which among reviewed events may be the legitimate one."""
    if row.policy is None or "positive_class" in row.policy:
        return
    details = [store.get(ModelRow, own).details for own in (serving, row.model, row.challenger) if own is not None]
    usual, *others = (own["report"]["decision"]["positive_class"] for own in details)
    for own, positive in zip(details[1:], others, strict=True):
        if positive != usual and usual in own["classes"]:
            raise ConflictError(
                f"policy: it acts on the score of {quoted(usual)}, and with that model would act on "
                f"{quoted(positive)}. Give the policy a positive_class."
            )


def _unsent_columns(sent: list[dict[str, Any]], new: Model) -> str | None:
    types = {column["name"]: column["type"] for column in sent}
    if lacking := [own.name for own in new.columns if own.name not in types]:
        return f"it needs {listed(lacking)}, which callers have not had to send"
    if other := [own.name for own in new.columns if own.type not in ("category", types[own.name])]:
        return f"it reads {listed(other)} as another type than callers have had to send"
    return None
