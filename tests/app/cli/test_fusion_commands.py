import json
from functools import partial

from tests.services.fusion.panels import simulate
from tests.support.server import run_command


def test_train_on_a_long_table_then_evaluate_and_fuse_a_wide_one(tmp_path):
    command = partial(run_command, data_dir=tmp_path / "data")
    train, test = (simulate(200, [0.85, 0.8, 0.7], seed=seed) for seed in (0, 1))
    long, wide = tmp_path / "long.csv", tmp_path / "wide.csv"
    rows = [
        f"t{i['id']},{s},{i['outputs'][s]},{i['label']}" for s in train[0]["outputs"] for i in train
    ]
    long.write_text("\n".join(["item,source,output,label", *rows]))
    rows = [",".join([item["id"], item["label"], *item["outputs"].values()]) for item in test]
    wide.write_text("\n".join(["item,label,s0,s1,s2", *rows]))

    assert "the best source" in command("train", "fusion", "pets", long, "--method", "map").stdout
    measured = json.loads(command("evaluate", "fusion", "pets", wide, "--json").stdout)
    results = list(map(json.loads, command("fuse", "pets", wide).stdout.splitlines()))
    assert [result["id"] for result in results] == [item["id"] for item in test]
    wrong = sum(a["label"] != b["label"] for a, b in zip(results, test, strict=True))
    assert (measured["error"], measured["items_in_training"]) == (wrong / 200, 0)
