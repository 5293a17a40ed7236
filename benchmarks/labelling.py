"""From no labels to a model: `start`, and answers to the page, simulated from a corpus's labels."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import NEWSCLF, heading, race, records, row, workspace, write_lines

import newsclf
from newsclf.core.document import Documents
from newsclf.training.active_learning import priorities

POOL, SHORTLIST, ANSWERS_A_SWEEP = 3000, 300, 10

# Written once, before any measuring. Each Chinese label's first word is its name.
WORDS = {
    "ag_news": {
        "business": "business economy shares",
        "science and technology": "technology science software",
        "sports": "sports football match",
        "world": "world government war",
    },
    "thucnews_titles": {
        "education": "教育 学校 考试",
        "entertainment": "娱乐 明星 电影",
        "finance": "财经 基金 理财",
        "game": "游戏 网游 玩家",
        "politics": "时政 政府 外交",
        "realty": "房产 楼盘 房价",
        "science": "科技 互联网 手机",
        "society": "社会 警方 案件",
        "sports": "体育 足球 比赛",
        "stocks": "股票 股市 大盘",
    },
}


class Labelled:
    def __init__(self, examples: list[tuple[str, str]]) -> None:
        self.examples = examples
        self.texts, self.labels = [text for text, _ in examples], np.array([label for _, label in examples])

    def against_rest(self, positive: str | None) -> "Labelled":
        return Labelled(
            [(text, label if positive in (None, label) else "other") for text, label in self.examples]
        )

    def guesses(self, model: newsclf.Model) -> np.ndarray:
        return np.array([*model.labels, ""])[model.judge(Documents(self.texts)).choices]

    def errors(self, model: newsclf.Model) -> int:
        return int((self.guesses(model) != self.labels).sum())

    def f1(self, model: newsclf.Model) -> float:
        guessed, right = self.guesses(model) == model.labels[1], self.labels == model.labels[1]
        return float(2 * (guessed & right).sum() / (guessed.sum() + right.sum()))

    def sure(self, model: newsclf.Model) -> str:
        sure = np.array([note is None for note in model.judge(Documents(self.texts)).notes])
        right = (self.guesses(model) == self.labels)[sure]
        return f"{sure.mean():.0%}, of which {right.mean():.1%} right" if sure.any() else "none"


def split(corpus: Path) -> tuple[Labelled, Labelled, Labelled]:
    """Give the pool, the rest of the training file, and the test file."""
    training = records(corpus / "train.jsonl.gz")
    training = [training[place] for place in np.random.default_rng(0).permutation(len(training))]
    return Labelled(training[:POOL]), Labelled(training[POOL:]), Labelled(records(corpus / "test.jsonl.gz"))


def answering(model: newsclf.Model, pool: Labelled, answers: int) -> Iterator[newsclf.Model]:
    """Give the model after each answer. Like the page, it mostly scores just the front of the queue."""
    ranks = np.zeros(len(pool.texts))
    for count in range(answers):
        rows = ranks.argsort()[: SHORTLIST if count % ANSWERS_A_SWEEP else len(ranks) - count]
        ranks[rows] = priorities(model, model.judge(Documents([pool.texts[place] for place in rows])))
        asked = int(ranks.argmin())
        ranks[asked] = np.inf
        answer = newsclf.Document("page", pool.texts[asked], str(pool.labels[asked]), fields={"asked": "yes"})
        yield (model := model.learn([answer]))


def from_names(corpora: Path) -> None:
    heading("from bare label names", "accuracy", "sure")
    for name, topics in WORDS.items():
        pool, _, test = split(corpora / name)
        names = {label: label if words.isascii() else words.split()[0] for label, words in topics.items()}
        model = newsclf.start(pool.texts, names)
        row(name, f"{1 - test.errors(model) / len(test.texts):.1%}", test.sure(model))


def one_topic(corpora: Path) -> None:
    heading("one topic from three words: F1", "no answers", "30", "60", "sure after 60")
    table = []
    for name, topics in WORDS.items():
        pool, _, test = split(corpora / name)
        for label, words in topics.items():
            first, own = newsclf.start(pool.texts, {label: words.split()}), test.against_rest(label)
            later = answering(first, pool.against_rest(label), 60)
            models = [first, *(model for count, model in enumerate(later, 1) if count % 30 == 0)]
            table.append(list(map(own.f1, models)))
            row(f"{name}: {label}", *(f"{f1:.2f}" for f1 in table[-1]), own.sure(models[-1]))
    row("**mean**", *(f"**{f1:.2f}**" for f1 in np.mean(table, axis=0)), "")


def tiny_model(corpora: Path) -> None:
    heading("errors of a model of 6 documents", "at first", "after 60 answers", "`train` on the same 66")
    for name, positive in [(own, label) for own in WORDS for label in ("sports", min(WORDS[own]))]:
        pool, rest, test = (part.against_rest(positive) for part in split(corpora / name))
        six = [
            rest.examples[place]
            for label in (positive, "other")
            for place in np.flatnonzero(rest.labels == label)[:3]
        ]
        first = newsclf.train(*zip(*six, strict=True), positive=positive)
        *_, taught = answering(first, pool, 60)
        same = six + [(one.text, one.label) for one in taught.corrections]
        trained = newsclf.train(*zip(*same, strict=True), positive=positive)
        row(f"{name}: {positive}", *map(test.errors, (first, taught, trained)))


def large_model(corpora: Path) -> None:
    heading("50 mistakes corrected on a large model", "hold", "errors on the test file before", "after")
    for name, positive in [(own, label) for own in WORDS for label in ("sports", None)]:
        pool, rest, test = (part.against_rest(positive) for part in split(corpora / name))
        model = newsclf.train(rest.texts, rest.labels, positive=positive)
        wrong = Labelled(
            [pool.examples[place] for place in np.flatnonzero(pool.guesses(model) != pool.labels)[:50]]
        )
        taught = model.learn(wrong.texts, wrong.labels)
        hold = f"{len(wrong.texts) - wrong.errors(taught)} of {len(wrong.texts)}"
        row(f"{name}: {positive or 'all labels'}", hold, test.errors(model), test.errors(taught))


def speed(corpora: Path) -> None:
    snippets = [text for text, _ in records(corpora / "ag_news/train.jsonl.gz")]
    articles = [" ".join(snippets[start : start + 12]) for start in range(0, 20_000, 2)]
    write_lines("articles.jsonl", (json.dumps({"text": text}) for text in articles))
    [timing] = race([NEWSCLF, "start", "articles.jsonl", "--topic", "business", "-o", "a.model"], rounds=3)
    heading("`start`", "seconds")
    row(f"10,000 articles of {np.mean(list(map(len, articles))):,.0f} characters", f"{timing.seconds:.1f}")


if __name__ == "__main__":
    import warnings

    warnings.simplefilter("ignore")  # that six documents are few
    with workspace(__doc__) as folder:
        for measure in (from_names, one_topic, tiny_model, large_model, speed):
            measure(folder)
