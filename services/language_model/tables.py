"""From an artifact to the tables that a scorer reads."""

from typing import get_args

import numpy as np

from services.artifact import Arrays, Artifact, Tables, checked_array, prefixed, require
from services.language_model.engine.compiling import compile_model
from services.language_model.engine.model import model_in
from services.language_model.spelling import SPELLING
from services.text.hashing import id_table, word_keys
from services.text.tokenizers import Tokenizer
from services.text.tokens import TOKENS_VERSION
from services.text.vocabulary import words_from_array


def compile_tables(artifact: Artifact) -> Tables:
    details, tokenizer = artifact.details, artifact.settings.get("tokenizer")
    require(details.get("text_version") == TOKENS_VERSION, "its text processing is unknown here")
    require(tokenizer in get_args(Tokenizer), "its tokenizer is unknown here")
    names, topics = details.get("models", {}), details.get("topics", [])
    require(isinstance(names, dict) and "words" in names, "it has no model of words")
    require(isinstance(topics, list) and bool(topics) == ("topics" in names), "it lacks topics")
    require(all(isinstance(topic, str) for topic in topics), "a topic has no name")

    words = words_from_array(artifact.arrays, "vocabulary")
    quantiles = checked_array(artifact.arrays, "quantiles", np.float64, None)
    arrays: Arrays = {"vocabulary": id_table(word_keys(words)), "quantiles": np.sort(quantiles)}
    symbols = {"words": len(words), "topics": len(words), "spelling": SPELLING.symbols}
    headers = {}
    for name in names:
        model = model_in(artifact, name)
        require(model.layout.symbols == symbols.get(name), "its vocabulary has the wrong size")
        headers[name], compiled = compile_model(model)
        arrays |= prefixed(name, compiled)
    return Tables({"tokenizer": tokenizer, "topics": topics, "models": headers}, arrays)
