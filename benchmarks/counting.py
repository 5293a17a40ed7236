"""Our vectorizer beside scikit-learn's `CountVectorizer`, on one core."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import repeat

import numpy as np
from harness import heading, records, row, workspace
from sklearn.feature_extraction.text import CountVectorizer

from newsclf.terms.vectorizer import vectorize
from newsclf.training.plain import analyzer


def ours(texts: list[str]) -> None:
    with ThreadPoolExecutor(1) as threads:
        vectorize(texts, [], threads, 10**6, with_char_ngrams=False).counts(np.arange(len(texts)))


def plain(texts: list[str]) -> None:
    CountVectorizer(analyzer=analyzer).fit_transform(zip(texts, repeat("")))


def theirs(texts: list[str], **options: str) -> None:
    CountVectorizer(ngram_range=(1, 2), **options).fit_transform(texts)


def seconds(count: Callable[[list[str]], None], texts: list[str]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        count(texts)
        times.append(time.process_time() - start)
    return float(np.median(times))


if __name__ == "__main__":
    with workspace(__doc__) as corpora:
        heading("words and bigrams", "ours", "`CountVectorizer` with our tokenizer", "with its own")
        for name, unit in {"ag_news": "word", "enron_spam": "word", "thucnews_titles": "char"}.items():
            texts = [text for text, _ in records(corpora / name / "train.jsonl.gz")]
            own, *others = (seconds(count, texts) for count in (ours, plain, partial(theirs, analyzer=unit)))
            row(name, f"{own:.2f} s", *(f"{other:.2f} s, {other / own:.0f}×" for other in others))
