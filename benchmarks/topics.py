"""Topics for `start`: named in another language, beside `other`, and added to a model."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
from harness import heading, row, workspace
from labelling import WORDS, Labelled, split

import newsclf
from newsclf.core.document import Documents

CHINESE = {label: words.split()[0] for label, words in WORDS["thucnews_titles"].items()}
IN_CHINESE = {
    "business": "商业",
    "entertainment": "娱乐",
    "geography": "地理",
    "health": "健康",
    "politics": "政治",
    "science and technology": "科技",
    "sports": "体育",
    "travel": "旅游",
    "world": "国际",
}
UNLABELLED = {"health": "hospital vaccine", "gardening": "gardening", "travel": "travel"}
FOUR = ("education", "game", "realty", "science")


def only(data: Labelled, labels: Collection[str]) -> Labelled:
    return Labelled([example for example in data.examples if example[1] in labels])


def renamed(data: Labelled, names: Mapping[str, str]) -> Labelled:
    return Labelled([(text, names.get(label, "other")) for text, label in data.examples])


def accuracy(model: newsclf.Model, test: Labelled) -> float:
    return 1 - test.errors(model) / len(test.texts)


def f1(model: newsclf.Model, test: Labelled, label: str) -> float:
    guessed, right = test.guesses(model) == label, test.labels == label
    return float(2 * (guessed & right).sum() / (guessed.sum() + right.sum()))


def across_languages(corpora: Path) -> None:
    def both(pool: Labelled, test: Labelled, chinese: Mapping[str, str]) -> list[float]:
        pool, test = only(pool, chinese), only(test, chinese)
        return [accuracy(newsclf.start(pool.texts, names), test) for names in (list(chinese), chinese)]

    heading("accuracy from bare names", "in English", "in Chinese")
    pool, _, test = split(corpora / "thucnews_titles")
    random = np.random.default_rng(0)
    drawn = [random.choice(list(CHINESE), 4, replace=False).tolist() for _ in range(20)]
    for title, sets in {", ".join(FOUR): [FOUR], "mean of 20 fours": drawn, "all ten": [CHINESE]}.items():
        table = [both(pool, test, {label: CHINESE[label] for label in labels}) for labels in sets]
        row(f"thucnews_titles: {title}", *(f"{mean:.1%}" for mean in np.mean(table, axis=0)))
    for name in ("ag_news", "sib200_eng_latn", "sib200_zho_hans", "sib200_jpn_jpan", "sib200_kor_hang"):
        pool, _, test = split(corpora / name)
        names = {label: IN_CHINESE[label] for label in sorted(set(pool.labels.tolist()))}
        row(name, *(f"{share:.1%}" for share in both(pool, test, names)))

    heading('one topic from the English word "sports"', "F1")
    for name in (f"wikinews_{code}" for code in ("ar", "de", "es", "ja", "ko", "pl", "ru", "tr")):
        pool, _, test = split(corpora / name)
        row(name, f"{test.f1(newsclf.start(pool.texts, 'sports')):.2f}")


def mixed_languages(corpora: Path) -> None:
    """An article is eight of ag_news's snippets with the same label."""
    topics = {"business": "business", "sports": "sports", "world": ["war", "government"]}
    _, english, _ = split(corpora / "ag_news")
    snippets = [only(english, [label]).texts for label in topics]
    articles = [" ".join(own[start : start + 8]) for own in snippets for start in range(0, 1600, 8)]
    pool, _, test = split(corpora / "thucnews_titles")
    heading("Chinese headlines beside 600 English articles", "accuracy", "the largest topic's share", "sure")
    fitting = {"finance": "business", "sports": "sports", "politics": "world"}
    for labels in (fitting, dict.fromkeys(["education", "entertainment", "game", "society"], "other")):
        own = renamed(only(test, labels), labels)
        for headlines in (only(pool, labels).texts[:count] for count in (800, 200, 50)):
            model = newsclf.start(articles + headlines, topics)
            largest = max(np.mean(own.guesses(model) == label) for label in topics)
            title = f"{len(headlines)} on {', '.join(labels)}"
            row(title, f"{accuracy(model, own):.1%}", f"{largest:.0%}", own.sure(model))


def with_other(corpora: Path) -> None:
    heading(
        "some labels from three words, and `other`",
        "accuracy",
        "F1 of `other`",
        "sure",
        "trained on those labels",
        "with `other` added",
    )
    for name, labels in [
        ("ag_news", ["business", "sports"]),
        ("ag_news", ["business", "sports", "world"]),
        ("thucnews_titles", FOUR),
        ("thucnews_titles", list(CHINESE)[:7]),
    ]:
        pool, rest, test = split(corpora / name)
        topics = {label: WORDS[name][label].split() for label in labels}
        trained = newsclf.train(only(rest, labels).texts, only(rest, labels).labels)
        later = trained, newsclf.start(pool.texts, ["other"], model=trained)
        model = newsclf.start(pool.texts, {**topics, "other": None})
        own = renamed(test, {label: label for label in labels})
        title = f"{name}: {len(labels)} of {len(WORDS[name])}"
        figures = f"{accuracy(model, own):.1%}", f"{f1(model, own, 'other'):.2f}", own.sure(model)
        row(title, *figures, *(f"{accuracy(one, own):.1%}" for one in later))


def names_with_other(corpora: Path) -> None:
    heading("ag_news from bare names", "accuracy", "with `other`")
    pool, _, test = split(corpora / "ag_news")
    for words in ("business technology sports world", "economy science sport politics"):
        names = dict(zip(WORDS["ag_news"], words.split(), strict=True))
        for left_out in (None, *names):
            topics = {label: word for label, word in names.items() if label != left_out}
            own = renamed(test, {label: label for label in topics})
            models = (newsclf.start(pool.texts, topics | more) for more in ({}, {"other": None}))
            row(", ".join(topics.values()), *(f"{accuracy(model, own):.1%}" for model in models))


def added(corpora: Path) -> None:
    def measure(title: str, old: newsclf.Model, label: str) -> None:
        model = newsclf.start(pool.texts, {label: words[label]}, model=old)
        alone = newsclf.start(pool.texts, {label: words[label]})
        own = renamed(test, {label: label for label in model.labels})
        others = only(own, old.labels)
        confidence = [one.judge(Documents(others.texts)).confidence for one in (old, model)]
        row(
            f"{name}: {label}, to {title}",
            *(f"{f1(one, own, label):.2f}" for one in (alone, model)),
            *(f"{accuracy(one, others):.1%}" for one in (old, model)),
            f"{np.median(np.abs(np.subtract(*confidence))):.3f}",
            own.sure(model),
        )

    others = "other labels' accuracy before", "after", "their probability's median change"
    heading("an added topic", "F1 of `start` alone", "added", *others, "sure")
    for name, topics in WORDS.items():
        pool, rest, test = split(corpora / name)
        words = {label: own.split() for label, own in topics.items()}
        for label in topics:
            examples = only(rest, topics.keys() - {label})
            measure("a trained model", newsclf.train(examples.texts, examples.labels), label)
        first, *known = topics
        started = newsclf.start(only(pool, known).texts, {label: words[label] for label in known})
        measure("a started model", started, first)
        measure("the shipped sports model", newsclf.load("sports"), first)


def thinned(data: Labelled, label: str) -> Labelled:
    """Keep so few of the label's documents that they are 2% of all."""
    others = only(data, set(data.labels.tolist()) - {label}).examples
    return Labelled(others + only(data, [label]).examples[: len(others) // 49])


def added_rare(corpora: Path) -> None:
    def measure(title: str, pool: Labelled, test: Labelled, label: str, words: str) -> None:
        known = {own: text.split() for own, text in WORDS[name].items() if own != label}
        examples, others = only(rest, known), only(test, known)
        olds = newsclf.start(pool.texts, known), newsclf.train(examples.texts, examples.labels)
        for kind, old in zip(("started", "trained"), olds, strict=True):
            model = newsclf.start(pool.texts, {label: words.split()}, model=old)
            found = f"{f1(model, test, label):.2f}" if label in test.labels else ""
            row(f"{name}: {title}, {kind}", found, *(f"{accuracy(one, others):.1%}" for one in (old, model)))

    heading("a rare or absent topic, added", "F1", "other labels' accuracy before", "after")
    for name, topics in WORDS.items():
        pool, rest, test = split(corpora / name)
        for label in list(topics)[:4]:
            measure(f"{label} at 2%", thinned(pool, label), thinned(test, label), label, topics[label])
        for label, words in UNLABELLED.items():
            measure(f"{label}, not a label there", pool, test, label, words)


if __name__ == "__main__":
    with workspace(__doc__) as folder:
        for measure in (across_languages, mixed_languages, with_other, names_with_other, added, added_rare):
            measure(folder)
