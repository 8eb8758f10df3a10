"""Who is calling, and what they may do."""

import math
from dataclasses import dataclass
from time import monotonic
from typing import Annotated, Any

from fastapi import Depends, Request

from ballast.errors import BusyError, ForbiddenError, quoted
from ballast.store.database import Store
from ballast.store.keys import active_keys, digest
from ballast.store.schema import Scope

SCOPES: tuple[Scope, ...] = ("predict", "train", "admin")
"""Each includes those before it."""
USUAL_SCOPE: Scope = "train"
SCOPE_FIELD = "x-scope"


@dataclass
class Caller:
    id: str
    scope: Scope
    models: frozenset[str] | None = None
    rate: float | None = None
    _allowance: float = math.inf
    _last_call: float = -math.inf

    def count_request(self) -> None:
        """A token bucket."""
        if self.rate is not None:
            now = monotonic()
            self._allowance = min(self._allowance + (now - self._last_call) * self.rate, max(self.rate, 1))
            self._last_call = now
            if self._allowance < 1:
                wait = (1 - self._allowance) / self.rate
                raise BusyError(f"This key may make {self.rate:g} requests a second. Slow down.", wait)
            self._allowance -= 1

    def require(self, scope: Scope, what: str = "This") -> None:
        if SCOPES.index(self.scope) < SCOPES.index(scope):
            raise ForbiddenError(f"{what} needs a key with the scope {scope}, and this one has {self.scope}.")

    def require_model(self, name: str) -> None:
        if self.models is not None and name not in self.models:
            raise ForbiddenError(f"This key is limited to other models than {quoted(name)}.")


class Callers:
    """The keys that have been presented to this process, by digest, so that a request meets no database."""

    def __init__(self, store: Store, admin_key: str) -> None:
        self._store, self._admin = store, digest(admin_key.encode())
        self.known = {self._admin: Caller("admin", "admin")}

    def look_up(self, key_digest: str) -> Caller | None:
        for row in active_keys(self._store, [key_digest]):
            models = None if row.models is None else frozenset(row.models)
            caller = Caller(row.id, max(row.scopes, key=SCOPES.index), models, row.requests_per_second)
            return self.known.setdefault(key_digest, caller)
        return None

    def forget_revoked(self) -> None:
        if digests := set(self.known.copy()) - {self._admin}:
            for revoked in digests - {row.digest for row in active_keys(self._store, digests)}:
                self.known.pop(revoked, None)


def needs(scope: Scope) -> dict[str, Any]:
    """For a route's `openapi_extra`. A route that says nothing needs `train`."""
    return {SCOPE_FIELD: scope}


async def authorized(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    caller.require((request.scope["route"].openapi_extra or {}).get(SCOPE_FIELD, USUAL_SCOPE), "This route")
    return caller


TheCaller = Annotated[Caller, Depends(authorized)]
