"""What a name stands for: a model's id, or a deployment's model and policy."""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import select

from ballast.errors import BallastError, NotFoundError, quoted
from ballast.live.history.memory import Memory
from ballast.live.history.upkeep import follow
from ballast.live.policy import Actions, Policy
from ballast.scoring.model import Model
from ballast.store.database import Store
from ballast.store.models import Models
from ballast.store.schema import DeploymentRow, ModelRow

MODEL_PREFIX = "model_"
"""No deployment's name begins so."""
SECONDS_TO_READ_AHEAD = 0.5

_VERSIONS = select(DeploymentRow.id, DeploymentRow.log, DeploymentRow.version)

logger = logging.getLogger(__name__)


@dataclass(eq=False, slots=True)  # not frozen, which is slow to make, and a request makes one
class Served:
    id: str
    """The model's."""
    model: Model
    deployment: DeploymentRow | None = None
    actions: Actions | None = None
    memory: Memory | None = None
    """For a deployment of a model with history."""

    @classmethod
    def of(cls, deployment: DeploymentRow, models: Models) -> "Served":
        model = models.get(deployment.model).taking_unlabelled(deployment.unlabelled_as_legitimate)
        actions = None if deployment.policy is None else Policy.model_validate(deployment.policy).for_model(model)
        memory = Memory(models.store, deployment.log, model.history_shape, model.history) if model.history else None
        return cls(deployment.model, model, deployment, actions, memory)

    @property
    def version(self) -> tuple[str, int] | None:
        return None if self.deployment is None else (self.deployment.log, self.deployment.version)

    def warmed(self) -> "Served":
        self.model.probabilities(np.full((1, len(self.model.encoder.features.names)), np.nan))
        if self.memory is not None:
            follow(self.memory, self.model)
            self.memory.warm()
        return self


def find_deployment(store: Store, name: str) -> DeploymentRow | None:
    """None if the name is to be taken as a model's id."""
    if name.startswith(MODEL_PREFIX):
        return None
    if (row := store.find(DeploymentRow, name)) is None:
        raise NotFoundError(
            f"There is no model {quoted(name)}, and no deployment. GET /models and /deployments list them."
        )
    return row


def model_row(store: Store, name: str, *, whole: bool = True) -> ModelRow:
    deployment = find_deployment(store, name)
    return store.get(ModelRow, name if deployment is None else deployment.model, whole=whole)


def served_now(store: Store, models: Models, name: str) -> Served:
    """As the database has it."""
    if (deployment := find_deployment(store, name)) is not None:
        return Served.of(deployment, models)
    return Served(store.get(ModelRow, name, whole=False).id, models.get(name))


class Serving:
    """Every deployment, ready in memory. A new version is loaded and warmed before it replaces the old in one step."""

    def __init__(self, store: Store, models: Models) -> None:
        self._store, self._models, self._lock = store, models, threading.Lock()
        self.deployed: dict[str, Served] = {}
        self._broken: dict[str, tuple[str, int]] = {}

    def at_hand(self, name: str) -> Served | None:
        if (model := self._models.loaded.get(name)) is not None:
            return Served(name, model)
        return self.deployed.get(name)

    def load(self, name: str) -> Served:
        if name.startswith(MODEL_PREFIX):
            return Served(name, self._models.get(name))
        with self._lock:  # so that an older version is never put in after a newer
            try:
                self.deployed[name] = _successor(self.deployed.get(name), served_now(self._store, self._models, name))
            except BallastError:
                self.deployed.pop(name, None)
                raise
            return self.deployed[name]

    def follow_histories(self) -> None:
        until = time.monotonic() + SECONDS_TO_READ_AHEAD
        for served in self.deployed.copy().values():
            if served.memory is not None:
                with suppress(BallastError):  # it is being replaced
                    follow(served.memory, served.model)
                    served.memory.read_ahead(until)

    def refresh(self) -> None:
        known = {name: own.version for name, own in self.deployed.copy().items()}
        with self._store.engine.connect() as connection:
            stored = {name: (log, version) for name, log, version in connection.execute(_VERSIONS)}
        for name in known.keys() | stored.keys():
            if name not in stored or stored[name] not in (known.get(name), self._broken.get(name)):
                try:
                    self.load(name)
                except BallastError:
                    if name in stored:  # a request for it tries again, and gets the error
                        self._broken[name] = stored[name]
                        logger.warning("The deployment %s could not be loaded.", name)


def _successor(old: Served | None, new: Served) -> Served:
    """The version that directly follows keeps the ledgers, unless it changed what they hold."""
    if old is None or old.deployment is None:
        return new.warmed()
    if old.version == new.version:
        return old
    follows = new.version == (old.deployment.log, old.deployment.version + 1)
    if (
        follows
        and old.id == new.id
        and old.memory
        and new.memory
        and old.memory.history.spec == new.memory.history.spec
    ):
        return replace(new, memory=old.memory)
    return new.warmed()
