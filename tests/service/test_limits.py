"""Past a limit the refusal is clear, and the server's processes need little memory to give it."""

import gzip
import io
import json
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from tests.server import KEY, eventually, gone, ok, refusal, running_server
from tests.support import blobs, frame_of

MB = 2**20
HEADROOM = 400 * MB


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"max_upload_bytes": 8 * MB, "max_request_bytes": 2 * MB, "max_request_rows": 500}
    limits |= {"max_columns": 20, "max_cell_length": 100, "max_json_depth": 5}
    with running_server(tmp_path_factory.mktemp("strict"), workers=1, **limits) as server:
        server.model = server.train(server.upload(frame_of(*blobs((80, 20)))))["model"]
        if hasattr(psutil, "RLIMIT_DATA"):
            for process in (psutil.Process(server.process.pid), *helpers(server)):
                process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + HEADROOM,) * 2)
        yield server
        assert "failed with" not in server.log.read_text()


def helpers(server):
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if not child.children() and "spawn_main" in str(child.cmdline())]


def has_other_threads(process):
    with suppress(psutil.NoSuchProcess):
        return process.num_threads() > 1


def bomb(kind):
    """A gigabyte of rows in a megabyte or two."""
    rows = b"1,2\n" * (4 * MB)
    if kind == "gzip":
        return gzip.compress(b"a,b\n") + gzip.compress(rows) * 64
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:  # noqa: SIM117
        with archive.open("table.csv", "w") as member:
            for _ in range(40):
                member.write(rows)
    return buffer.getvalue()


UPLOADS = {
    "size": (lambda: b"1,2\n" * (3 * MB), "limit"),
    "size after gzip": (lambda: bomb("gzip"), "limit"),
    "size after zip": (lambda: bomb("zip"), "limit"),
    "columns": (lambda: b",".join(b"c%d" % i for i in range(21)) + b"\n" + b"1," * 20 + b"1\n", "21 columns"),
    "cell": (lambda: b"a,b\n1," + b"x" * 101 + b"\n", "100"),
    "depth": (lambda: b'[{"a": ' + b"[" * 10 + b"]" * 10 + b"}]", "5"),
}


@pytest.mark.parametrize("case", UPLOADS)
def test_an_upload_past_a_limit_is_refused_and_leaves_nothing(strict, case):
    make, words = UPLOADS[case]
    reply = strict.post("/datasets", files={"file": ("table", make())})
    assert reply.status_code in (413, 422)
    assert words in refusal(reply, reply.status_code)
    assert not list(strict.data_dir.glob("scratch/*"))


@pytest.mark.parametrize("route", ["/predict", "/evaluate"])
def test_a_request_past_a_limit_is_refused(strict, route):
    def post(rows):
        return strict.post(route, content=f'{{"model": "{strict.model}", "rows": {rows}}}')

    row = {"x0": 1, "x1": 1, "x2": 1, "x3": 1, "y": "c0"}
    assert post(json.dumps([row | {"more": [[1]]}] * 500)).is_success
    assert "500 rows" in refusal(post(json.dumps([row] * 501)), 413)
    assert "500 rows" in refusal(post("[" + "{}," * 600_000 + "{}]"), 413)
    assert "limit" in refusal(post(" " * 3 * MB + "[]"), 413)
    assert "5 deep" in refusal(post(json.dumps([row | {"more": [[[1]]]}])), 422)
    table = {"params": {"model": strict.model}}
    assert "500 rows" in refusal(strict.post(route, content="x0,x1,x2,x3,y\n" + "1,2,3,4,c0\n" * 501, **table), 413)
    refusal(strict.post(route, content=bomb("gzip"), **table), 413)


def start_upload(server):
    connection = socket.create_connection((server.base_url.host, server.base_url.port))
    head = f"POST /datasets HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\nContent-Length: 1000000\r\n"
    part = '--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n' + "1,2\n" * 50_000
    connection.sendall(f"{head}Content-Type: multipart/form-data; boundary=b\r\n\r\n{part}".encode())
    eventually(lambda: list(server.data_dir.glob("scratch/*/file")))
    return connection


def test_an_interrupted_upload_leaves_nothing(server):
    before = ok(server.get("/datasets"))["total"]
    start_upload(server).close()
    eventually(lambda: not list(server.data_dir.glob("scratch/*")))
    assert ok(server.get("/datasets"))["total"] == before


@pytest.mark.slow
def test_an_upload_cut_off_by_the_servers_death_is_cleared_after_a_restart(tmp_path):
    with running_server(tmp_path, workers=0) as server, start_upload(server):
        server.process.kill()
    assert list(server.data_dir.glob("scratch/*"))
    with running_server(tmp_path, workers=1) as server:
        eventually(lambda: not list(server.data_dir.glob("scratch/*")))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('--b\r\nContent-Disposition: form-data; name="file"\r\n\r\na,b\n1,2\n', "cut short"),
        ('--b\r\nContent-Disposition: form-data; name="separator"\r\n\r\n;\r\n--b--\r\n', "file: the field is missing"),
        ('--b\r\nContent-Disposition: form-data; name="file"\r\n\r\na\r\n' * 2 + "--b--\r\n", "given twice"),
        ("--b\r\nnot a header\r\n\r\n", "malformed"),
    ],
)
def test_a_broken_form_is_named(server, body, words):
    reply = server.post("/datasets", content=body, headers={"Content-Type": "multipart/form-data; boundary=b"})
    assert words in refusal(reply, 422)
    assert "curl -F" in refusal(server.post("/datasets", content="a,b\n1,2\n"), 422)


def test_one_row_is_answered_while_every_helper_is_stuck_and_a_dead_helper_is_replaced(server, table, model):
    stuck = helpers(server)
    for process in stuck:
        process.suspend()
    with ThreadPoolExecutor(1) as beside:
        upload = beside.submit(server.post, "/datasets", files={"file": ("a.csv", table.write_csv())})
        eventually(lambda: list(server.data_dir.glob("scratch/*/file")))
        for _ in range(50):
            assert server.predict(model, table.head(1).to_dicts())["predictions"]
        assert not upload.done()
        for process in stuck:
            process.kill()
        assert "died" in refusal(upload.result(), 503)
    # Its parent can tell that a process has died only once its last thread has.
    eventually(lambda: gone(stuck) and not any(map(has_other_threads, stuck)))
    for _ in stuck:
        server.upload(table)
