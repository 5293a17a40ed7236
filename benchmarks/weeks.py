"""Weeks of use by a person who only fixes mistakes, simulated from a corpus's labels."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import NEWSCLF, heading, megabytes, once, records, row, workspace
from labelling import WORDS, Labelled, split

import newsclf
from newsclf.core.document import Documents

WEEKS, FILES_A_WEEK, MISTAKES_A_WEEK, UNSURE_A_WEEK = 8, 500, 10, 15
SORT = [NEWSCLF, "sort", "-m", "desk.model", "inbox", "--to", "sorted", "--learn"]


def started(name: str, pool: Labelled) -> newsclf.Model:
    names = {label: label if words.isascii() else words.split()[0] for label, words in WORDS[name].items()}
    return newsclf.start(pool.texts, names)


def weekly(documents: Labelled) -> Iterator[Labelled]:
    for start in range(0, WEEKS * FILES_A_WEEK, FILES_A_WEEK):
        yield Labelled(documents.examples[start : start + FILES_A_WEEK])


def is_unsure(model: newsclf.Model, documents: Labelled) -> np.ndarray:
    return np.array([note is not None for note in model.judge(Documents(documents.texts)).notes])


def accuracy(model: newsclf.Model, test: Labelled) -> float:
    return 1 - test.errors(model) / len(test.texts)


def figures(model: newsclf.Model, test: Labelled) -> str:
    return f"{accuracy(model, test):.1%} ({is_unsure(model, test).mean():.0%})"


def begin(model: newsclf.Model) -> None:
    for folder in ("inbox", "sorted"):
        shutil.rmtree(folder, ignore_errors=True)
    Path("inbox").mkdir()
    Path("desk.model").unlink(missing_ok=True)
    model.save("desk.model")


def deliver(prefix: object, documents: Labelled) -> dict[str, str]:
    """Put the documents in the inbox, and give each file's right label."""
    labels = {}
    for number, (text, label) in enumerate(documents.examples):
        labels[name := f"{prefix}-{number:05}.txt"] = label
        Path("inbox", name).write_text(text, "utf-8")
    return labels


def drag(labels: dict[str, str], mistakes: int, unsure: int) -> None:
    """Move the first few sure mistakes, and the first few unsure files, to their right folders."""
    files = sorted((file for file in Path("sorted").glob("*/*") if file.name in labels), key=lambda f: f.name)
    wrong = [file for file in files if file.parent.name not in ("unsure", labels[file.name])]
    for file in wrong[:mistakes] + [file for file in files if file.parent.name == "unsure"][:unsure]:
        (folder := Path("sorted", labels[file.name])).mkdir(exist_ok=True)
        file.rename(folder / file.name)


def sorting(model: newsclf.Model, documents: Labelled) -> Iterator[newsclf.Model]:
    """Give the model at first, and after each week."""
    begin(model)
    yield model
    for number, week in enumerate(weekly(documents)):
        labels = deliver(number, week)
        subprocess.run(SORT, check=True, capture_output=True)
        drag(labels, MISTAKES_A_WEEK, UNSURE_A_WEEK)
        subprocess.run(SORT, check=True, capture_output=True)
        yield newsclf.load("desk.model")


def from_started(corpora: Path) -> None:
    heading("`sort --learn`: accuracy (unsure)", "at first", "week 1", "week 4", "week 8")
    for name in WORDS:
        pool, rest, test = split(corpora / name)
        models = list(sorting(started(name, pool), rest))
        row(name, *(figures(models[week], test) for week in (0, 1, 4, 8)))


def from_shipped(corpora: Path) -> None:
    heading("`sort --learn` from the shipped `sports`: errors", "at first", "week 1", "week 4", "week 8")
    for name in WORDS:
        _, rest, test = (part.against_rest("sports") for part in split(corpora / name))
        models = list(sorting(newsclf.load("sports"), rest))
        row(name, *(test.errors(models[week]) for week in (0, 1, 4, 8)))


def mistakes_only(corpora: Path) -> None:
    heading("`learn` on 25 mistakes a week: accuracy", "at first", "at worst", "week 8")
    for name in WORDS:
        pool, rest, test = split(corpora / name)
        topic = min(WORDS[name])
        for kind, positive, model in [
            ("started", None, started(name, pool)),
            ("started, one topic", topic, newsclf.start(pool.texts, {topic: WORDS[name][topic].split()})),
            ("trained on 100", None, newsclf.train(pool.texts[:100], pool.labels[:100])),
            ("trained on 3,000", None, newsclf.train(pool.texts, pool.labels)),
            ("shipped `sports`", "sports", newsclf.load("sports")),
        ]:
            own = test.against_rest(positive)
            accuracies = [accuracy(model, own)]
            for week in weekly(rest.against_rest(positive)):
                wrong = np.flatnonzero(week.guesses(model) != week.labels)[: MISTAKES_A_WEEK + UNSURE_A_WEEK]
                model = model.learn([week.texts[place] for place in wrong], week.labels[wrong])
                accuracies.append(accuracy(model, own))
            row(
                f"{name}: {kind}", *(f"{one:.1%}" for one in (accuracies[0], min(accuracies), accuracies[-1]))
            )


def morning(corpora: Path) -> None:
    """The texts are two snippets each, as the corpus has too few to go round."""
    examples = records(corpora / "ag_news/train.jsonl.gz")
    by_label = sorted(examples, key=lambda example: example[1])
    pairs = [(f"{a} {b}", label) for (a, label), (b, _) in zip(by_label, by_label[1:] * 2, strict=False)]
    examples += pairs
    examples = [examples[place] for place in np.random.default_rng(0).permutation(len(examples))]
    begin(started("ag_news", Labelled(examples[-3000:])))
    heading("a morning's run, with 500 new files", "corrections", "seconds", "the model's MB")
    first = deliver("a", Labelled(examples[:2000]))
    subprocess.run(SORT, check=True, capture_output=True)
    drag(first, 0, 975)
    for start, stop in (2000, 6000), (6500, 20_000):
        older = deliver(start, Labelled(examples[start:stop]))
        subprocess.run(SORT, check=True, capture_output=True)
        drag(older, MISTAKES_A_WEEK, UNSURE_A_WEEK)
        deliver(stop, Labelled(examples[stop : stop + FILES_A_WEEK]))
        seconds, held = once(SORT).seconds, len(newsclf.load("desk.model").corrections)
        row(f"{stop:,} files sorted before", f"{held:,}", f"{seconds:.1f}", f"{megabytes('desk.model'):.2f}")


if __name__ == "__main__":
    import warnings

    warnings.simplefilter("ignore")  # that 100 documents are few
    with workspace(__doc__) as folder:
        for measure in (from_started, from_shipped, mistakes_only, morning):
            measure(folder)
