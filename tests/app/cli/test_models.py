import json
import subprocess
import sys
from functools import partial

import pytest

from tests.support.server import run_command


@pytest.fixture
def termsift(tmp_path):
    return partial(run_command, data_dir=tmp_path / "data")


@pytest.fixture
def file(tmp_path, tickets):
    path = tmp_path / "tickets.jsonl"
    path.write_text("\n".join(map(json.dumps, tickets)))
    return path


def test_a_model_is_trained_evaluated_and_moved_without_a_server(termsift, file, tmp_path):
    options = ["--objective", '{"recall": 0.9}', "--topics", "bug", "--topics", "refund", "--json"]
    model = json.loads(termsift("train", "filter", "shop", file, *options).stdout)
    assert model["settings"]["objective"] == {"recall": 0.9}
    assert (model["version"], model["settings"]["topics"]) == (1, ["bug", "refund"])
    exported, elsewhere = tmp_path / "shop.termsift", tmp_path / "elsewhere"
    termsift("export", "filter", "shop", exported)
    assert "exists" in termsift("export", "filter", "shop", exported, check=False).stderr
    termsift("import", "filter", "shop", exported, "--data-dir", elsewhere)
    here = termsift("evaluate", "filter", "shop", file).stdout
    assert "refund" in here
    assert termsift("evaluate", "filter", "shop", file, "--data-dir", elsewhere).stdout == here


def test_a_running_server_sees_what_a_command_trained(server, name, tickets):
    server.api.upload(name, tickets)
    assert "f1" in server.command("train", "filter", name, "--dataset", name).stdout
    assert (
        server.api.ok("POST", f"/v1/filters/{name}/score", json={"documents": []})["version"] == 1
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "filter", "shop"], "dataset"),
        (["train", "filter", "shop", "--rounds", "many"], "rounds"),
        (["train", "filter", "no/slash"], "1 to 64"),
        (["backup", "nothing.db"], "is empty"),
        (["export", "thing", "shop", "file"], "language-model"),
        (["keys", "list", "--database-url", "mysql://me:secret@127.0.0.1/db"], "postgresql://"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(termsift, arguments, cause):
    done = termsift(*arguments, check=False)
    assert done.returncode
    assert cause in done.stderr
    assert "secret" not in done.stderr
    assert "File " not in done.stderr


def test_help_imports_nothing_heavy():
    code = "import sys; from app.cli import commands; commands.all_commands(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "sqlalchemy", "fastapi", "sklearn"} & set(modules)
