import codecs
import gzip
import math
import tempfile
from pathlib import Path

import pytest

from services.errors import InvalidError, TooLargeError
from services.language_model.arpa.reading import is_arpa, read_arpa
from services.language_model.arpa.writing import write_arpa
from tests.services.language_model.examples import (
    column_of,
    grammar_model,
    results_of,
    sentences,
    trained,
)

# Pruned: "a b c" is listed without "b c", and "a b" has no back-off weight.
PRUNED = """A remark before the data.
\\data\\
ngram 1=5
ngram 2=2
ngram 3=2

\\1-grams:
-99 <s> -0.5
-0.7 </s>
-0.6 a -0.3
-0.5 b -0.2
-0.9 c

\\2-grams:
-0.1 <s> a -0.4
-0.25 a b

\\3-grams:
-0.05 a b c
-0.02 c a b

\\end\\
"""


@pytest.fixture
def imported(tmp_path):
    def read(content, max_bytes=10**9):
        path = tmp_path / "model"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        assert is_arpa(path)
        return read_arpa(path, max_bytes)

    return read


def exported(artifact):
    with tempfile.NamedTemporaryFile() as file:
        write_arpa(artifact, Path(file.name))
        return file.read()


def ngram_model(order):
    tokenizer = "standard" if order == 3 else "whitespace"
    return trained(sentences(300), method="kneser-ney", order=order, tokenizer=tokenizer)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_pruned_file_is_scored_by_the_back_off_rule(imported, newline):
    text = PRUNED.replace("\n", newline)
    expected = [-0.1 - (0.4 + 0.25) - 0.05 - 0.7, -(0.5 + 0.9) - 0.6 - 0.02 - (0.2 + 0.7)]
    for model in (imported(text), imported(exported(imported(text)))):
        found = column_of(model, ["a b c", "c a b"])
        assert found == pytest.approx([math.log(10) * value for value in expected], rel=1e-6)
        assert math.isfinite(*column_of(model, ["unheard"]))


@pytest.mark.parametrize("order", [1, 2, 6])
def test_a_model_survives_the_round_trip(imported, order):
    model, texts = ngram_model(order), [*sentences(20), *sentences(300)[-20:], "the the the"]
    assert column_of(imported(exported(model)), texts) == pytest.approx(column_of(model, texts))


@pytest.mark.parametrize("order", [2, 3, 5])
def test_kenlm_gives_our_file_the_same_scores(order, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    model, texts = ngram_model(order), sentences(200, seed=1)
    (tmp_path / "model.arpa").write_bytes(exported(model))
    peer = kenlm.Model(str(tmp_path / "model.arpa"))
    pairs = zip(texts, results_of(model, texts), strict=True)
    known = {
        text: result["log_probability"] for text, result in pairs if not result["unknown_tokens"]
    }
    assert len(known) > 50
    assert {text: math.log(10) * peer.score(text) for text in known} == pytest.approx(known, 1e-5)


def test_marks_in_a_text_are_ordinary_words(imported):
    texts = ["a <s> b </s> c <unk> \\<s>", "<s> <s> c"]
    model = trained(texts, method="kneser-ney", tokenizer="whitespace")
    assert column_of(model, texts, "tokens") == [8, 4]
    assert column_of(model, texts, "unknown_tokens") == [0, 0]
    assert column_of(imported(exported(model)), texts) == pytest.approx(column_of(model, texts))


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("ngram 2=2", "ngram 2=3", "line 18"),
        ("ngram 2=2", "ngram 2=1", "line 16"),
        ("ngram 2=2", "ngram two", "line 4"),
        ("-0.25 a b", "-0.25 a d", "line 16 has a word"),
        ("-0.25 a b", "low a b", "line 16"),
        ("-0.25 a b", "nan a b", "NaN"),
        ("-0.02 c a b\n\n\\end\\", "", "ends too early"),
        ("ngram 3=2", "\n".join(f"ngram {order}=1" for order in range(3, 8)), "up to 6"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(imported, right, wrong, message):
    with pytest.raises(InvalidError, match=message):
        imported(PRUNED.replace(right, wrong))


def test_a_file_too_large_for_the_memory_is_refused_at_once(imported):
    with pytest.raises(TooLargeError):
        imported(PRUNED.replace("ngram 3=2", "ngram 3=999999999999"))


def test_a_gzipped_file_is_read_within_the_limit(imported):
    packed = gzip.compress(PRUNED.encode())
    assert imported(packed).metrics == {"vocabulary": 3}
    with pytest.raises(TooLargeError, match="TERMSIFT_MAX_UPLOAD_MB"):
        imported(packed, max_bytes=100)
    with pytest.raises(InvalidError, match="compression"):
        imported(packed[:50])
    with pytest.raises(InvalidError, match="no line"):
        imported(gzip.compress(b"Some other file."))


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_the_standard_tokenizer_comes_back_with_its_file(imported, mark):
    model, texts = grammar_model("kneser-ney"), ["The BABA babas. That baba"]
    back = imported(mark + exported(model))
    assert column_of(back, texts) == pytest.approx(column_of(model, texts))


def test_words_in_another_encoding_are_counted_in_a_warning(imported):
    text = PRUNED.replace(" c", " café")
    assert not any("UTF-8" in warning for warning in imported(text).warnings)
    assert "1 of the file's words are not UTF-8" in imported(text.encode("cp1252")).warnings[-1]


def test_an_ensemble_has_no_arpa_form():
    with pytest.raises(InvalidError, match="kneser-ney"):
        exported(grammar_model("ensemble"))


def test_an_ngram_of_words_outside_the_vocabulary_is_refused():
    model = trained(sentences(50), method="kneser-ney")
    model.arrays["words.chain0.symbols2"][0] = len(model.arrays["words.chain0.symbols0"]) + 9
    with pytest.raises(InvalidError, match="damaged"):
        exported(model)
