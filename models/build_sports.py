"""Rebuilds the shipped sports model: python models/build_sports.py CORPORA"""

import random
from pathlib import Path

from building import OWN, SIB200, finished, only, read, rebuild, with_traditional

from newsclf.core.document import Documents
from newsclf.core.settings import Settings
from newsclf.model.linear import LinearModel
from newsclf.readers import join
from newsclf.training.recipe import train

WIKINEWS = [f"wikinews_{language}" for language in ("en", "de", "es", "fr", "ja")]

# The open news is 3 to 8% sports, and a general feed has more. So some other news is left out,
# and a prior, in log-odds, is added to the bias. All three were chosen without the test files.
SHARE_OF_OTHER_NEWS = 0.2
SPORTS_PRIOR = 0.5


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
        parts = chance.sample(pools[label], size - padded) + chance.sample(padding, padded)
        made.texts.append(" ".join(chance.sample(parts, size)))
        made.labels.append(label)
    return made


def sports(corpora: Path) -> LinearModel:
    chance = random.Random(0)

    def public(*names: str) -> Documents:
        found = read(*(corpora / name / f"{part}.jsonl.gz" for name in names for part in ("train", "test")))
        found.labels = ["sports" if label.lower() == "sports" else "other" for label in found.labels]
        return found

    news = public(*WIKINEWS, "huffpost", "huffpost_headlines")
    kept = [
        row
        for row, label in enumerate(news.labels)
        if label == "sports" or chance.random() < SHARE_OF_OTHER_NEWS
    ]
    chinese = with_traditional(read(*sorted(OWN.glob("sports/zh-*.tsv"))))
    own = join([read(*sorted(OWN.glob("sports/en-*.tsv")), OWN / "sports/world-glossary.tsv"), chinese])
    english = join(
        [
            public("wikinews_en", "huffpost"),
            read(OWN / "sports/en-news.tsv", OWN / "sports/en-paragraphs.tsv"),
        ]
    )
    long_texts = [articles(english, public("huffpost"), 2000, chance)]
    long_texts += [articles(found, found, 200, chance) for found in map(public, WIKINEWS[1:])]
    everyday = join(
        [with_traditional(read(OWN / "spam/zh.tsv", OWN / "sports/zh-features.tsv")), public(*SIB200[-2:])]
    )
    everyday.labels = [label.replace("ham", "other") for label in everyday.labels]
    long_texts += [articles(chinese, everyday, 800, chance)]
    # Our own texts are few but dense, so they count three times. Chinese has no other source of "other".
    parts = [news.take(kept), public(*SIB200), *[own] * 3, *[only(chinese, "other")] * 2, *long_texts]
    return finished(train(join(parts), Settings(positive="sports")).model, SPORTS_PRIOR)


if __name__ == "__main__":
    rebuild(sports, __doc__)
