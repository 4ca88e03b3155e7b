import csv
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.documents import Document
from services.errors import InvalidError
from services.files import spreadsheet
from services.files.export import write_documents
from tests.services.files.reading import read_path

AWKWARD = [
    *("=1+1", "'=1", " -2", "@a", "\t", "'", "1.0", "007", "null", "[]", '["a"]', "a; b", "a,b"),
    *(
        "id",
        "Text",
        "topics",
        "label",
        "labels",
        "labels.x",
        "metadata",
        "1987",
        '"a"',
        "\r\n",
        "\0",
    ),
    *(
        "_x000D_",
        "_x005F_x000D_",
        "<r>a</r>",
        "<r> \r\0 _ </r>",
        "_x0041\r",
        "_\u2060x0041_",
        "&amp;",
        "\ufffe",
        "sep=;",
        spreadsheet.MARK,
    ),
]
texts = st.text(max_size=8) | st.sampled_from(AWKWARD)
names = texts.filter(str.strip)
numbers = st.integers(-(2**63), 2**63) | st.floats(allow_nan=False, allow_infinity=False)
values = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)
documents = st.builds(
    Document,
    id=names,
    text=texts,
    topics=st.none() | st.lists(names, max_size=3, unique_by=str.strip),
    judgements=st.dictionaries(names, st.booleans(), max_size=2),
    labels=st.dictionaries(names, names, max_size=2),
    metadata=st.dictionaries(texts, values, max_size=3),
)


def exported(folder, documents, format):
    path = folder / f"export.{format}"
    write_documents(lambda: iter(documents), format, path)
    return path


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx"])
@given(documents=st.lists(documents, max_size=4))
@settings(derandomize=True, deadline=None, max_examples=60)
def test_an_export_imports_again_unchanged(tmp_path_factory, format, documents):
    path = exported(tmp_path_factory.getbasetemp(), documents, format)
    assert read_path(path)[0] == documents


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx"])
def test_every_awkward_string_survives_in_every_place(tmp_path, format):
    documents = []
    for text in AWKWARD:
        name = text.strip() or "blank"
        labels = {"topics": [name], "judgements": {name: False}, "labels": {name: name}}
        documents.append(Document(id=name, text=text, metadata={text: text}, **labels))
    assert read_path(exported(tmp_path, documents, format))[0] == documents


def test_keys_past_the_last_column_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheet, "_MOST_COLUMNS_A_GROUP", 2)
    entries = dict.fromkeys("abcd", True)
    documents = [Document(id="1", text="x", judgements=entries, metadata=entries)]
    imported, report = read_path(exported(tmp_path, documents, "csv"))
    assert (imported, len(report.columns)) == (documents, 10)


def test_text_that_looks_like_a_number_is_written_plainly(tmp_path):
    documents = [Document(id="a", text="x", metadata={"year": "1987", "count": 3})]
    path = exported(tmp_path, documents, "csv")
    assert path.read_text(encoding="utf-8-sig").endswith(',"1987",3,""\n')
    assert read_path(path)[0] == documents


FORMULAS = [Document(id="-1", text="=1+1", topics=["@a"], metadata={"+b": "-c", "score": -0.5})]


def test_no_cell_of_a_csv_starts_a_formula(tmp_path):
    with exported(tmp_path, FORMULAS, "csv").open(encoding="utf-8-sig") as file:
        header, row = csv.reader(file)
    assert header == ["id", "text", "topics", "'+b", "score", spreadsheet.MARK]
    assert row == ["'-1", "'=1+1", "'@a", "'-c", "-0.5", ""]


def test_a_workbook_holds_no_formula(tmp_path):
    sheet = zipfile.Path(exported(tmp_path, FORMULAS, "xlsx"), "xl/worksheets/sheet1.xml")
    assert "<t>=1+1</t>" in sheet.read_text()
    assert "<f>" not in sheet.read_text()


def test_escaping_is_undone_only_in_our_own_exports(read):
    assert read("text,label\n'=1+1,a\n")[0][0].text == "'=1+1"


def test_a_text_too_long_for_excel_is_not_cut(tmp_path):
    with pytest.raises(InvalidError, match=r"'long'.*CSV"):
        exported(tmp_path, [Document(id="long", text="x" * 40_000)], "xlsx")
