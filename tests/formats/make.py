"""Saves models in the current format, with their results, for every later release to open.

Run it once, just before a release that has a new format:  python tests/formats/make.py
"""

import shutil
import subprocess
import sys
from pathlib import Path

from newsclf.storage.modelfile import FORMAT

HERE = Path(__file__).resolve().parent
CORPORA = HERE.parents[1] / "corpora"
FOLDER = HERE / str(FORMAT)


def newsclf(*arguments):
    command = [sys.executable, "-m", "newsclf", *map(str, arguments)]
    return subprocess.run(command, cwd=FOLDER, check=True, stdout=subprocess.PIPE).stdout


def sample(name, step):
    return [line.split("\t") for line in (CORPORA / name).read_text("utf-8").splitlines()[1::step]]


def train(name, rows, header=("label", "text")):
    data = FOLDER / "data.tsv"
    data.write_text("".join("\t".join(row) + "\n" for row in [header, *rows]), "utf-8")
    newsclf("train", data.name, "-o", f"{name}.model")
    data.unlink()


def filler(number):
    return chr(0xE01 + number // 30) + chr(0xE01 + number % 30)


def main():
    FOLDER.mkdir()  # a format's files are never made again
    for name in ("texts.txt", "rows.csv", "note.eml"):
        shutil.copy(HERE / "1" / name, FOLDER)
    news = sample("sports/en-news.tsv", 8)
    # The lexicon has no Thai, so this keeps the models that only add a kind of part small.
    words = [chr(0xE01 + number) * 3 for number in range(30)]
    train("text", news)
    train(
        "tags",
        [(f"a|{'bc'[n % 2]}" if n % 3 else "bc"[n % 2], f"{words[n % 6]} {filler(n)}") for n in range(90)],
    )
    train("many-labels", [(f"l{n % 30}", f"{words[n % 30]} {filler(n)}") for n in range(300)])
    table = [(str(n % 10), "abc"[n % 3], str(int(n % 10 > 4))) for n in range(60)]
    train("table", table, ("hours", "group", "label"))
    newsclf("learn", "-m", "text.model", "sports=note.eml", "-o", "corrected.model")
    for model in FOLDER.glob("*.model"):
        inputs = ["rows.csv"] if model.stem == "table" else ["--lines", "texts.txt"]
        results = newsclf("classify", "-m", model.name, *inputs, "--format", "jsonl")
        model.with_suffix(".jsonl").write_bytes(results)
    (FOLDER / "text.model").unlink()  # it is large, and forgetting the correction must give it back


if __name__ == "__main__":
    main()
