import pytest

from services.config import Config
from services.errors import InvalidError
from services.items.options import ItemOptions
from services.items.tables import ItemFile

ITEMS = [
    {"id": "007", "label": "cat", "outputs": {"llama:8b": "NA", "vit": {"cat": 0.8, "dog": 0.2}}},
    {"id": "2", "outputs": {"llama:8b": "1"}},
]


@pytest.fixture
def read(tmp_path):
    def read(content, name="outputs.csv", **options):
        (tmp_path / name).write_text(content, encoding="utf-8")
        file = ItemFile(Config(), tmp_path / name, ItemOptions(**options))
        return list(file.items()), file

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("wide.csv", "item,label,llama:8b,vit:cat,vit:dog\n007,cat,NA,0.8,0.2\n2,,1,,\n"),
        ("wide.csv", "\ufeffID;Label ;llama:8b;vit:cat;vit:dog\r\n007; cat;NA;.8;.2\r\n2; ;1; ;"),
        (
            "long.tsv",
            "item\tsource\toutput\tlabel\n007\tllama:8b\tNA\t\n2\tllama:8b\t1\t\n2\tvit\t\t\n"
            '007\tvit\t{"cat": 0.8, "dog": 0.2}\tcat\n',
        ),
        (
            "items.jsonl",
            '{"id": "007", "label": "cat", "outputs": {"llama:8b": "NA", "vit": '
            '{"cat": 0.8, "dog": 0.2}}}\n{"id": 2, "outputs": {"llama:8b": 1.0, "vit": null}}\n',
        ),
    ],
)
def test_every_layout_gives_the_same_items(read, name, content):
    assert read(content, name)[0] == ITEMS


def test_columns_can_be_named_and_left_out(read):
    content = "key,gold,note,net,qa:HUM:ind,qa:LOC:city\na,HUM:ind,later,LOC:city,0.9,0.1\n"
    items, _ = read(content, id_column="key", label_column="gold", source_columns=["net", "qa"])
    outputs = {"net": "LOC:city", "qa": {"HUM:ind": 0.9, "LOC:city": 0.1}}
    assert items == [{"id": "a", "label": "HUM:ind", "outputs": outputs}]
    for options in ({"source_columns": ["nett"]}, {"label_column": "nett"}):
        with pytest.raises(InvalidError, match=r"no column 'nett'.*'gold'"):
            read(content, **options)


def test_columns_that_a_long_table_does_not_use_are_named(read):
    _, file = read("item,source,output,seconds\n1,net,cat,0.3\n")
    assert "'seconds'" in file.report.warnings[0]


@pytest.mark.parametrize("cells", ["2.1,-0.4", "nan,0.5", "0.9,high", "0.7,0.7"])
def test_a_bad_row_is_refused_with_its_line_or_skipped(read, cells):
    content = f"item,vit:cat,vit:dog\n1,0.5,0.5\n2,{cells}\n"
    with pytest.raises(InvalidError, match=r"Line 3: .*'vit"):
        read(content)
    items, file = read(content, skip_bad_rows=True)
    assert (len(items), file.report.rows_skipped) == (1, 1)


@pytest.mark.parametrize("cells", ["0,8;0,2", "80%;20 %", "０.８;2E-1"])
def test_probabilities_are_read_as_spreadsheets_write_them(read, cells):
    items, _ = read(f"item;vit:cat;vit:dog\n1;{cells}\n")
    assert items == [{"id": "1", "outputs": {"vit": {"cat": 0.8, "dog": 0.2}}}]


@pytest.mark.parametrize("skip", [False, True])
def test_a_word_above_probabilities_does_not_turn_them_into_classes(read, skip):
    with pytest.raises(InvalidError, match=r"Line 3: .*'vit:cat'.*Leave a cell empty"):
        read("item,vit:cat,vit:dog\n1,NA,NA\n2,0.8,0.2\n", skip_bad_rows=skip)


def test_whole_numbers_that_pandas_wrote_with_a_point_are_the_same_classes(read):
    items, _ = read("item,label,judge,api\n1.0,1.0,0.0,1\n")
    assert items == [{"id": "1.0", "label": "1", "outputs": {"judge": "0", "api": "1"}}]
    items, _ = read("item,label,vit:0.0,vit:1.0\na,1.0,0.2,0.8\n")
    assert items == [{"id": "a", "label": "1", "outputs": {"vit": {"0": 0.2, "1": 0.8}}}]
