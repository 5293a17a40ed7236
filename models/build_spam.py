"""Rebuilds the shipped spam model: python models/build_spam.py CORPORA

The weights and the prior were chosen by cross-validation of these training files.
"""

import random
import re
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from building import OWN, finished, read, rebuild

from newsclf.core.document import Documents
from newsclf.core.settings import Settings
from newsclf.model.linear import LinearModel
from newsclf.readers import join
from newsclf.training.pipeline import train

PRIOR = 0.7
"""Added to the bias, in log-odds, as the mix is three quarters ham."""

MADE_UP_SITE = re.compile(r"([\w-]+)\.example(?:\.com)?\b")
BARE_LINK = re.compile(r"(?<![\w@/.-])(?:[\w-]+\.)+example\b", re.ASCII)
LINK_STARTS = ["", "", "https://", "https://", "https://", "http://", "https://www.", "www."]
MAIL_SERVICES = {"gmail", "google", "outlook", "yahoo", "icloud", "qq", "amazonses"}
SHORTENERS = ["bit.ly", "bit.ly", "tinyurl.com", "t.co", "t.cn", "rb.gy", "cutt.ly"]
USUAL_ENDINGS = [*["com"] * 9, "org", "net", "co.uk", "gov", "io", "cn"]
CHEAP_ENDINGS = [*["com"] * 5, "net", "info", "top", "xyz", "co", "link", "vip", "cc", "shop", "online", "me"]

NOTICE = re.compile(r"OTP|code is|delivered|data (?:quota|usage)", re.IGNORECASE)


def spam(corpora: Path) -> LinearModel:
    def public(name: str) -> Documents:
        return read(corpora / name / "train.jsonl.gz")

    with TemporaryDirectory() as scratch, tarfile.open(corpora / "spamassassin.tar.xz") as archive:
        folder = Path(scratch)
        archive.extractall(folder, filter="data")
        copy_with_likely_sites(OWN / "spam", folder)
        # Without some formal Chinese that isn't spam, formality alone would look like it.
        news = (OWN / f"sports/zh-{kind}.tsv" for kind in ("features", "headlines", "paragraphs"))
        prose = join([public("sib200_zho_hans"), read(*news)]).texts
        # Each source, with how many times its ham counts, and its spam. A lost mail costs the most, and
        # our own texts are few, but the only ones of their kinds.
        mix = [
            (read(folder / "spamassassin/train"), 3, 1),
            (read(f"ham={folder / 'mail-ham.mbox'}", f"spam={folder / 'mail-spam.mbox'}"), 8, 8),
            (read(*sorted(folder.glob("en*.tsv"))), 3, 3),
            (read(*sorted(folder.glob("zh*.tsv"))), 3, 5),
            (Documents(prose, labels=["ham"] * len(prose)), 2, 0),
            (public("sms_spam"), 1.5, 3),
            (public("youtube_spam"), 3, 4),
            (public("sms_tw"), 2, 2),
            (public("sms_id"), 0.5, 0.5),
            (without_notices(public("sms_india")), 0.5, 0.5),
        ]
    weights = [ham if label == "ham" else spam for part, ham, spam in mix for label in part.labels]
    documents = join(part for part, _, _ in mix)
    return finished(train(documents, Settings(positive="spam"), weights=weights).model, PRIOR)


def copy_with_likely_sites(source: Path, target: Path) -> None:
    """Make our `.example` addresses look real, or only spam would have `https://` or `.com`."""
    files = {path.name: path.read_text("utf-8") for path in source.iterdir()}
    ham = [line for text in files.values() for line in text.splitlines() if line.startswith("ham\t")]
    honest = set(MADE_UP_SITE.findall(" ".join([files["mail-ham.mbox"], *ham])))

    def likely(found: re.Match[str]) -> str:
        name = found[1]
        if name == "short":
            return random.Random(found.start()).choice(SHORTENERS)
        endings = ["com"] if name in MAIL_SERVICES else USUAL_ENDINGS if name in honest else CHEAP_ENDINGS
        return f"{name}.{random.Random(name).choice(endings)}"

    def as_typed(found: re.Match[str]) -> str:
        return random.Random(found.start()).choice(LINK_STARTS) + found[0]

    for name, text in files.items():
        text = BARE_LINK.sub(as_typed, text) if name.endswith(".tsv") else text
        (target / name).write_text(MADE_UP_SITE.sub(likely, text), "utf-8")


def without_notices(messages: Documents) -> Documents:
    """This corpus calls whatever a business sends spam, even a code that was asked for."""
    labelled = enumerate(zip(messages.texts, messages.labels, strict=True))
    return messages.take(
        [row for row, (text, label) in labelled if label == "ham" or not NOTICE.search(text)]
    )


if __name__ == "__main__":
    rebuild(spam, __doc__)
