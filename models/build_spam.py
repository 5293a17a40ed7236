"""Rebuilds the shipped spam model: python models/build_spam.py CORPORA"""

import random
import re
import tarfile
import tempfile
from pathlib import Path

from building import OWN, SIB200, finished, only, read, rebuild, with_traditional

from newsclf.core.document import Documents
from newsclf.core.settings import Settings
from newsclf.model.linear import LinearModel
from newsclf.readers import join
from newsclf.training.recipe import train

# Added to the bias, in log-odds. It was chosen without the test files.
SPAM_PRIOR = 0.3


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
    rebuild(spam, __doc__)
