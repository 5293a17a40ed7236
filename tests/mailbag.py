"""Made-up mail for the tests, and a check of what a filter may change."""

import random
import re
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

WORDS = {
    "ham": "meeting agenda minutes draft review budget lunch thursday report notes project slides team",
    "spam": "winner prize claim cash bonus casino cheap pills offer free urgent lottery million",
}
SENDERS = {"ham": "Bob <bob@work.example>", "spam": "Prizes <win@lucky.example>"}


def message(kind, number=1000, sender=None, subject=None):
    """One of any number of different messages. A higher number is a later one."""
    chance = random.Random(f"{kind}{number}")
    words = chance.choices(WORDS[kind].split(), k=20) + chance.choices(["the", "for", "you", "and"], k=8)
    chance.shuffle(words)
    date = format_datetime(datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=number))
    headers = f"From: {sender or SENDERS[kind]}\nDate: {date}\nSubject: {subject or ' '.join(words[:3])}\n"
    return f"{headers}\n{' '.join(words)}\n".encode()


def fill(folder, count=80):
    for kind in WORDS:
        (folder / kind).mkdir(parents=True)
        for number in range(count):
            (folder / kind / f"{number}.eml").write_bytes(message(kind, number))
    return folder


def shades():
    """Messages from plain ham to plain spam, in small steps."""
    ham, spam = (message(kind).partition(b"\n\n")[2].split() for kind in WORDS)
    return [
        b"From: a@b.example\nDate: 1 Mar 2024 10:00 +0000\nSubject: for you\n\n"
        + b" ".join(spam[:step] + ham[step:])
        + b"\n"
        for step in range(len(ham) + 1)
    ]


def without_verdict(raw):
    """Drop the verdict headers, line by line."""
    kept, in_headers, dropping = [], True, False
    for line in re.findall(rb"[^\n]*\n|[^\n]+", raw.removeprefix(b"\xef\xbb\xbf")):
        in_headers = in_headers and line not in (b"\n", b"\r\n")
        if not line.startswith((b" ", b"\t")):
            dropping = bool(re.match(rb"(?i)x-spam-(flag|status|level)[ \t]*:", line))
        if not (in_headers and dropping):
            kept.append(line)
    return b"".join(kept)
