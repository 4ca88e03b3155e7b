"""Every `sh` block of the manual runs, in order, against the demo."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from services.config import Config
from tests.support.server import COMMAND, PATIENCE, environment

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def script_of(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S))


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
@pytest.mark.parametrize("page", [page for page in PAGES if script_of(page)], ids=name_of)
def test_the_examples_run(page, start_server, demo_backup, tmp_path):
    data_dir = tmp_path / "data"
    data_dir.mkdir()
    shutil.copy(demo_backup, data_dir / "termsift.db")
    server = start_server(data_dir=data_dir)
    variables = environment(data_dir=data_dir)
    variables["PATH"] = f"{COMMAND.parent}:{variables['PATH']}"
    script = script_of(page).replace("localhost:8000", server.url.removeprefix("http://"))
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=tmp_path,
        env=variables,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    assert '"type":"about:blank"' not in done.stdout
    assert '"state":"failed"' not in done.stdout


@pytest.fixture(scope="module")
def demo_backup(demo_server, tmp_path_factory):
    """A store that holds only the demo, so that no page depends on another."""
    folder = tmp_path_factory.mktemp("docs")
    demo_server.command("backup", folder / "demo.db")
    return folder / "demo.db"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ]


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "operations.md").read_text()
    assert [name for name in Config.model_fields if f"`{name.upper()}`" not in page] == []
