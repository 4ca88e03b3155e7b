import gzip
import json
import subprocess
from functools import partial
from importlib.resources import files

import psutil
import pytest

from tests.support.server import COMMAND, environment, eventually, run_command

TICKETS = files("services.demo") / "tickets.jsonl"


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("sift") / "data"
    run_command("train", "filter", "tickets", TICKETS, data_dir=data_dir)
    return data_dir


@pytest.fixture
def sift(data_dir):
    return partial(run_command, "sift", "--filter", "tickets@1", data_dir=data_dir)


def test_rows_pass_from_standard_input_to_standard_output(sift, tmp_path):
    table = "id,text\n1,I was charged twice for my order\n2,Lovely weather\n3,one,too many\n"
    done = sift("--keep-topic", "billing", "--rejects", tmp_path / "rejects", input=table)
    (row,) = map(json.loads, done.stdout.splitlines())
    assert (row["id"], row["termsift"]["topics"][0]["topic"]) == ("1", "billing")
    assert "Kept 1 of 3 rows.\n  1 dropped: no topic to keep\n  1 rejected" in done.stderr
    assert json.loads((tmp_path / "rejects").read_text())["line"] == 4


def test_an_input_is_not_taken_for_the_rejects(sift, tmp_path):
    (tmp_path / "a.txt").write_text("hello\n")
    done = sift(tmp_path / "a.txt", "--rejects", tmp_path / "a.txt", check=False)
    assert (done.returncode, (tmp_path / "a.txt").read_text()) == (1, "hello\n")


def test_a_killed_run_leaves_no_process_and_is_resumed(sift, data_dir, tmp_path):
    packed = gzip.compress(TICKETS.read_bytes() * 3, compresslevel=0)
    for number in range(60):
        (tmp_path / f"{number:02}.gz").write_bytes(packed)
    out = tmp_path / "out"
    arguments = [tmp_path / "*.gz", "-o", out, "--workers", "2"]
    command = [COMMAND, "sift", "--filter", "tickets", *arguments]
    with subprocess.Popen(command, env=environment(data_dir=data_dir)) as process:
        eventually(lambda: _has_receipts(out / "manifest.json") or process.poll() is not None)
        children = psutil.Process(process.pid).children()
        process.kill()
    assert len(children) == 1
    eventually(lambda: not any(map(_is_running, children)), seconds=30)
    assert "of 60 shards were already finished" in sift(*arguments).stderr
    (content,) = {path.read_bytes() for path in out.glob("*.jsonl")}
    assert len(content.splitlines()) == 3 * len(TICKETS.read_bytes().splitlines())
    assert len({path.name for path in out.iterdir()} - {"manifest.json", ".lock"}) == 60


def _has_receipts(manifest):
    return manifest.exists() and "tally" in manifest.read_text()


def _is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
