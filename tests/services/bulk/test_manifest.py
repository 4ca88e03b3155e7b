import gzip
import json
from dataclasses import replace

import pytest

from services.bulk.manifest import open_folder
from services.bulk.sources import find_sources
from services.errors import ConflictError, InvalidError


def written(folder):
    return b"".join(path.read_bytes() for path in sorted(folder.glob("*.jsonl")))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_shards_in_the_order_of_their_names_are_the_stream(sift, corpus, out, tmp_path):
    (tmp_path / "other").mkdir()
    namesake = tmp_path / "other" / corpus.name
    namesake.write_text('{"text": "the same name"}\n')
    assert sift(namesake, corpus, into=out).shards > 5
    assert written(out) == sift(namesake, corpus).output
    manifest = json.loads((out / "manifest.json").read_text())
    assert (manifest["finished"], manifest["models"]["filter"]["version"]) == (True, 1)


def test_a_shard_that_may_not_be_on_the_disk_gets_no_receipt(sift, corpus, out, monkeypatch):
    def fail(_url):
        raise OSError("the disk has failed")

    monkeypatch.setattr("services.bulk.manifest.sync", fail)
    with pytest.raises(OSError, match="disk has failed"):
        sift(corpus, into=out)
    manifest = json.loads((out / "manifest.json").read_text())
    assert (manifest["finished"], manifest["inputs"][0]["shards"]) == (False, {})


def test_a_rerun_does_only_what_is_missing_or_damaged(sift, corpus, out):
    corpus.write_text(corpus.read_text() + "broken\n")
    first = sift(corpus, into=out)
    expected, files = written(out), sorted(out.glob("*.jsonl"))
    (rejects,) = (out / "rejects").iterdir()
    expected_rejects = rejects.read_text()
    files[1].unlink()
    files[2].write_bytes(files[2].read_bytes()[:-1])
    rejects.unlink()
    (out / ".unfinished-1").touch()
    second = sift(corpus, into=out)
    assert (second.shards_skipped, second.tally) == (first.shards - 3, first.tally)
    assert (written(out), rejects.read_text()) == (expected, expected_rejects)
    assert not (out / ".unfinished-1").exists()


def test_a_failed_run_keeps_what_it_finished(sift, corpus, out, tmp_path):
    packed = gzip.compress(corpus.read_bytes())
    (tmp_path / "b.gz").write_bytes(packed[:-100])
    with pytest.raises(InvalidError):
        sift(corpus, tmp_path / "b.gz", into=out)
    assert json.loads((out / "manifest.json").read_text())["finished"] is False
    (tmp_path / "b.gz").write_bytes(packed)
    assert sift(corpus, tmp_path / "b.gz", into=out).shards_skipped > 10
    assert len(written(out).splitlines()) == 2 * len(corpus.read_bytes().splitlines())


def test_a_changed_input_leaves_nothing_of_the_old_one(sift, corpus, out):
    sift(corpus, into=out)
    for content in (corpus.read_text().replace("order", "ORDER"), '{"text": "short"}\n'):
        corpus.write_text(content)
        assert sift(corpus, into=out).shards_skipped == 0
        assert written(out) == sift(corpus).output


def test_other_options_or_another_model_of_one_name_start_again(sift, make_plan, corpus, out):
    sift(corpus, into=out)
    plan = make_plan(keep_topic=["bug"])
    assert sift(corpus, into=out, plan=plan).shards_skipped == 0
    assert written(out) == sift(corpus, plan=plan).output
    retrained = replace(plan, models={"filter": plan.models["filter"]._replace(id="another")})
    assert sift(corpus, into=out, plan=retrained).shards_skipped == 0


def test_a_folder_gathers_inputs_but_never_mixes_options(sift, corpus, out, tmp_path):
    (tmp_path / "more.txt").write_text("one more\n")
    sift(corpus, into=out)
    sift(tmp_path / "more.txt", into=out)
    with pytest.raises(ConflictError, match="other inputs"):
        sift(corpus, into=out, keep_topic=["bug"])
    assert written(out) == sift(corpus, tmp_path / "more.txt").output


def test_many_packed_inputs_make_a_shard_each(sift, corpus, out, tmp_path):
    for number in range(16):
        (tmp_path / f"{number:02}.gz").write_bytes(gzip.compress(corpus.read_bytes()))
    assert sift(tmp_path / "*.gz", into=out).shards == 16
    assert written(out) == sift(corpus).output * 16


def test_inputs_and_foreign_files_are_never_overwritten(sift, corpus, out, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    with pytest.raises(InvalidError, match="lies in the output folder"):
        sift(corpus, into=tmp_path / "link")
    out.mkdir()
    (out / "manifest.json").write_text('{"mine": true}')
    with pytest.raises(ConflictError, match="did not write"):
        sift(corpus, into=out)
    assert (out / "manifest.json").read_text() == '{"mine": true}'


def test_a_folder_takes_one_run_at_a_time(sift, make_plan, corpus, out):
    with open_folder(str(out), make_plan(), find_sources([str(corpus)])):
        (out / ".unfinished-1").touch()
        with pytest.raises(ConflictError, match="Another sift"):
            sift(corpus, into=out)
        assert (out / ".unfinished-1").exists()
    assert sift(corpus, into=out).tally.kept
