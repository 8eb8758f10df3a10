"""A process learns of a deployment's changes a little late. This keeps it from logging events that would be lost."""

from datetime import timedelta

from sqlalchemy import Connection, bindparam, func, select

from ballast.errors import UnavailableError
from ballast.store.schema import DeploymentRow, VersionRow, now

SETTLING = timedelta(seconds=30)
"""For so long after a switch, events that the old model scored are taken into the new one's history."""

_IN_SERVICE = select(DeploymentRow.id, DeploymentRow.model).where(DeploymentRow.log == bindparam("log"))


class OutdatedError(UnavailableError):
    """Nothing was written. The same work succeeds with the deployment as it is now."""

    def __init__(self, message: str = "The deployment was changed or deleted just now. Try again.") -> None:
        super().__init__(message)


def require_in_service(connection: Connection, log: str, model: str) -> None:
    """In the transaction that logs the model's answers. One that was replaced just now may go on for a while."""
    if (deployment := connection.execute(_IN_SERVICE, {"log": log}).first()) is None:
        raise OutdatedError
    if deployment.model != model:
        switches = VersionRow.deployment == deployment.id, VersionRow.change != "changed"
        switched = connection.scalar(select(func.max(VersionRow.created_at)).where(*switches))
        if switched is None or switched < now() - SETTLING / 2:
            raise OutdatedError
