from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, Path
from fastapi.openapi.models import Example
from sqlalchemy import func, select

from ballast.api import examples
from ballast.api.access import TheCaller, needs
from ballast.api.service import Limit, Offset, Page, Service, TheService, View, page
from ballast.errors import InvalidInputError, NotFoundError
from ballast.live import changes
from ballast.live.policy import Policy
from ballast.live.serving import MODEL_PREFIX, Served
from ballast.store.schema import DeploymentRow, VersionRow

router = APIRouter(prefix="/deployments", tags=["deployments"])


def a_name(example: str) -> Any:
    return Path(
        description="The deployment's name.",
        pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$",
        max_length=100,
        openapi_examples={"demo": Example(value=example)},
    )


Name = Annotated[str, a_name(examples.DEPLOYMENT)]


class DeploymentSummary(View):
    id: str
    """Its name."""
    model: str
    """The model's id."""
    challenger: str | None
    """The id of the model that is being compared."""
    version: int
    """Counts the deployment's changes, from 1."""
    created_at: datetime
    """When it was made."""


class Deployment(DeploymentSummary):
    policy: Policy | None
    """What turns a score into an action."""
    thresholds: dict[str, float] | None
    """The score from which each of the policy's actions is taken, with this model."""
    retention_days: float
    """How long a logged event is kept."""
    unlabelled_as_legitimate: bool | None
    """For history features: whether an event with no outcome after the label delay counts as legitimate."""
    rolls_back_to: str | None
    """The model before this one."""
    warnings: list[str]
    """What you should know before relying on it."""


class Version(View):
    version: int
    """Counts the deployment's changes, from 1."""
    created_at: datetime
    """When it was made."""
    key: str
    """The id of the key that made the change."""
    change: str
    """`created`, `changed`, `switched` or `rolled back`."""
    settings: dict[str, Any]
    """The deployment after it. These can be PUT again."""


@router.put("/{name}")
def put_deployment(
    service: TheService,
    caller: TheCaller,
    name: Name,
    change: Annotated[changes.Change, Body(openapi_examples=examples.DEPLOYMENTS)],
) -> Deployment:
    """Point a name at a model, or change its policy or challenger. The name then works wherever a model's id does."""
    if name.startswith(MODEL_PREFIX):
        raise InvalidInputError(f"name: only a model's id may begin with {MODEL_PREFIX}. Choose another.")
    changes.change(service.store, service.models, name, change, caller.id)
    return _described(service.serving.load(name))


@router.get("", openapi_extra=needs("predict"))
def list_deployments(
    service: TheService, caller: TheCaller, offset: Offset = 0, limit: Limit = 100
) -> Page[DeploymentSummary]:
    """Those that the key may use, newest first."""
    return page(service.store, DeploymentRow, DeploymentSummary, offset, limit, caller.models)


@router.get("/{name}", openapi_extra=needs("predict"))
def get_deployment(service: TheService, caller: TheCaller, name: Name) -> Deployment:
    """Its model, policy and thresholds."""
    caller.require_model(name)
    return _described(deployed(service, name))


@router.get("/{name}/history")
def get_deployment_history(service: TheService, name: Name, offset: Offset = 0, limit: Limit = 100) -> Page[Version]:
    """Every change, and who made it."""
    own = VersionRow.deployment == service.store.get(DeploymentRow, name).id
    latest = select(VersionRow).where(own).order_by(VersionRow.version.desc()).offset(offset).limit(limit)
    with service.store.transaction() as session:
        items = [*map(Version.model_validate, session.scalars(latest))]
        total = session.execute(select(func.count()).where(own)).scalar_one()
    return Page(items=items, total=total, offset=offset, limit=limit)


@router.post("/{name}/rollback")
def roll_back_deployment(
    service: TheService,
    caller: TheCaller,
    name: Name,
    asked: Annotated[changes.Forcible, Body(openapi_examples=examples.NOTHING)] = changes.Forcible(),  # noqa: B008
) -> Deployment:
    """Go back to the model before this one; a second call goes further back. The policy stays."""
    changes.roll_back(service.store, service.models, name, asked, caller.id)
    return _described(service.serving.load(name))


@router.delete("/{name}", status_code=204)
def delete_deployment(service: TheService, name: Name) -> None:
    """Removes the name, its history and its log of events. Its models stay."""
    changes.delete_deployment(service.store, name)
    with suppress(NotFoundError):
        service.serving.load(name)


def deployed(service: Service, name: str) -> Served:
    return Served.of(service.store.get(DeploymentRow, name), service.models)


def _described(served: Served) -> Deployment:
    row, actions = served.deployment, served.actions
    assert row is not None
    thresholds = None
    if actions is not None and actions.thresholds is not None:
        thresholds = dict(zip(actions.names, actions.thresholds, strict=False))
    return Deployment(
        **dict(DeploymentSummary.model_validate(row)),
        policy=row.policy,
        thresholds=thresholds,
        retention_days=row.retention_days,
        unlabelled_as_legitimate=row.unlabelled_as_legitimate,
        rolls_back_to=row.replaced[-1] if row.replaced else None,
        warnings=[] if actions is None else Policy.model_validate(row.policy).cautions(served.model, actions),
    )
