import bz2
import csv
import gzip
import io
import json
import lzma
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pytest

from services.bulk import shards, sources
from services.bulk.options import InputOptions
from services.bulk.places import public
from services.bulk.sources import find_sources
from services.errors import InvalidError, NotFoundError


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, ["id", "text"], delimiter=";")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def as_json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def as_parquet(rows):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    file = io.BytesIO()
    parquet.write_table(pyarrow.Table.from_pylist(rows), file, row_group_size=20)
    return file.getvalue()


def zstandard(content):
    compress = fsspec.compression.compr.get("zstd") or pytest.skip("Zstandard is not installed")
    file = io.BytesIO()
    with compress(file, mode="wb") as packed:
        packed.write(content)
    return file.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zstandard])
@pytest.mark.parametrize("write", [as_json_lines, as_csv, as_parquet])
def test_any_input_is_cut_up_and_gives_the_same_rows(sift, corpus, rows, tmp_path, write, pack):
    (tmp_path / "input").write_bytes(pack(write(rows)))
    summary = sift(tmp_path / "input")
    assert summary.rows == sift(corpus).rows
    assert summary.shards > 5


@pytest.mark.parametrize("step", range(1, 12))
def test_spans_hold_each_line_once_wherever_they_are_cut(tmp_path, monkeypatch, step):
    monkeypatch.setattr(shards, "SHARD_BYTES", step)
    content = b"a\n\n\nbcd\r\nefghijklm\nn"
    (tmp_path / "a.jsonl").write_bytes(b"\xef\xbb\xbf" + content)
    (source,), options = find_sources([str(tmp_path / "a.jsonl")]), InputOptions()
    cuts = shards.cut(source, options, to_files=False, whole=False)
    lines = [
        line for shard in cuts for batch in shards.read_shard(shard, options) for _, line in batch
    ]
    assert lines == content.splitlines(keepends=True)


def test_a_bad_row_of_a_table_is_rejected_with_its_line(sift, tmp_path):
    (tmp_path / "a.csv").write_bytes(b'id,text\n1,"two\nlines"\n2,a,b\n3,caf\xe9\n4,fine\n')
    summary = sift(tmp_path / "a.csv")
    assert ([reject["line"] for reject in summary.rejects], summary.tally.kept) == ([4, 5], 2)
    assert sift(tmp_path / "a.csv", reading={"encoding": "cp1252"}).rows[1]["text"] == "café"


def test_an_input_that_is_cut_short_or_absent_fails_the_run(sift, corpus, tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(corpus.read_bytes())[:-100])
    with pytest.raises(InvalidError, match=r"cut\.gz cannot be read"):
        sift(tmp_path / "cut.gz")
    with pytest.raises(NotFoundError, match="No file matches"):
        sift(corpus, tmp_path / "*.csv")


def test_globs_folders_and_links_name_each_file_once(tmp_path):
    for name in ("b.jsonl", "a[1].jsonl", "_SUCCESS"):
        (tmp_path / name).write_text("{}\n")
    (tmp_path / "c.jsonl").symlink_to(tmp_path / "b.jsonl")
    patterns = [f"{tmp_path}/a[1].jsonl", f"{tmp_path}/*.jsonl", str(tmp_path)]
    assert [source.size for source in find_sources(patterns)] == [3, 3]


def test_urls_are_read_and_written(sift, corpus, name):
    memory = fsspec.filesystem("memory")
    memory.pipe(f"/{name}/in/a.jsonl", corpus.read_bytes())
    sift(f"memory://{name}/in/*.jsonl", into=f"memory://{name}/out")
    written = map(memory.cat_file, sorted(memory.glob(f"/{name}/out/*.jsonl")))
    assert b"".join(written) == sift(corpus).output


@pytest.mark.parametrize("takes_ranges", [True, False])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_web_server_is_read(sift, corpus, pack, takes_ranges, monkeypatch):
    pytest.importorskip("aiohttp")
    monkeypatch.setattr(sources, "BLOCK", 1000)
    monkeypatch.setattr(fsspec.filesystem("http"), "block_size", 1000)
    content = pack(corpus.read_bytes())

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if not self.path.startswith("/a.jsonl"):
                self.send_error(404)
                return b""
            wanted = takes_ranges and re.fullmatch(
                r"bytes=(\d+)-(\d+)", self.headers["Range"] or ""
            )
            body = content[int(wanted[1]) : int(wanted[2]) + 1] if wanted else content
            self.send_response(206 if wanted else 200)
            self.send_header("Content-Length", len(body))
            if takes_ranges:
                self.send_header("Accept-Ranges", "bytes")
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}"
        try:
            assert sift(f"{address}/a.jsonl?signature=secret").output == sift(corpus).output
            with pytest.raises(NotFoundError, match=r"b\.jsonl\.$"):
                sift(f"{address}/b.jsonl?signature=secret")
        finally:
            server.shutdown()


def test_a_url_is_shown_without_its_secrets():
    assert public("https://me:secret@host/a.jsonl?signature=secret") == "https://host/a.jsonl"


def test_a_wrong_encoding_stops_the_run(sift, tmp_path):
    (tmp_path / "a.jsonl").write_bytes('{"text": "배송"}\n'.encode("cp949") * 30)
    with pytest.raises(InvalidError, match=r"line 1: .*set encoding"):
        sift(tmp_path / "a.jsonl")


def test_what_was_left_out_of_a_table_is_said(sift, tmp_path):
    (tmp_path / "a.csv").write_text("A title\nid,text\n1,hello\n")
    summary = sift(tmp_path / "a.csv")
    assert summary.tally.rows == 1
    assert "above the header" in summary.warnings[0]


def test_a_sentence_with_a_comma_is_no_table_and_may_come_through_a_pipe(sift):
    reading, writing = os.pipe()
    os.write(writing, b"Hello, where is my parcel?")
    os.close(writing)
    assert sift(f"/dev/fd/{reading}").rows[0]["text"] == "Hello, where is my parcel?"
    os.close(reading)
