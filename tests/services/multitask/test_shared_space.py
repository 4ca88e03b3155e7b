import math

import pytest

from services.multitask.learning.networks import choose_wiring
from services.multitask.network.scores import NetworkScores
from services.multitask.settings import ClassifierSettings
from services.multitask.tables import compile_tables
from services.multitask.tokens import read_tokens
from tests.services.multitask.calls import calls, train_on, trained


def test_the_spaces_divide_each_tasks_strongest_fifth():
    space = trained().details["shared_space"]
    trigrams = {row["text"][at : at + 3] for row in calls() for at in range(len(row["text"]) - 2)}
    assert (space["trigrams"], space["per_task"]) == (len(trigrams), math.ceil(len(trigrams) / 5))
    shared = {entry["trigram"] for entry in space["shared"]["strongest"]}
    for task in space["tasks"].values():
        own = {entry["trigram"] for entry in task["strongest"]}
        assert len(shared | own) == space["shared"]["count"] + task["count"] == space["per_task"]
        assert shared | own <= trigrams


def test_strength_is_the_sum_of_what_a_task_reads():
    artifact = train_on(calls(), method="cnn", layout="input-shared")
    network = NetworkScores(compile_tables(artifact).arrays, ["characters"])
    reads = choose_wiring(ClassifierSettings(**artifact.settings), 2).reads[1]
    strongest = artifact.details["shared_space"]["tasks"]["type"]["strongest"]
    entry = next(entry for entry in strongest if " " not in entry["trigram"])
    (features,) = network.features(network.encode(read_tokens([entry["trigram"]])))
    assert entry["strength"] == pytest.approx(features[reads].sum())


def test_tasks_that_read_the_same_filters_share_everything():
    space = train_on(calls(), method="cnn", layout="concatenation").details["shared_space"]
    assert space["shared"]["count"] == space["per_task"] > 0
