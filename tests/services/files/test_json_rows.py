import json

import pytest

from services.errors import InvalidError
from services.files import json_rows
from tests.services.files.reading import pairs, read_path

ROWS = [{"text": 'A "]," 밀', "topics": ["a"], "n": -1.5e3}, {"text": "B", "topics": []}]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
FORMS = {
    "lines": LINES,
    "lines from Windows": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "array": json.dumps(ROWS, ensure_ascii=False),
    "indented array": json.dumps(ROWS, indent=2),
}


@pytest.mark.parametrize("name", ["upload.json", "upload.jsonl", "upload"])
@pytest.mark.parametrize("form", FORMS)
def test_json_is_read_by_its_content(read, form, name):
    assert pairs(read(FORMS[form], name)[0]) == [(row["text"], row["topics"]) for row in ROWS]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"documents": ROWS, "next_cursor": None}),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
    ],
)
def test_a_request_body_and_indented_objects_are_read(read, content):
    assert len(read(content, "upload.json")[0]) == 2


def test_an_array_is_read_across_its_windows(read, monkeypatch):
    monkeypatch.setattr(json_rows, "BLOCK", 50)
    monkeypatch.setattr("services.files.formats.BLOCK", 50)
    rows = [{"text": "é" * length, "flag": False, "n": 1.25e-7} for length in range(1, 200)]
    documents, _ = read(json.dumps(rows, indent=1), "upload.json")
    assert [document.text for document in documents] == [row["text"] for row in rows]


@pytest.mark.parametrize("frame", ["{0}\n{0}\n{1}\n", "[{0},\n{0},\n{1}]"])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (r'{"text": "secret \ud83d"}', "lone surrogate"),
        ('{"text": "secret", "n": NaN}', "NaN"),
        ('{"text": "secret", "n": -Infinity}', "NaN"),
        ('{"text": "secret", "n": ' + "[" * 150 + "]" * 150 + "}", "nested"),
        ('{"text": "secret", "n": ' + "[" * 99_999 + "]" * 99_999 + "}", "nested"),
        ('{"text": "secret",}', "not valid JSON"),
        ('"secret"', "not a JSON object"),
        ('{"body": "secret"}', "no field 'text'"),
        ('{"text": ["secret"]}', "must be text"),
        ('{"text": "secret", "topics": [{}]}', "list of names"),
        ('{"text": "secret", "judgements": {"a": "perhaps"}}', "judgements.a"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_row_is_named_by_line_and_cause(read, frame, row, cause):
    with pytest.raises(InvalidError, match=rf"Line 3: .*{cause}") as refusal:
        read(frame.format('{"text": "fine"}', row), "upload.json")
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("content", ['[{"text": "a"}', '[{"text": "a"},', '[{"text": "a"}] [{}]'])
def test_an_array_that_is_cut_or_followed_by_more_is_refused(read, content):
    with pytest.raises(InvalidError, match="Line 1"):
        read(content, "upload.json", skip_bad_rows=True)


def test_json_is_utf8_unless_another_encoding_is_named(read):
    for encoding in ("cp1252", "utf-16"):
        content = '{"text": "café"}\n'.encode(encoding)
        with pytest.raises(InvalidError, match="et encoding"):
            read(content, "upload.jsonl")
        assert read(content, "upload.jsonl", encoding=encoding)[0][0].text == "café"


def test_a_field_gets_its_role_however_late_it_comes(read):
    unjudged = '{"text": "a"}\n' * 1500
    documents, _ = read(unjudged + '{"text": "b", "Label": 1}\n', "upload.jsonl")
    assert (documents[0].topics, documents[-1].topics) == (None, ["1"])


def test_a_late_rival_for_a_role_is_refused(read):
    with pytest.raises(InvalidError, match=r"Line 1501: .*topics_column"):
        read('{"text": "a", "label": "x"}\n' * 1500 + '{"text": "b", "topics": []}', "a.jsonl")


@pytest.mark.parametrize("field", ['"size": 1e999', '"metadata": {"sizes": [1, -1e999]}'])
def test_a_number_that_cannot_be_kept_is_refused(tmp_path, field):
    (tmp_path / "a.jsonl").write_text(f'{{"text": "a", "size": 1e308}}\n{{"text": "b", {field}}}')
    with pytest.raises(InvalidError, match="Line 2: metadata: a number is too large"):
        read_path(tmp_path / "a.jsonl")
