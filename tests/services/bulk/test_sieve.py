import json

import pytest

from services.bulk import shards
from services.errors import InvalidError, TermsiftError
from services.models.kind import kind_named
from services.scoring.table_file import map_table_file


def test_each_row_gets_what_the_models_answer(sift, corpus, rows, models):
    expected = [{} for _ in rows]
    for name, model in models.items():
        kind = kind_named(name)
        scorer = kind.load(map_table_file(model.tables).tables)
        for found, result in zip(
            expected, scorer.answer(kind.request(documents=rows)), strict=True
        ):
            found |= {key: value for key, value in result.items() if key != "id"}
    sifted = sift(corpus, kinds=list(models)).rows
    assert [row.pop("termsift") for row in sifted] == expected
    assert sifted == rows


def test_a_row_keeps_its_own_bytes(sift, tmp_path):
    row = b'{ "n": 123456789012345678901234567890, "x":1.10, "Text":"caf\\u00e9" '
    (tmp_path / "a.jsonl").write_bytes(b"\xef\xbb\xbf" + row + b"}\r\n")
    assert sift(tmp_path / "a.jsonl").output.startswith(row + b',"termsift":{')


def test_runs_can_be_chained(sift, corpus, tmp_path):
    (tmp_path / "once.jsonl").write_bytes(sift(corpus).output)
    twice = sift(tmp_path / "once.jsonl", kinds=["classifier"])
    assert twice.rows == sift(corpus, kinds=["filter", "classifier"]).rows


@pytest.mark.parametrize(
    "form", ['{"text": "a", "n": %d, "termsift": {}}', '[{"text": "a", "n": %d}]']
)
def test_a_row_that_is_written_anew_keeps_a_long_integer(sift, tmp_path, form):
    (tmp_path / "a.json").write_text(form % (2**100 + 1))
    assert sift(tmp_path / "a.json").rows[0]["n"] == 2**100 + 1


@pytest.mark.parametrize(
    "content", ['{"text": "a", "n": 1e999, "termsift": {}}', '[{"text": "a", "n": 1e999}]']
)
def test_a_row_that_cannot_be_written_anew_is_rejected(sift, tmp_path, content):
    (tmp_path / "a.json").write_text(content)
    assert sift(tmp_path / "a.json").tally.rejected == {"unreadable": 1}


def test_rows_are_kept_and_dropped_by_topic(sift, corpus):
    topics = {
        row["id"]: {score["topic"] for score in row["termsift"]["topics"]}
        for row in sift(corpus).rows
    }
    summary = sift(corpus, keep_topic=["billing", "bug"], drop_topic=["refund"])
    kept = [id for id, own in topics.items() if own & {"billing", "bug"} and "refund" not in own]
    refunds = sum("refund" in own for own in topics.values())
    assert kept
    assert [row["id"] for row in summary.rows] == kept
    others = len(topics) - len(kept) - refunds
    assert summary.tally.dropped == {"topic refund": refunds, "no topic to keep": others}
    assert sift(corpus, keep_topic=["bug"], threshold=0).tally.kept == len(topics)


def test_unusual_and_empty_rows_are_dropped_by_percentile(sift, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,Where is my order?\n2,xq zzkv wqjx pfft\n3,\n")
    summary = sift(tmp_path / "a.csv", kinds=["language-model"], max_percentile=90)
    assert [row["id"] for row in summary.rows] == ["1"]
    assert summary.tally.dropped == {"percentile": 1, "no words": 1}


def test_text_columns_are_joined(sift, tmp_path):
    (tmp_path / "a.csv").write_text("title,body\nCharged twice,My parcel is late\n")
    (tmp_path / "b.jsonl").write_text(json.dumps({"text": "Charged twice\nMy parcel is late"}))
    joined = sift(tmp_path / "a.csv", reading={"text_column": ["title", "body"]})
    assert joined.rows[0]["termsift"] == sift(tmp_path / "b.jsonl").rows[0]["termsift"]


def test_rejects_are_named_by_their_line_in_the_whole_input(sift, corpus, rows, monkeypatch):
    monkeypatch.setattr(shards, "MAX_ROW_LENGTH", 20_000)
    bad = [
        b"{",
        b"[]",
        b'{"text": null}',
        b'{"text": "\\ud83d"}',
        b'{"text": "\xff"}',
        b"x" * 50_000,
    ]
    bad.append(json.dumps({"text": "x" * 10_001}).encode())
    corpus.write_bytes(corpus.read_bytes() + b"\n" + b"\n".join(bad) + b'\n{"text": "last"}')
    summary = sift(corpus)
    assert [reject["line"] - len(rows) for reject in summary.rejects] == [2, 3, 4, 5, 6, 7, 8]
    assert summary.rejects[2]["row"] == '{"text": null}'
    assert summary.tally.rejected == {"unreadable": 5, "no text": 1, "too long": 1}
    assert summary.tally.kept == len(rows) + 1


def test_mistakes_are_refused_before_anything_is_written(sift, corpus, tmp_path):
    with pytest.raises(TermsiftError, match="biling"):
        sift(corpus, into=tmp_path / "out", keep_topic=["biling"])
    assert not (tmp_path / "out").exists()
    with pytest.raises(InvalidError, match="'id', 'text'"):
        sift(corpus, reading={"text_column": ["body"]})
    with pytest.raises(InvalidError, match="--language-model"):
        sift(corpus, max_percentile=50)
