import csv
import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from services.errors import InvalidError
from services.files.decoding import BLOCK
from tests.services.files.reading import pairs, read_path

CLEAN = 'text,label\n"Crème brûlée, s\'il vous plaît",food\n"Say ""hi""",chat\n'
EXPECTED = [("Crème brûlée, s'il vous plaît", ["food"]), ('Say "hi"', ["chat"])]
SEMICOLONS = 'text;label\nCrème brûlée, s\'il vous plaît;food\n"Say ""hi""";chat\n'

SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,\n"),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "declared": "sep=;\n" + SEMICOLONS,
    "title": "Orders in May\n\n" + CLEAN,
    "padded title": "Orders in May,\n" + CLEAN,
    "header as typed": CLEAN.replace("text,label", "Text ,LABEL"),
    "spaces around topics": CLEAN.replace(",food", ", food").replace("chat", "chat "),
    "repeated header": CLEAN + "text,label\n",
}


@pytest.mark.parametrize("name", ["upload.csv", "upload.txt", "upload"])
@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, form, name):
    documents, _ = read(SAVED[form], name)
    assert pairs(documents) == EXPECTED


@given(
    st.lists(st.text('ab,;\t|"\r\n 한', min_size=1).filter(str.strip), min_size=1, max_size=6),
    st.sampled_from(",;|"),
)
@settings(derandomize=True, deadline=None)
def test_whatever_a_csv_writer_wrote_is_read_back(tmp_path_factory, texts, delimiter):
    content = io.StringIO()
    rows = [("label", "text"), *(("x", text) for text in texts)]
    csv.writer(content, delimiter=delimiter).writerows(rows)
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(content.getvalue().encode())
    assert [document.text for document in read_path(path, encoding="utf-8")[0]] == texts


def test_the_report_says_how_the_file_was_read(read):
    _, report = read("Title\ntext;topic;note\n똠방각하의 밀 가격이 올랐다;곡물;\n".encode("cp949"))
    assert (report.format, report.encoding, report.delimiter) == ("csv", "cp949", ";")
    assert (report.columns, report.rows) == (["text", "topic", "note"], 1)
    assert (report.roles.text_column, report.roles.topics_column) == (["text"], "topic")
    assert "above the header" in report.warnings[0]


def test_an_accent_far_into_the_file_decides_the_encoding(read):
    plain = f"{'word ' * 200},a\n" * (3 * BLOCK // 1000)
    documents, _ = read(f"text,label\n{plain}un café,b\n".encode("cp1252"))
    assert documents[-1].text == "un café"


@pytest.mark.parametrize("shift", range(-2, 3))
def test_lines_are_counted_across_the_end_of_the_first_block(read, shift):
    long = "x" * (BLOCK - len("text,label\r\n,a\r") + shift)
    with pytest.raises(InvalidError, match="Line 4:"):
        read(f"text,label\r\n{long},a\r\nfine,b\r\none,two,three\r\n")


def test_bytes_outside_the_named_encoding_are_refused_with_their_line(read):
    with pytest.raises(InvalidError, match=r"Line 3: .*set encoding"):
        read(b"text,label\nfine,a\ncaf\xe9,b\n", encoding="utf-8")


def test_quotes_between_tabs_are_text_when_they_do_not_balance(read):
    content = 'ham\t"Hello" she said\nspam\t"Win now\nham\tFine\nham\tA 12" record\n'
    documents, report = read(content, "sms.txt", header=False, text_column=["2"], topics_column="1")
    texts = [document.text for document in documents]
    assert texts == ['"Hello" she said', '"Win now', "Fine", 'A 12" record']
    assert report.quote == "none"


def test_two_stray_quotes_do_not_merge_rows_without_a_word(read):
    content = 'label,text\na,"Open\nb,Middle\nc,Twelve 12"\n'
    assert len(read(content.replace(",", "\t"))[0]) == 3
    assert "stray quote" in read(content)[1].warnings[0]


@pytest.mark.parametrize("row", ['"stray,a', "one,two,a", "alone", '"text" after,a'])
def test_a_bad_row_refuses_the_file_or_is_skipped_alone(read, row):
    content = f'text,label\n"two\nlines",a\n{row}\nlater,b\nlast,c\n'
    with pytest.raises(InvalidError, match=r"Line 4: .*skip_bad_rows"):
        read(content)
    documents, report = read(content, skip_bad_rows=True)
    assert [document.text for document in documents] == ["two\nlines", "later", "last"]
    assert (report.rows, report.rows_skipped, report.skipped[0].line) == (3, 1, 4)


def test_a_cell_that_reads_text_is_not_taken_for_the_header(read):
    with pytest.raises(InvalidError, match="'body', 'kind'"):
        read("body,kind\nhello,image\nworld,text\nagain,text\n")


def test_cells_in_unnamed_columns_are_counted_and_can_be_joined(read):
    content = "v1,v2,,\nham,whole,,\nspam,cut,short,\n"
    _, report = read(content, text_column=["v2"], topics_column="v1")
    assert "1 row, on line 3" in report.warnings[0]
    documents, _ = read(content, text_column=["v2", "3"], topics_column="v1")
    assert documents[1].text == "cut\nshort"


def test_columns_of_one_name_are_both_kept(read):
    (document,), report = read("text,label,note,note\nhello,a,first,second\n")
    assert document.metadata == {"note": "first", "note (4)": "second"}
    assert "Column 4" in report.warnings[0]


def test_a_single_column_keeps_its_commas(read):
    documents, _ = read("text\nHello, world\nBye\n")
    assert [document.text for document in documents] == ["Hello, world", "Bye"]


def test_a_long_text_fits_in_a_cell(read):
    (document,), _ = read(f"text,label\n{'x' * 6_000_000},a\n")
    assert len(document.text) == 6_000_000


def test_files_joined_with_their_byte_order_marks_repeat_no_header(read):
    documents, report = read("\ufefftext,label\na,b\n\ufefftext,label\nc,d\n")
    assert [document.text for document in documents] == ["a", "c"]
    assert "Repeats of the header" in report.warnings[0]
