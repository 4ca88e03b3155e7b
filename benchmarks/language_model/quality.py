"""Perplexity, telling odd text from fluent text, and choosing a topic."""

import random
import string

from sklearn.metrics import roc_auc_score

from benchmarks.harness import as_corpus, print_table, read_rows
from benchmarks.language_model.contenders import (
    corpus_of,
    kenlm_perplexity,
    request_for,
    trained_kenlm,
    trained_scorer,
)
from benchmarks.language_model.corpora import RARE, protocol_corpora, texts_of, wikitext
from services.artifact import ignore_progress
from services.language_model.evaluation import evaluate

METHODS = [
    ("kneser-ney", 3),
    ("kneser-ney", 5),
    ("hypergraph", 3),
    ("ensemble", 5),
    ("ensemble-large", 5),
]
LATIN_SCRIPT = [  # Model-written. Harder to tell from English than another script is.
    "Der Zug nach Hamburg hatte gestern wegen eines Sturms fast zwei Stunden Verspätung.",
    "Die Regierung will im nächsten Jahr mehr Geld für Schulen und Straßen ausgeben.",
    "Le conseil municipal a voté la construction d'un nouveau pont sur la rivière.",
    "Nous avons attendu longtemps avant que le serveur ne nous apporte le menu.",
    "El precio del trigo subió la semana pasada por la sequía en el norte del país.",
    "Mi hermana trabaja en un hospital y casi nunca tiene tiempo para descansar.",
    "La squadra ha vinto la partita con un gol segnato negli ultimi minuti.",
    "O museu fica fechado às segundas-feiras durante todo o inverno.",
    "De gemeente heeft besloten het oude station volgend jaar te verbouwen.",
    "Vi åkte till stugan i helgen och plockade svamp i skogen.",
    "W przyszłym tygodniu rozpocznie się remont głównej ulicy w mieście.",
    "Harga beras di pasar naik lagi menjelang akhir tahun ini.",
]


def perplexity(data):
    for name, train, test in protocol_corpora(data):
        print(f"{name}\n")
        header = ["Model", "Perplexity", "% below KenLM's trigram", "% below its 5-gram"]
        print_table(header, _perplexities(train, test))


def _perplexities(train, test):
    peers = {order: kenlm_perplexity(trained_kenlm(train, order)[0], test) for order in (3, 5)}
    for order, peer in peers.items():
        yield f"KenLM, order {order}", peer, "", ""
    for method, order in METHODS:
        settings = {"method": method, "order": order, "tokenizer": "whitespace"}
        scorer = trained_scorer(corpus_of(train), **settings)
        ours = evaluate(scorer, corpus_of(test), ignore_progress)["perplexity"]
        gains = (f"{100 * (1 - ours / peer):z.2f}" for peer in peers.values())
        yield f"`{method}`, order {order}", ours, *gains


def oddity(data):
    """The AUC of odd against fluent test texts of five words or more, with default settings."""
    splits = "train", "test"
    wiki = [[line.replace("<unk>", RARE) for line in wikitext(data, split)] for split in splits]
    news = [texts_of(data, "agnews-small", split) for split in splits]
    korean = [texts_of(data, "nsmc", split) for split in splits]
    foreign = korean[1][:1000] + LATIN_SCRIPT * 80
    print_table(
        ["Corpus", "Ranked by", "Gibberish", "Foreign", "Shuffled words"],
        [
            *_aucs("WikiText-2", *wiki, foreign),
            *_aucs("AG News", *news, foreign),
            *_aucs("NSMC (Korean)", *korean, news[1][:1000] + LATIN_SCRIPT * 80),
        ],
    )


def _aucs(name, train, test, foreign):
    chance = random.Random(0)
    fluent = [text for text in test if len(text.split()) >= 5]
    gibberish = [
        " ".join("".join(chance.choices(string.ascii_lowercase, k=len(word))) for word in words)
        for words in map(str.split, fluent)
    ]
    shuffled = [" ".join(chance.sample(words, len(words))) for words in map(str.split, fluent)]
    groups = fluent, gibberish, [text for text in foreign if len(text.split()) >= 5], shuffled

    scorer, (peer, _) = trained_scorer(corpus_of(train)), trained_kenlm(train, 5)
    answers = [scorer.answer(request_for(texts)) for texts in groups]
    rankings = {
        f"`{field}`": [[result[field] for result in results] for results in answers]
        for field in ("percentile", "perplexity")
    }
    rankings["KenLM's perplexity"] = [list(map(peer.perplexity, texts)) for texts in groups]
    for ranking, (usual, *odd) in rankings.items():
        aucs = (roc_auc_score([0] * len(usual) + [1] * len(group), usual + group) for group in odd)
        yield name, ranking, *(f"{auc:.4f}" for auc in aucs)


def topics(data):
    print_table(["Corpus", "Topics", "The best topic is a right one"], _topic_accuracies(data))


def _topic_accuracies(data):
    for name in ("reuters", "agnews-small", "nsmc"):
        files = (data / "filtering" / name / f"{split}.jsonl.gz" for split in ("train", "test"))
        train, test = (as_corpus(read_rows(file)) for file in files)
        scorer = trained_scorer(train, method="kneser-ney", by_topic=True)
        yield name, len(scorer.topics), evaluate(scorer, test, ignore_progress)["topic_accuracy"]
