from concurrent.futures import ThreadPoolExecutor

import pytest

from models_store import revisions
from services.errors import InvalidError, NotFoundError, TooLargeError
from services.items import editing
from services.items.editing import delete_items, register_items
from services.items.reading import ItemQuery, count_items, list_items


def stored(store, **query):
    return list_items(store, "pets", ItemQuery(**query))[0]


def test_items_merge_by_id_and_source_and_silence_erases_nothing(store):
    register_items(store, "pets", [{"id": "a", "label": "cat"}])
    register_items(store, "pets", [{"id": "a", "outputs": {"net": "cat", "vit": {"cat": 0.9}}}])
    later = {"id": "a", "label": None, "outputs": {"net": "dog", "vit": None, "rule": " "}}
    receipt = register_items(store, "pets", [later, {"id": "b", "outputs": {"net ": 1.0}}])
    assert (receipt.added, receipt.updated, receipt.replaced) == (1, 1, 1)
    assert (receipt.total, receipt.labelled, receipt.sources) == (2, 1, {"net": 2, "vit": 1})
    assert stored(store) == [
        {"id": "a", "label": "cat", "outputs": {"net": "dog", "vit": {"cat": 0.9}}},
        {"id": "b", "outputs": {"net": "1"}},
    ]
    assert register_items(store, "pets", [later]).updated == 0
    assert stored(store, source="vit") == stored(store, labelled=True) == stored(store, id=["a"])


def test_items_without_an_id_are_kept_once(store):
    for _ in range(2):
        receipt = register_items(store, "pets", [{"outputs": {"net": "cat"}}] * 3)
    assert (receipt.total, receipt.added, len(receipt.warnings)) == (3, 0, 1)


def test_a_large_upload_merges_across_steps_and_is_all_or_nothing(store, monkeypatch):
    monkeypatch.setattr(editing, "_BYTES_A_STEP", 3000)
    monkeypatch.setattr(revisions, "_ROWS_A_TRANSACTION", 12)
    parts = [{"id": str(at), "outputs": {source: "cat"}} for source in "xyz" for at in range(30)]
    with pytest.raises(InvalidError, match=r"items\.90: .*'vit'"):
        register_items(store, "pets", [*parts, {"id": "0", "outputs": {"vit": {"cat": -1}}}])
    with pytest.raises(NotFoundError):
        count_items(store, "pets")
    receipt = register_items(store, "pets", parts)
    assert (receipt.added, receipt.updated, receipt.sources) == (30, 0, dict.fromkeys("xyz", 30))
    assert [item["outputs"] for item in stored(store)] == [dict.fromkeys("xyz", "cat")] * 30


def test_sources_that_register_at_once_lose_nothing(store):
    def register(source):
        for start in range(0, 50, 10):
            batch = [{"id": str(start + at), "outputs": {source: "cat"}} for at in range(10)]
            register_items(store, "pets", batch)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(register, "wxyz"))
    assert [len(item["outputs"]) for item in stored(store)] == [4] * 50


def test_items_sources_and_single_outputs_can_be_deleted(store):
    outputs = {"net": "cat", "vit": "dog"}
    register_items(
        store, "pets", [{"id": key, "label": "cat", "outputs": outputs} for key in "abc"]
    )
    for ids, sources in [(["a", "z"], []), ([], ["nett"])]:
        with pytest.raises(NotFoundError, match=r"'z'|'nett'"):
            delete_items(store, "pets", ids, sources)
    assert delete_items(store, "pets", ["a"], []).labelled == 2
    assert delete_items(store, "pets", ["b"], ["net"]).sources == {"net": 1, "vit": 2}
    deletion = delete_items(store, "pets", [], ["vit"])
    assert (deletion.deleted, deletion.sources) == (2, {"net": 1})
    assert [item["outputs"] for item in stored(store)] == [{}, {"net": "cat"}]


def test_the_number_of_sources_is_limited(store):
    outputs = dict.fromkeys(map(str, range(store.config.max_sources + 1)), "cat")
    with pytest.raises(TooLargeError, match="TERMSIFT_MAX_SOURCES"):
        register_items(store, "pets", [{"id": "a", "outputs": outputs}])
