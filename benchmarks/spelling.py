"""How much spam is still caught in disguise, how often ordinary text is taken for one, and errors on Thai."""

import re

from harness import heading, records, row, workspace

import newsclf

DISGUISES = {
    "none": lambda text: text,
    "invisible characters": "\u2062".join,
    "Cyrillic look-alikes": lambda text: text.translate(
        str.maketrans("aeocpyxABCEHKMOPT", "аеосрухАВСЕНКМОРТ")
    ),
    "spaced letters": " ".join,
    "evenly spaced letters": lambda text: " ".join("".join(text.split())),
    "digits for letters": lambda text: re.sub(
        r"(?<=[a-z])[oei](?=[a-z])", lambda vowel: "031"["oei".index(vowel[0])], text
    ),
    "broken words": lambda text: re.sub(
        r"[A-Za-z]{4,}", lambda word: f"{word[0][: len(word[0]) // 2]} {word[0][len(word[0]) // 2 :]}", text
    ),
}
ORDINARY = ("sms_spam", "youtube_spam", "sms_zh_10k", "wisesight", "wikinews_ru", "wikinews_fa")


def main() -> None:
    with workspace(__doc__) as corpora:
        models, tests = {}, {}
        for name in ORDINARY:
            models[name] = newsclf.train(*zip(*records(corpora / name / "train.jsonl.gz"), strict=True))
            tests[name] = records(corpora / name / "test.jsonl.gz")

        spam = [text for text, label in tests["sms_spam"] if label == "spam"]
        heading(f"disguise of {len(spam)} SMS spam", "caught", "passed as sure ham")
        for name, disguise in DISGUISES.items():
            results = models["sms_spam"].classify_many(map(disguise, spam))
            passed = sum(result.label == "ham" and not result.unsure for result in results)
            row(name, sum(result.label == "spam" for result in results), passed)

        heading("as written", "documents", "errors", "called disguised")
        for name, examples in tests.items():
            results = models[name].classify_many(text for text, _ in examples)
            errors = sum(result.label != label for result, (_, label) in zip(results, examples, strict=True))
            row(name, len(examples), errors, sum(result.note == "disguised text" for result in results))


if __name__ == "__main__":
    main()
