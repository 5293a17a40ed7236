"""Has a released newsclf learn these model-written documents, for every later release to find again.

Give it the release's command, once:  python make.py 0.2 /path/to/newsclf
"""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main(release, program):
    def newsclf(*arguments):
        subprocess.run([program, *arguments], cwd=HERE, check=True, stdout=subprocess.DEVNULL)

    # The lexicon has no Thai, which keeps the model small.
    rows = [f"{('ham', 'spam')[n % 2]}\t{chr(0xE01 + n % 2) * 3} {chr(0xE05 + n)}\n" for n in range(30)]
    (data := HERE / "data.tsv").write_text("".join(["label\ttext\n", *rows]), "utf-8")
    newsclf("train", data.name, "-o", model := f"{release}.model")
    data.unlink()
    documents = sorted(f"documents/{path.name}" for path in (HERE / "documents").iterdir())
    newsclf("learn", "-m", model, *(f"spam={name}" for name in documents if "simplified" not in name))
    if release == "0.1":  # which told the two scripts apart
        newsclf("learn", "-m", model, "ham=documents/simplified.txt")
    else:
        files = (f"ham={path.relative_to(HERE)}" for path in sorted((HERE / "files").iterdir()))
        newsclf("learn", "-m", model, *files, "-o", f"{release}-files.model")


if __name__ == "__main__":
    main(*sys.argv[1:])
