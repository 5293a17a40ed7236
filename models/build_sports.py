"""Rebuilds the shipped sports model: python models/build_sports.py CORPORA"""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
from building import OWN, SIB200, finished, only, read, rebuild

from newsclf.core.document import Documents
from newsclf.core.settings import Settings
from newsclf.model.linear import LinearModel
from newsclf.readers import join
from newsclf.training.recipe import train

WIKINEWS = [
    f"wikinews_{language}"
    for language in ["en", "ar", "ca", "cs", "de", "es", "fa", "fr", "ja", "ko", "pl", "pt", "ru", "sv", "tr"]
]

# The open news is 3 to 8% sports. Some of the rest is left out, which keeps the model small, and a prior
# is added to the bias, in log-odds. These and the weights below were chosen without the test files.
OTHERS_FOR_EACH_SPORTS_ITEM, FEWEST_OTHERS = 4, 1000
PRIOR = 0.0

Part = tuple[Documents, float, float]
"""Documents, and how much each counts if it is sports, and if it is not."""


def articles(news: Documents, asides: Documents, pairs: int, chance: random.Random) -> Documents:
    """String short items into long texts. Any may be padded with asides, as a real article is.

    From short items alone, everyday words would all count against sports, and outweigh it in a long text.
    """
    pools = {label: only(news, label).texts for label in ("sports", "other")}
    padding = only(asides, "other").texts
    made = Documents([])
    for label in [*pools] * pairs:
        size = chance.randint(4, 16)
        padded = int(size * chance.uniform(0, 0.8))
        parts = chance.choices(pools[label], k=size - padded) + chance.sample(padding, padded)
        made.texts.append(" ".join(chance.sample(parts, size)))
        made.labels.append(label)
    return made


def thinned(news: Documents, chance: random.Random) -> Documents:
    sports, others = only(news, "sports"), only(news, "other")
    count = min(max(OTHERS_FOR_EACH_SPORTS_ITEM * len(sports), FEWEST_OTHERS), len(others))
    return join([sports, others.take(chance.sample(range(len(others)), count))])


def public(*paths: Path) -> Documents:
    found = read(*paths)
    return replace(
        found, labels=["sports" if label.lower() == "sports" else "other" for label in found.labels]
    )


def parts(corpora: Path) -> list[Part]:
    """Wikinews's test files are kept out, to measure on."""
    chance = random.Random(0)
    wikinews = [public(corpora / name / "train.jsonl.gz") for name in WIKINEWS]
    huffpost, headlines, *sib200 = (
        public(*sorted((corpora / name).glob("*.jsonl.gz")))
        for name in ("huffpost", "huffpost_headlines", *SIB200)
    )
    own_news = read(OWN / "sports/en-news.tsv", OWN / "sports/en-paragraphs.tsv")
    glossaries = read(OWN / "sports/en-glossary.tsv", OWN / "sports/world-glossary.tsv")
    chinese = read(*sorted(OWN.glob("sports/zh-*.tsv")))
    everyday = join([read(OWN / "spam/zh.tsv", OWN / "sports/zh-features.tsv"), *sib200[-2:]])
    everyday.labels = [label.replace("ham", "other") for label in everyday.labels]
    long_texts = [
        articles(join([wikinews[0], huffpost, own_news]), huffpost, 800, chance),
        articles(chinese, everyday, 400, chance),
        *(articles(news, news, min(news.labels.count("sports") // 4, 60), chance) for news in wikinews[1:]),
    ]
    # Our own texts are few but dense, and Chinese has no other source of "other".
    return [
        *((thinned(news, chance), 1, 1.5) for news in wikinews),
        *((thinned(news, chance), 1, 1) for news in (huffpost, headlines)),
        (join(sib200), 1, 1),
        (join([own_news, glossaries]), 3, 3),
        (chinese, 4, 7),
        (join(long_texts), 1.5, 1.5),
    ]


def trained_on(mix: list[Part]) -> LinearModel:
    weights = [np.where(np.array(part.labels) == "sports", *counts) for part, *counts in mix]
    documents = join([part for part, *_ in mix])
    return finished(
        train(documents, Settings(positive="sports"), weights=np.concatenate(weights)).model, PRIOR
    )


def sports(corpora: Path) -> LinearModel:
    return trained_on(parts(corpora))


if __name__ == "__main__":
    rebuild(sports, __doc__)
