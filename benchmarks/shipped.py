"""The shipped models on data that they never learnt from."""

import json
import subprocess
import tarfile
from pathlib import Path

from harness import NEWSCLF, heading, newsclf_json, records, row, workspace, write_lines
from opencc import OpenCC


def sports(corpora: Path) -> None:
    heading("sports, on test files", "sports documents", "precision", "recall", "F1", "AUC", "unsure")
    chinese, convert = records(corpora / "thucnews_titles/test.jsonl.gz"), OpenCC("s2tw").convert
    posts = records(corpora / "20ng/test.jsonl.gz")
    for name, examples in {
        "ag_news: English news snippets": records(corpora / "ag_news/test.jsonl.gz"),
        "thucnews_titles: Chinese headlines": chinese,
        "the same, in traditional characters": [(convert(text), label) for text, label in chinese],
        "20ng: long Usenet posts": [
            (text, "sports" if "sport" in label else "other") for text, label in posts
        ],
        **{folder.name: records(folder / "test.jsonl.gz") for folder in sorted(corpora.glob("wikinews_*"))},
    }.items():
        write_lines("test.jsonl", (json.dumps({"text": text, "label": label}) for text, label in examples))
        found = newsclf_json("evaluate", "-m", "sports", "test.jsonl")
        figures = found["precision"], found["recall"], found["scores"]["sports"]["f1"], found["auc"]
        count, unsure = sum(label == "sports" for _, label in examples), found["unsure"] / found["documents"]
        row(name, f"{count:,}", *(f"{figure:.3f}" for figure in figures), f"{unsure:.0%}")


def spam(corpora: Path) -> None:
    heading(
        "spam, on test files",
        "spam labelled spam",
        "ham labelled spam",
        "spam that is a sure spam",
        "ham that is a sure spam",
    )
    with tarfile.open(corpora / "spamassassin.tar.xz") as archive:
        archive.extractall(filter="data")
    inputs = {"spamassassin: mail": ["spamassassin/test/spam", "spamassassin/test/ham"]}
    learnt_from = ("sms_spam", "youtube_spam", "sms_india", "sms_id", "sms_tw")
    for name in (*learnt_from, "sms_smishx", "sms_zh_10k", "enron_spam"):
        examples = records(corpora / name / "test.jsonl.gz")
        inputs[name] = [f"{name}.spam", f"{name}.ham"]
        for path in inputs[name]:
            write_lines(path, (text for text, label in examples if path.endswith(f".{label}")))
    for name, paths in inputs.items():
        results = []
        for path in paths:
            lines = ["--lines"] * Path(path).is_file()
            printed = subprocess.run(
                [NEWSCLF, "classify", "-m", "spam", "--format", "jsonl", path, *lines],
                capture_output=True,
                check=True,
            )
            results.append([json.loads(line) for line in printed.stdout.splitlines()])
        shares = [
            sum(one["label"] == "spam" and not (sure and one["unsure"]) for one in side) / len(side)
            for sure in (False, True)
            for side in results
        ]
        row(name, *(f"{share:.1%}" for share in shares))


if __name__ == "__main__":
    with workspace(__doc__) as folder:
        sports(folder)
        spam(folder)
