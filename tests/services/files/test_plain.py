import textwrap

from services.files import plain
from services.files.table import BadRow, Row


def test_paragraphs_keep_their_wrapped_lines_together():
    lines = ["\n", "The price of\r\n", "wheat rose.\r\n", " \r\n", "\n", "caf\udcff\n", "\n", "Oil"]
    first, second, third = plain.read_paragraphs(lines).rows
    assert (first, third) == (
        Row(2, {"text": "The price of\nwheat rose."}),
        Row(8, {"text": "Oil"}),
    )
    assert (type(second), second.line) == (BadRow, 6)


def test_wrapped_text_gets_a_warning_and_a_document_a_line_does_not(read, tickets):
    texts = [ticket["text"] for ticket in tickets[:60]]
    paragraphs = [textwrap.fill(" ".join(texts[at : at + 6]), 72) for at in range(0, 60, 6)]
    book = "\n\n".join(paragraphs)
    assert "paragraphs" in read(book, "book.txt")[1].warnings[0]
    documents, report = read(book, "book.txt", format="paragraphs")
    assert ([document.text for document in documents], report.warnings) == (paragraphs, [])
    assert not read("\n".join(texts), "lines.txt")[1].warnings
    assert read("", "empty.txt", format="paragraphs")[0] == []
