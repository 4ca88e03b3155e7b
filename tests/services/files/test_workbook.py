import datetime
import zipfile
from contextlib import suppress

import pytest
import xlsxwriter

from services.errors import InvalidError, TooLargeError
from tests.services.files.reading import pairs, read_path


@pytest.fixture
def save(tmp_path):
    def save_sheets(corner=(0, 0), **sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as workbook:
            for name, rows in sheets.items():
                sheet = workbook.add_worksheet(name)
                for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                    sheet.write_row(corner[0] + number, corner[1], row)
        return path

    return save_sheets


def test_numbers_and_dates_read_as_they_are_shown(save):
    rows = [["id", "text", "label", "day"], [7.0, 42, 1.0, datetime.date(2024, 2, 1)]]
    (document,), _ = read_path(save(data=rows))
    assert (document.id, document.text, document.topics) == ("7", "42", ["1"])
    assert document.metadata == {"day": "2024-02-01"}


def test_the_sheet_with_the_text_is_found_and_the_others_are_named(save):
    path = save(empty=[], notes=[["Read me"]], first=[["text"], ["a"]], second=[["text"], ["b"]])
    documents, report = read_path(path)
    assert (pairs(documents), report.sheet) == ([("a", None)], "first")
    assert "'second'" in report.warnings[0]
    assert pairs(read_path(path, sheet="second")[0]) == [("b", None)]
    with pytest.raises(InvalidError, match="'notes', 'first'"):
        read_path(path, sheet="third")


def test_a_bad_row_is_named_by_its_number_in_the_sheet(save):
    path = save(corner=(3, 2), data=[["Title"], [], ["text", "wheat"], ["a", 1], ["b", "maybe"]])
    with pytest.raises(InvalidError, match="Row 8:"):
        read_path(path, topic_columns=["wheat"])


def test_a_workbook_is_measured_unpacked(save):
    path = save(data=[["text"], *([f"{number}{'x' * 30_000}"] for number in range(20))])
    assert path.stat().st_size < 100_000
    with pytest.raises(TooLargeError):
        read_path(path, max_bytes=100_000)


def test_one_far_cell_does_not_claim_all_memory(save):
    with pytest.raises(TooLargeError, match="too many cells"):
        read_path(save(data={0: ["text"], 1_000_000: [None] * 16_000 + ["far"]}))


def test_an_opendocument_sheet_is_read_and_measured_too(tmp_path):
    def save(gap):
        cell = '<table:table-cell office:value-type="string"><text:p>%s</text:p></table:table-cell>'
        down = f'<table:table-row table:number-rows-repeated="{gap}"><table:table-cell/>'
        right = f'<table:table-cell table:number-columns-repeated="{gap}"/>'
        with zipfile.ZipFile(tmp_path / "book.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            archive.writestr(
                "content.xml",
                f'<table:table table:name="data"><table:table-row>{cell % "text"}</table:table-row>'
                f"{down}</table:table-row><table:table-row>{cell % 'a'}{right}{cell % 'far'}"
                "</table:table-row></table:table>",
            )
        return tmp_path / "book.ods"

    assert pairs(read_path(save(gap=2), max_bytes=10**6)[0]) == [("a", None)]
    with pytest.raises(TooLargeError, match="too many cells"):
        read_path(save(gap=5000), max_bytes=10**6)


def test_a_workbook_damaged_anywhere_is_read_right_or_refused(save):
    path = save(data=[["text"], ["a"]])
    content = path.read_bytes()
    for position in range(8, len(content), 37):
        path.write_bytes(content[:position] + content[position + 3 :])
        with suppress(InvalidError):
            assert pairs(read_path(path)[0]) == [("a", None)]
