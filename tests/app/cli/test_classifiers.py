import csv
import json
from functools import partial

from tests.services.multitask.calls import calls
from tests.support.server import run_command


def test_train_evaluate_and_sift_a_table(tmp_path):
    termsift = partial(run_command, data_dir=tmp_path / "data")
    table = tmp_path / "calls.csv"
    with table.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, ["text", "type", "risk"])
        writer.writeheader()
        writer.writerows({"text": row["text"], **row["labels"]} for row in calls())
    columns = ["--label-columns", "type", "--label-columns", "risk"]

    refused = termsift("train", "classifier", "calls", table, check=False)
    assert refused.returncode != 0
    assert "--label-columns" in refused.stderr
    assert "macro f1" in termsift("train", "classifier", "calls", table, *columns).stdout
    report = json.loads(
        termsift("evaluate", "classifier", "calls", table, *columns, "--json").stdout
    )
    assert report["tasks"]["risk"]["confusion"] == {"high": {"high": 60}, "low": {"low": 60}}
    sifted = termsift("sift", "--classifier", "calls", input='{"text": "thick smoke"}\n')
    assert json.loads(sifted.stdout)["termsift"]["labels"]["type"]["label"] == "fire / smoke"
