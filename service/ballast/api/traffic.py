"""The outermost layer: each request gets an id, and is counted, timed and logged."""

import itertools
import logging
import re
import secrets
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from time import perf_counter

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ballast.logs import request_id

HEADER = b"x-request-id"
USABLE_ID = re.compile(rb"[\w.:=/+-]{1,128}")
METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
PROBES = {"/health", "/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready"}
ROUTINE = PROBES | {"/predict", "/v2/models/{name}/infer", "/v2/models/{name}/versions/{version}/infer", "/metrics"}
"""So frequent that a success is logged only at the level debug."""
BUCKETS = (0.00025, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30)

TALLIES: dict[tuple[str, str, int], list[float]] = defaultdict(lambda: [0.0] * (len(BUCKETS) + 2))
"""By method, route and status: the requests in each bucket, then their seconds. Only the event loop writes here, so it
needs none of the locks of prometheus-client's own counters, which slow a one-row request."""

logger = logging.getLogger("ballast.requests")


class Traffic:
    def __init__(self, app: ASGIApp) -> None:
        self.app, self._prefix, self._numbers = app, secrets.token_hex(6).encode(), itertools.count()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        began, status = perf_counter(), 499  # as proxies log a caller who left before the reply
        headers = scope["by_name"] = dict(scope["headers"])
        identifier = headers.get(HEADER)
        if identifier is None or not USABLE_ID.fullmatch(identifier):
            identifier = b"%b-%d" % (self._prefix, next(self._numbers))
        request_id.set(identifier.decode())

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], (HEADER, identifier)]
            await send(message)

        try:
            await self.app(scope, receive, sending)
        finally:
            _record(scope, status, perf_counter() - began)


def _record(scope: Scope, status: int, seconds: float) -> None:
    # The route's pattern, not the path: a path may hold a user's value, and would make a series for each.
    route = scope["path"] if scope["path"] in ROUTINE else getattr(scope.get("route"), "path", "other")
    method = scope["method"] if scope["method"] in METHODS else "other"
    tally = TALLIES[method, route, status]
    tally[bisect_left(BUCKETS, seconds)] += 1
    tally[-1] += seconds
    level = logging.ERROR if status >= 500 else logging.DEBUG if status < 400 and route in ROUTINE else logging.INFO
    if logger.isEnabledFor(level):
        key = getattr(scope.get("caller"), "id", None)
        fields = {"method": method, "route": route, "status": status, "ms": round(1000 * seconds, 2), "key_id": key}
        logger.log(level, "request", extra={"fields": fields})


def request_metrics() -> Iterator[Metric]:
    requests = CounterMetricFamily("ballast_requests", "Requests answered.", labels=["method", "route", "status"])
    times = HistogramMetricFamily("ballast_request_seconds", "Time to answer a request.", labels=["method", "route"])
    by_route: dict[tuple[str, str], list[list[float]]] = defaultdict(list)
    for (method, route, status), tally in TALLIES.copy().items():
        requests.add_metric([method, route, str(status)], sum(tally[:-1]))
        by_route[method, route].append(tally)
    for labels, tallies in by_route.items():
        *counts, seconds = map(sum, zip(*tallies, strict=True))
        times.add_metric(
            labels, [*zip([*map(str, BUCKETS), "+Inf"], itertools.accumulate(counts), strict=True)], seconds
        )
    yield from (requests, times)
