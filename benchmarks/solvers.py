"""Errors and seconds of the four solvers, untuned, as a Markdown table.

python benchmarks/solvers.py CORPORA
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from newsclf.settings import SOLVER_NAMES

TASKS = {
    "sms_spam": ("sms_spam/train.jsonl.gz", "sms_spam/test.jsonl.gz", []),
    "ag_news, sports or not": ("ag_news/train.jsonl.gz", "ag_news/test.jsonl.gz", ["--positive", "sports"]),
    "trec": ("trec/train.jsonl.gz", "trec/test.jsonl.gz", []),
    "horse colic": ("mlia/horseColicTraining.txt", "mlia/horseColicTest.txt", []),
}


def newsclf(*arguments: str | Path) -> Any:
    command = [sys.executable, "-m", "newsclf", *map(str, arguments), "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder of public corpora")
    corpora = parser.parse_args().corpora
    print("| task | solver | test errors | log loss | passes | seconds to train |")
    print("| --- | --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        for task, (training, test, options) in TASKS.items():
            for solver in SOLVER_NAMES:
                start = time.perf_counter()
                newsclf("train", corpora / training, *options, "--solver", solver, "-o", model)
                seconds = time.perf_counter() - start
                scores = newsclf("evaluate", "-m", model, corpora / test)
                passes = len(newsclf("inspect", "-m", model)["ascent"]["log_likelihood"]) - 1
                print(
                    f"| {task} | `{solver}` | {scores['errors']:,} of {scores['documents']:,} "
                    f"| {scores['log_loss']:.4f} | {passes} | {seconds:.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
