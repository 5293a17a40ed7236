"""Rebuilds the lexicon: python models/build_lexicon.py SPACY_MODELS CACHE

LEXICON.md lists the sources, and says how to get them. Run it again whenever the tokenizing of words changes.
"""

import argparse
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.stats import ortho_group
from word_vectors import Language, Sources, WordVectors, unit

from newsclf.core.arrays import Floats, Integers
from newsclf.terms.characters import kind_of
from newsclf.terms.kinds import Kind
from newsclf.terms.lexicon import DIMENSIONS, LEVELS, PATH, STEPS_A_DECADE
from newsclf.terms.tokenizer import BOUNDARY, tokenize

LANGUAGES = [
    Language("en", 90_000, 50_000, 36_000, "en_core_web_lg"),
    Language("zh", 120_000, 60_000, 32_000, "zh_core_web_md"),
    Language("de", 90_000, 40_000, 5_000, "de_core_news_lg"),
    Language("es", 50_000, 50_000, 14_000),
    Language("ja", 50_000, 30_000, 16_000, "ja_core_news_md"),
    Language("fr", 42_000, 42_000, 14_000),
    Language("ar", 60_000, 60_000, 14_000),
    Language("tr", 50_000, 50_000, 12_000),
    Language("fa", 20_000, 20_000, 8_000),
    Language("pl", 50_000, 50_000, 12_000),
    Language("cs", 50_000, 50_000, 12_000),
    Language("ca", 20_000, 20_000, 7_000),
    Language("ko", 25_000, 5_000, 10_000, "ko_core_news_lg"),
    Language("pt", 45_000, 5_000, 11_000, "pt_core_news_md"),
    Language("ru", 80_000, 5_000, 17_000, "ru_core_news_lg"),
    Language("sv", 40_000, 5_000, 8_000, "sv_core_news_lg"),
    Language("it", 35_000, 35_000, 12_000),
    Language("id", 15_000, 15_000, 7_000),
    Language("nl", 40_000, 5_000, 9_000, "nl_core_news_md"),
    Language("uk", 35_000, 35_000, 9_000),
    Language("hi", 10_000, 10_000, 6_000),
    Language("vi", 6_000, 6_000, 4_000),
]

# Korean is listed by stems, but written with particles and endings. Each is given as it follows a vowel
# and a consonant, with a rough share of a stem's uses.
KOREAN_ENDINGS = [
    *[("는", "은", 0.1), ("가", "이", 0.1), ("를", "을", 0.12), ("와", "과", 0.04), ("로", "으로", 0.05)],
    *[(ending, ending, 0.08) for ending in ("의", "에")],
    *[(ending, ending, 0.03) for ending in ("에서", "도", "한", "했다", "하는")],
    *[(ending, ending, 0.005) for ending in ("에는", "에게", "인", "이다", "들이", "들은", "들의", "들을")],
    *[(ending, ending, 0.005) for ending in ("하고", "할", "해", "하여", "한다", "된", "됐다", "하였다")],
]
KOREAN_FORMS = 80_000
STOPWORDS, STOPWORD_RATIO = 1_000, 20
TERMS_AT_ONCE = 1_000

Term = tuple[str, ...]


def with_korean_endings(stems: WordVectors) -> WordVectors:
    forms = [
        (stems.frequencies[row] * share, row, stem + endings[(ord(stem[-1]) - ord("가")) % 28 > 0])
        for row, stem in enumerate(stems.spellings)
        if len(stem) > 1 and "가" <= stem[-1] <= "힣"
        for *endings, share in KOREAN_ENDINGS
    ]
    frequencies, rows, spellings = zip(*sorted(forms, reverse=True)[:KOREAN_FORMS], strict=True)
    return WordVectors(
        stems.spellings + list(spellings),
        np.append(stems.frequencies, frequencies),
        np.concatenate([stems.vectors, stems.vectors[list(rows)]]),
    )


def steps(frequencies: Floats) -> Integers:
    """Only every third step is used, so that long runs of words are in alphabetical order, and compress."""
    return (np.round(-np.log10(frequencies) * STEPS_A_DECADE / 3) * 3).astype(np.uint8)


def term_vectors(words: WordVectors) -> tuple[list[Term], Floats, Floats]:
    """Give the terms, the commonest words first, with their frequencies and vectors.

    The tokenizer makes each Chinese character a word. So a longer word lends its vector to the characters and
    bigrams in it, and a term takes the mean of its lenders' by frequency: a short one, if they disagree.
    """
    tokens = tokenize(words.spellings)
    parts = tokens.spellings(np.arange(len(tokens.starts)))
    lenders: dict[Term, list[int]] = defaultdict(list, {(BOUNDARY,): []})
    for row, (start, stop) in enumerate(pairwise(tokens.boundaries.tolist())):
        own = parts[start + 1 : stop]
        if not any(letter.isdigit() or kind_of(letter) == Kind.PUNCTUATION for letter in "".join(own)):
            for term in [*zip(own), *pairwise(own)]:
                lenders[term].append(row)
    # The boundary has no lender, and a total of 1 puts it first.
    totals = {term: words.frequencies[rows].sum() or 1 for term, rows in lenders.items()}
    terms = sorted(lenders, key=lambda term: (len(term), len(term) == 1 and steps(totals[term]), term))
    rows = np.array([row for term in terms for row in lenders[term]])
    bounds = np.cumsum([0, *(len(lenders[term]) for term in terms)])
    loans = sparse.csr_array((words.frequencies[rows], rows, bounds), dtype=np.float32)
    frequencies = loans.sum(axis=1).clip(1e-10)
    return terms, frequencies, loans @ words.vectors[: loans.shape[1]] / frequencies[:, None]


def shared_vectors(vectors: Floats, frequencies: Floats, count: int) -> tuple[Integers, Floats]:
    """Group the terms about those that are common and unlike any commoner one. Give each group's mean."""
    order = np.argsort(-frequencies, kind="stable")[: count * 3 // 2]
    common = vectors[order]
    likeness = np.concatenate(
        [
            np.tril(common[start:stop] @ common[:stop].T, start - 1).max(axis=1)
            for start, stop in pairwise([*range(0, len(common), TERMS_AT_ONCE), len(common)])
        ]
    )
    need = frequencies[order] ** 0.25 * (1 - likeness)
    seeds = order[np.sort(np.argsort(-need, kind="stable")[:count])]
    groups, centres = np.full(len(vectors), -1), vectors[seeds].T
    groups[seeds] = np.arange(len(seeds))
    for part in np.array_split(np.flatnonzero(groups < 0), len(vectors) // TERMS_AT_ONCE + 1):
        groups[part] = (vectors[part] @ centres).argmax(axis=1)
    members = sparse.csr_array((frequencies**0.5, (groups, np.arange(len(groups)))))
    return groups, unit(members @ vectors)


def quantized(vectors: Floats) -> Integers:
    """A random rotation first gives all dimensions the same spread."""
    rotated = vectors @ ortho_group.rvs(DIMENSIONS, random_state=0).astype(np.float32)
    levels = np.digitize(rotated, 0.8825**0.5 * (LEVELS[1:] + LEVELS[:-1]) / 2)
    return (levels.reshape(len(vectors), -1, 4) @ [1, 4, 16, 64]).astype(np.uint8)


def stored(terms: list[Term], frequencies: Floats, vectors: Floats, count: int) -> dict[str, Integers]:
    numbers = {term[0]: number for number, term in enumerate(terms) if len(term) == 1}
    bigrams = [[numbers[word] for word in term] for term in terms[len(numbers) :]]
    rows, shared = shared_vectors(unit(vectors), frequencies, count)
    return {
        "words": spelled(list(numbers)),
        "pairs": np.asfortranarray(np.array(bigrams, np.uint32).reshape(-1, 2)),
        "frequency": steps(frequencies),
        "clarity": (np.round(np.linalg.norm(vectors, axis=1) * 15) * 17).astype(np.uint8),
        "rows": rows.astype(np.uint16),
        "codes": quantized(shared),
    }


def stopwords(frequencies: dict[str, dict[str, float]]) -> dict[str, Integers | Floats]:
    """Find each language's commonest words among those that are far rarer in all the others."""
    found = {}
    for code, own in frequencies.items():
        others = [theirs for theirs in frequencies.values() if theirs is not own]
        found[code] = [
            word
            for word in sorted(own, key=own.__getitem__, reverse=True)[: 5 * STOPWORDS]
            if not (code == "ko" and len(word) == 1)  # particles, which are listed alone but never so written
            and all(own[word] > STOPWORD_RATIO * theirs.get(word, 0) for theirs in others)
        ][:STOPWORDS]
    return {
        "languages": np.array(list(found)),
        "telltales": spelled([BOUNDARY, *(word for words in found.values() for word in words)]),
        "telltale_owners": np.arange(len(found)).repeat(list(map(len, found.values()))),
        "telltale_shares": np.array(
            [sum(map(own.__getitem__, found[code])) / sum(own.values()) for code, own in frequencies.items()]
        ),
    }


def spelled(words: list[str]) -> Integers:
    return np.frombuffer(" ".join(words).encode(), np.uint8)


def build(languages: list[Language], sources: Sources, path: Path) -> None:
    arrays, word_frequencies = {}, {}
    for language in languages:
        words = sources.word_vectors(language)
        terms, frequencies, vectors = term_vectors(
            with_korean_endings(words) if language.code == "ko" else words
        )
        for name, array in stored(terms, frequencies, vectors, language.vectors).items():
            arrays[f"{language.code}/{name}"] = array
        word_frequencies[language.code] = {
            term[0]: frequency
            for term, frequency in zip(terms, frequencies.tolist(), strict=True)
            if len(term) == 1
        }
        print(f"{language.code}: {len(terms):,} terms", flush=True)
    np.savez_compressed(path, **arrays, **stopwords(word_frequencies))
    print(f"{path.name}: {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spacy_models", type=Path)
    parser.add_argument("cache", type=Path)
    arguments = parser.parse_args()
    arguments.cache.mkdir(exist_ok=True)
    build(LANGUAGES, Sources(LANGUAGES[0], arguments.spacy_models, arguments.cache), PATH)
