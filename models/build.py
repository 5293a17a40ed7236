"""Rebuilds the shipped models: python models/build.py CORPORA

CORPORA is a folder of the public corpora that README.md lists. Only those named here may be used.
"""

import argparse
import random
import re
import tarfile
import tempfile
from dataclasses import replace
from pathlib import Path

from opencc import OpenCC

from newsclf.core.document import Documents
from newsclf.core.settings import Settings
from newsclf.model.linear import LinearModel
from newsclf.readers import ReadOptions, join, read_labelled
from newsclf.storage.modelfile import encode
from newsclf.training.recipe import train

HERE = Path(__file__).resolve().parent
OWN = HERE.parent / "corpora"

WIKINEWS = [f"wikinews_{language}" for language in ("en", "de", "es", "fr", "ja")]
SIB200 = [f"sib200_{script}" for script in ("eng_latn", "jpn_jpan", "kor_hang", "zho_hans", "zho_hant")]

# The open news is 3 to 8% sports, and a general feed has more. So some other news is left out,
# and a prior, in log-odds, is added to the bias. All three were chosen without the test files.
SHARE_OF_OTHER_NEWS = 0.2
SPORTS_PRIOR = 0.5
SPAM_PRIOR = 0.3


def read(*inputs: str | Path) -> Documents:
    documents = read_labelled([str(path) for path in inputs], ReadOptions()).documents
    return Documents(documents.texts, labels=documents.labels, marks=documents.marks)


def with_traditional(chinese: Documents) -> Documents:
    convert = OpenCC("s2tw").convert
    return join([chinese, Documents([convert(text) for text in chinese.texts], labels=chinese.labels)])


def only(documents: Documents, label: str) -> Documents:
    return documents.take([row for row, its in enumerate(documents.labels) if its == label])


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


def finished(model: LinearModel, prior: float) -> LinearModel:
    """A held-out score on this mix of repeated and strung-together texts would describe no real data."""
    trained = replace(model.trained, bias=model.trained.bias + prior)
    return replace(model, trained=trained, about={**model.about, "held_out_accuracy": None})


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


def spam(corpora: Path) -> LinearModel:
    with tempfile.TemporaryDirectory() as folder, tarfile.open(corpora / "spamassassin.tar.xz") as archive:
        archive.extractall(folder, filter="data")
        mail = read(Path(folder, "spamassassin/train"))
    sms, comments = (read(corpora / name / "train.jsonl.gz") for name in ("sms_spam", "youtube_spam"))
    chinese = with_traditional(read(OWN / "spam/zh.tsv"))
    own = join([read(OWN / "spam/en.tsv"), chinese, chinese])
    # Our made-up addresses would teach that `.example` means spam.
    chance, endings = random.Random(0), (".com", ".com", ".net", ".info", ".top", ".xyz", ".co", ".link")
    own.texts = [re.sub(r"\.example(\.com)?\b", lambda _: chance.choice(endings), text) for text in own.texts]
    # Without some formal Chinese that isn't spam, formality alone would look like it.
    prose = read(
        *(corpora / name / "train.jsonl.gz" for name in SIB200[-2:]), OWN / "sports/zh-headlines.tsv"
    ).texts[::3]
    formal = Documents(prose, labels=["ham"] * len(prose))
    # A lost mail costs more than a lost comment, and the repeats say so.
    parts = [mail, only(mail, "ham"), sms, *[comments] * 3, only(comments, "spam"), own, formal]
    return finished(train(join(parts), Settings(positive="spam")).model, SPAM_PRIOR)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    for build in (sports, spam):
        path = HERE / f"{build.__name__}.model"
        path.write_bytes(encode(build(parser.parse_args().corpora)))
        print(f"{path.name}: {path.stat().st_size / 1e6:.1f} MB")
