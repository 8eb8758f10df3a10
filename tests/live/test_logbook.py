import asyncio

from ballast.live.logbook import Logbook
from ballast.store.deployments import OutdatedError


def appended(*requests):
    """What each request gets, and the commits that went through."""
    commits = []

    def commit(entries):
        if "outdated" in entries:
            raise OutdatedError
        commits.append(entries)
        return [entry.upper() for entry in entries]

    async def together():
        logbook = Logbook(commit)
        return await asyncio.gather(*map(logbook.append, requests), return_exceptions=True)

    return asyncio.run(together()), commits


def test_requests_that_wait_together_share_a_commit():
    assert appended(["a", "b"], ["c"]) == ([["A", "B"], ["C"]], [["a", "b", "c"]])


def test_an_outdated_request_fails_alone():
    (first, second, third), commits = appended(["a"], ["b", "outdated"], ["c"])
    assert (first, type(second), third, commits) == (["A"], OutdatedError, ["C"], [["a"], ["c"]])
