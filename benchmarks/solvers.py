"""Errors and seconds of the four solvers, untuned."""

from harness import NEWSCLF, heading, newsclf_json, once, row, workspace

from newsclf.core.settings import SOLVER_NAMES

TASKS = {
    "sms_spam": ("sms_spam/train.jsonl.gz", "sms_spam/test.jsonl.gz", []),
    "ag_news, sports or not": ("ag_news/train.jsonl.gz", "ag_news/test.jsonl.gz", ["--positive", "sports"]),
    "trec": ("trec/train.jsonl.gz", "trec/test.jsonl.gz", []),
    "horse colic": ("mlia/horseColicTraining.txt", "mlia/horseColicTest.txt", []),
}


if __name__ == "__main__":
    with workspace(__doc__) as corpora:
        heading("test errors, and time to train", *(f"`{solver}`" for solver in SOLVER_NAMES))
        for task, (training, test, options) in TASKS.items():
            cells = []
            for solver in SOLVER_NAMES:
                timing = once(
                    [
                        NEWSCLF,
                        "train",
                        corpora / training,
                        *options,
                        "--solver",
                        solver,
                        "-o",
                        "model",
                        "--allow-less-data",
                    ]
                )
                errors = newsclf_json("evaluate", "-m", "model", corpora / test)["errors"]
                cells.append(f"{errors} in {timing.seconds:.1f} s")
            row(task, *cells)
