"""The steps of the Dockerfile and the commands of the compose file, run without Docker."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.postgres import free_port
from tests.support.server import Server, environment

pytestmark = pytest.mark.installs

ROOT = Path(__file__).parents[2]
INSTRUCTIONS = re.findall(
    r"^([A-Z]+) (.*)", (ROOT / "Dockerfile").read_text().replace("\\\n", ""), re.M
)
SECRETS = {"TERMSIFT_API_KEY": "key for the test", "POSTGRES_PASSWORD": "p@ss/word"}


def arguments_of(instruction):
    return [arguments for name, arguments in INSTRUCTIONS if name == instruction]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The command of a wheel that is installed outside the checkout, as the image has it."""
    folder = tmp_path_factory.mktemp("image")
    source, venv = folder / "source", folder / "venv"
    source.mkdir()
    context = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M)
    subprocess.run(["cp", "-r", *context, source], cwd=ROOT, check=True)
    variables = environment() | {"VENV": str(venv)}
    variables["PATH"] = f"{venv}/bin:{variables['PATH']}"
    for step in arguments_of("RUN"):
        if not step.startswith("useradd"):
            subprocess.run(["sh", "-c", step], cwd=source, env=variables, check=True)
    return venv / "bin" / "termsift"


def test_the_wheel_runs_the_demo(installed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Server("serve", "--demo", program=installed, data_dir=tmp_path, warm_up=True) as server:
        body = {"documents": [{"text": "I was charged twice for my order"}]}
        (result,) = server.api.ok("POST", "/v1/filters/demo/score", json=body)["results"]
        assert result["topics"][0]["topic"] == "billing"
        assert server.api.get("/").status_code == server.api.get("/docs").status_code == 200


def test_the_composed_services_train_and_score(installed, postgres, tickets, tmp_path, monkeypatch):
    text = re.sub(
        r"\$\{(\w+):\?[^}]*\}",
        lambda name: SECRETS[name[1]],
        (ROOT / "docker-compose.yml").read_text(),
    )
    services, url, port = yaml.safe_load(text)["services"], postgres.new_database(), free_port()

    def start(name):
        variables = services[name]["environment"]
        assert variables["PGPASSWORD"] == services["database"]["environment"]["POSTGRES_PASSWORD"]
        return Server(
            *services[name]["command"],
            program=installed,
            api_key=variables["TERMSIFT_API_KEY"],
            database_url=url,
            data_dir=tmp_path / name,
            port=port,
        )

    def is_healthy():
        (check,) = arguments_of("HEALTHCHECK")
        command = json.loads(check.partition(" CMD ")[2])
        return subprocess.run(command, env=environment(port=port)).returncode == 0

    monkeypatch.chdir(tmp_path)
    assert not is_healthy()
    with start("api") as server, start("worker"):
        assert is_healthy()
        assert server.api.get("/v1/datasets", headers={"Authorization": ""}).status_code == 401
        server.api.upload("shop", tickets)
        assert server.api.result("/v1/filters/shop/train", {"dataset": "shop"})["active"]
