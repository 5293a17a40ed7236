"""The lexicon: its languages, what its vectors know, and the matching of vocabularies."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsclf.terms import lexicon, matching
from newsclf.terms.tokenizer import tokenize

# In each language: a sentence, then two words of sport and one of finance.
LANGUAGES = {
    "en": ("The minister said that they would not change the law", "football goalkeeper inflation"),
    "zh": ("部長說他們今年不會修改這項法律", "足球 守門員 通貨膨脹"),
    "de": ("Der Minister sagte, dass sie das Gesetz nicht ändern werden", "Fußball Torwart Inflation"),
    "es": ("El ministro dijo que ellos no van a cambiar la ley hoy", "fútbol jugador inflación"),
    "ja": ("大臣は今年この法律を変えないと述べた", "野球 投手 金利"),
    "fr": ("Le ministre a dit que nous ne changerons pas cette loi", "football joueur inflation"),
    "ar": ("قال الوزير إن الحكومة لن تغير هذا القانون في هذه السنة", "المباراة اللاعب التضخم"),
    "tr": ("Bakan bu yıl için yasayı değiştirmeyeceklerini söyledi", "futbol kaleci enflasyon"),
    "fa": ("وزیر گفت که این قانون را تغییر نخواهد داد", "فوتبال بازیکن تورم"),
    "pl": ("Minister powiedział, że rząd nie zmieni się w tym roku", "mecz bramkarz inflacja"),
    "cs": ("Ministr řekl, že vláda tento zákon ještě nezmění", "fotbal brankář inflace"),
    "ca": ("El ministre va dir que aquest any no canviaran la llei", "futbol jugador inflació"),
    "ko": ("그러나 장관은 현재 정부가 이 법을 다시 바꾸지 않을 것이라고 말했다", "축구를 선수가 은행은"),
    "pt": ("O ministro disse que eles não vão mudar a lei", "futebol goleiro inflação"),
    "ru": ("Министр сказал, что они ещё не будут менять этот закон", "футбол вратарь инфляция"),
    "sv": ("Ministern sa att de inte ska ändra lagen i år", "fotboll målvakt inflation"),
    "it": ("Il ministro ha detto che non cambieranno questa legge", "partita portiere inflazione"),
    "id": ("Menteri mengatakan bahwa mereka tidak akan mengubah aturan itu", "pertandingan kiper inflasi"),
    "nl": ("De minister zei dat ze de wet niet zullen veranderen", "voetbal doelman inflatie"),
    "uk": ("Міністр сказав, що вони не будуть змінювати цей закон", "футбол гравець інфляція"),
    "hi": ("मंत्री ने कहा कि वे इस कानून को नहीं बदलेंगे", "क्रिकेट बल्लेबाज बैंक"),
    "vi": ("Bộ trưởng nói rằng họ sẽ không thay đổi luật này", "bóng đấu thuế"),
}


def terms(*texts):
    return matching.terms_of(tokenize(texts))


def embedding(part, text):
    total = part.embeddings(part.find(terms(text)[0])).sum(axis=0)
    return total / np.linalg.norm(total)


def spelt(vocabulary):
    return [tuple(vocabulary.words_of(term)) for term in range(len(vocabulary))]


def test_it_is_small_and_has_these_languages():
    assert lexicon.PATH.stat().st_size < 25e6
    assert set(lexicon.all_languages()) == set(LANGUAGES)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_language_is_recognised_and_its_words_are_near_their_like(language):
    sentence, words = LANGUAGES[language]
    part = lexicon.select(*terms(sentence))
    assert part.languages == (language,)
    sport, player, finance = (embedding(part, word) for word in words.split())
    assert sport @ player > max(sport @ finance, player @ finance)
    english = lexicon.load(("en",))
    assert (sport + player - finance) @ (
        embedding(english, "football match") - embedding(english, "inflation")
    ) > 0.2


@pytest.mark.parametrize("language", ["en", "zh", "de", "ru", "ar"])
def test_its_words_are_spelt_as_the_tokenizer_normalizes_them(language):
    words = lexicon.load((language,)).vocabulary.words[1::50]
    again = tokenize(words)
    assert again.spellings(again.boundaries[:-1] + 1) == words


def test_mixed_text_gets_each_language_and_unknown_text_none():
    part = lexicon.select(*terms(LANGUAGES["en"][0], LANGUAGES["de"][0]))
    assert set(part.languages) == {"en", "de"}
    assert part.sif[part.find(terms("die")[0])[1]] < 0.05  # a common word in German, if not in English
    assert lexicon.select(*terms("ქართული ენა", "qqzzx")).languages == ()


def test_projecting_is_multiplying_each_vector():
    part, some = lexicon.load(("zh",)), np.arange(1, 100_000, 997)
    coefficients = np.random.default_rng(0).normal(size=(lexicon.DIMENSIONS, 3))
    assert np.allclose(part.project(coefficients)[some], part.vectors(some) @ coefficients, atol=1e-4)
    assert np.allclose(np.linalg.norm(part.vectors(some), axis=1), 1, atol=0.1)


texts = st.lists(st.sampled_from(["goal", "bank", "the", "足", "球", "!"]), max_size=8).map(" ".join)


@given(texts, texts)
def test_a_union_holds_each_term_once_where_it_says(one, another):
    first, second = terms(one)[0], terms(another)[0]
    whole, firsts, seconds = matching.union(first, second)
    every = spelt(whole)
    assert sorted(every) == sorted({*spelt(first), *spelt(second)})
    assert [every[term] for term in [*firsts, *seconds]] == spelt(first) + spelt(second)
    assert (matching.find(whole, second) == seconds).all()
    part, kept = matching.subset(whole, seconds)
    assert spelt(part) == [every[term] for term in kept] and set(spelt(part)) == set(spelt(second))
