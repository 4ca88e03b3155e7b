import gzip

import pytest

from services.errors import InvalidError, NotFoundError, TooLargeError
from services.files import decoding
from services.files.documents import DocumentFile
from services.files.options import DocumentOptions
from services.files.preview import preview
from tests.services.files.reading import open_file, pairs, read_path


def topics(documents):
    return [document.topics for document in documents]


def test_names_that_look_like_nothing_or_a_number_stay_as_typed(read):
    documents, _ = read("id,text,label\n007,a,NA\n0,b,null\n,c,None\n1.0,d,1.10\n")
    assert [document.id for document in documents] == ["007", "0", None, "1.0"]
    assert topics(documents) == [["NA"], ["null"], ["None"], ["1.10"]]


def test_a_blank_label_is_unjudged_and_counted(read):
    content = "text,label\na,x\nb, \nc,[]\n"
    documents, report = read(content)
    assert (topics(documents), report.blank_label_cells) == ([["x"], None, []], 1)
    assert topics(read(content, blank="negative")[0]) == [["x"], [], []]


def test_a_cell_of_unknown_parts_is_one_topic_with_a_warning(read):
    documents, report = read('text,label\na,"Paris, Texas"\nb,Rome\n')
    assert documents[0].topics == ["Paris, Texas"]
    assert "topic_separator" in report.warnings[0]


def test_a_cell_of_known_topics_needs_a_separator(read):
    content = 'text,label\na,"billing, refund"\nb,billing\n'
    with pytest.raises(InvalidError, match=r"Line 2: .*topic_separator"):
        read(content)
    assert read(content, topic_separator=",")[0][0].topics == ["billing", "refund"]
    assert read(content, topic_separator="none")[0][0].topics == ["billing, refund"]


@pytest.mark.parametrize("cell", ['"[""a"", ""b""]"', "\"['a', 'b']\"", "['a' 'b']"])
def test_a_list_written_into_a_cell_is_a_list(read, cell):
    assert topics(read(f"text,topics\nx,{cell}\ny,[draft]\n")[0]) == [["a", "b"], ["[draft]"]]


def test_a_column_of_verdicts_speaks_for_its_own_topic_only(read):
    content = "text,wheat,corn\na,1,0\nb,,TRUE\n"
    documents, report = read(content, topic_columns=["wheat", "corn"])
    assert [each.judgements for each in documents] == [
        {"wheat": True, "corn": False},
        {"corn": True},
    ]
    assert (topics(documents), report.blank_label_cells) == ([None, None], 1)
    documents, _ = read(content, topic_columns=["wheat"], blank="negative")
    assert documents[1].judgements == {"wheat": False}
    with pytest.raises(InvalidError, match="Line 4: column 'wheat'"):
        read(content + "c,2,0\n", topic_columns=["wheat"])


def test_named_columns_take_their_roles_and_the_rest_is_metadata(read):
    (first, empty), report = read(
        "key,title,abstract,label,year\n1,Wheat,Prices rose,2.0,1987\n2,,,,1988\n",
        text_column=["title", "Abstract"],
        id_column="key",
        id_prefix="old-",
        label_columns=["label"],
    )
    assert (first.id, first.text, first.topics) == ("old-1", "Wheat\nPrices rose", None)
    assert (first.labels, first.metadata) == ({"label": "2"}, {"year": "1987"})
    assert (empty.text, empty.labels) == ("", {})
    assert "without text" in report.warnings[0]


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "text,kind\nx,y\n"), ("a.jsonl", '{"text": "x", "kind": "y"}')]
)
def test_labels_are_not_missed_without_a_word(read, name, content):
    assert "'kind'" in read(content, name)[1].warnings[0]
    with pytest.raises(InvalidError, match=r"no column 'knid'.*topics_column.*'text', 'kind'"):
        read(content, name, topics_column="knid")


def test_a_file_without_a_header_is_not_quoted_in_its_refusal(read):
    with pytest.raises(InvalidError, match="set header to false") as refusal:
        read("ham\tA private message that goes on for quite a while\nspam\tWin\n", "sms.txt")
    assert "private" not in str(refusal.value)


def test_fasttext_lines_have_any_number_of_labels(read):
    documents, report = read("__label__a __label__b One, two\nThree __label__c\nFour\n", "a.txt")
    assert pairs(documents) == [("One, two", ["a", "b"]), ("Three", ["c"]), ("Four", None)]
    assert report.format == "fasttext"


def test_plain_text_is_a_document_a_line(read):
    documents, _ = read('Well, "one\n\nTwo,\u2028three\r\n', "a.txt")
    assert pairs(documents) == [('Well, "one', None), ("Two,\u2028three", None)]


def test_a_folder_has_a_subfolder_for_each_topic(tmp_path):
    files = {"b/1.txt": "Un café crème", "a/deep/1.txt": "One\nTwo", "a/.DS_Store": "", "x": "Top"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode("cp1252"))
    documents, _ = read_path(tmp_path)
    assert pairs(documents) == [("One\nTwo", ["a"]), ("Un café crème", ["b"]), ("Top", None)]
    assert documents[0].id == "a/deep/1.txt"


def test_the_uploaded_name_counts_and_progress_rises(tmp_path):
    spooled = tmp_path / "spooled"
    spooled.write_bytes(gzip.compress(f"left, {'right ' * 100}\n".encode() * 8000))
    file = DocumentFile(spooled, DocumentOptions(), name="a.txt.gz", max_bytes=2**30)
    shares = [file.share_read for _ in file]
    assert shares == sorted(shares)
    assert 0.3 < shares[4000] < 0.7
    assert (file.share_read, file.report.format) == (1, "text")


def test_size_is_judged_after_unpacking_and_before_the_first_row(tmp_path):
    path = tmp_path / "a.csv.gz"
    path.write_bytes(gzip.compress(b"text\n" + b"a\n" * 1_000_000))
    with pytest.raises(TooLargeError, match="100,000 bytes"):
        next(iter(open_file(path, max_bytes=100_000)))


def test_a_line_has_a_limit(read, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_ROW_LENGTH", 2 * decoding.BLOCK)
    with pytest.raises(TooLargeError, match="Line 2"):
        read("short\n" + "x" * 4 * decoding.BLOCK, "a.txt")


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(b"text\nhello\n" * 100)[:-12],
        b"PK\x03\x04 is no workbook",
        b"PAR1\x15 is no Parquet",
        b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9,
    ],
)
def test_a_damaged_or_foreign_file_is_refused(read, content):
    with pytest.raises(InvalidError):
        read(content, "upload")


def test_an_empty_file_says_so_and_a_missing_one_is_named(read, tmp_path):
    assert read("")[1].warnings == ["The file holds no documents."]
    with pytest.raises(NotFoundError, match=r"absent\.csv"):
        read_path(tmp_path / "absent.csv")


def test_only_the_first_skipped_rows_are_listed(read):
    _, report = read("text,label\nfine,a\n" + "bad\n" * 150, skip_bad_rows=True, delimiter=",")
    assert (report.rows, report.rows_skipped, len(report.skipped)) == (1, 150, 100)


def test_a_preview_needs_no_text_column(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("Survey\nQ;A;label\n" + "Why, though?;Because;0\n" * 50)
    shown = preview(path, DocumentOptions(), max_bytes=2**20)
    assert (shown.file.columns, len(shown.rows)) == (["Q", "A", "label"], 10)
    assert (shown.roles.text_column, shown.roles.topics_column) == ([], "label")
    assert shown.rows[0]["Q"] == "Why, though?"
