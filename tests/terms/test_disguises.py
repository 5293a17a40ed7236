"""A text that looks the same scores the same, and ordinary text in any script is left as it is."""

import random
import re
import unicodedata
from itertools import product

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

import newsclf
from newsclf.assessment.inspection import describe
from newsclf.terms.characters import CODE_POINTS, normalize
from newsclf.terms.tokenizer import tokenize

SCAM = "Your account is locked. Verify your password today to claim the free cash prize, or pay a fee."
INNOCENT = "See you at dinner tonight, I will bring the photos from our trip"


@pytest.fixture(scope="module")
def spam():
    return newsclf.load("spam")


def words_of(text, marks=()):
    tokens = tokenize([text], marks)
    return tokens.spellings(np.arange(1, len(tokens.starts) - 1))


def swapped(text, letters, twins):
    return text.translate(str.maketrans(letters, twins))


def spaced(text, gap, between):
    return between.join(gap.join(word) for word in text.split())


DISGUISES = {
    "joiners": "\u200d".join(SCAM),
    "tags": "\U000e0041".join(SCAM),
    "fillers": "\u3164\u2063".join(SCAM),
    "struck through": "\u0336".join(SCAM),
    "Cyrillic": swapped(SCAM, "aeocpyisYV", "аеосруіѕҮѴ"),
    "one Cyrillic letter": swapped(SCAM, "a", "а"),
    "Cyrillic capitals": swapped(SCAM.upper(), "ABCEHKMOPT", "АВСЕНКМОРТ"),
    "Greek capitals": swapped(SCAM.upper(), "ABEHIKMNOPTYZ", "ΑΒΕΗΙΚΜΝΟΡΤΥΖ"),
    "Greek symbols": swapped(SCAM, "aei", "αει"),
    "spaced Greek": spaced(swapped(SCAM, "a", "α"), " ", "  "),
    "starred": SCAM.replace("free", "f*r*e*e"),
    "three alphabets": swapped(SCAM, "aonuh", "аοոսһ"),
    "Cherokee": swapped(SCAM.upper(), "ACEHT", "ᎪᏟᎬᎻᎢ"),
    "small capitals": swapped(SCAM, "acdefhiklmnoprstuvwyz", "ᴀᴄᴅᴇꜰʜɪᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ"),
    "bold": "".join(chr(ord(c) - ord("a") + ord("𝐚")) if c.islower() else c for c in SCAM),
    "boxed": "".join(chr(ord(c) - ord("a") + ord("🅰")) if c.islower() else c for c in SCAM),
    "ligatures": SCAM.replace("is locked", "iſ locked").replace("Verify", "Ｖｅｒｉｆｙ"),
    "spaced": spaced(SCAM, " ", "   "),
    "hair spaces": spaced(SCAM, "\u200a", " "),
    "dotted": SCAM.replace("free", "f.r.e.e").replace("cash", "c_a_s_h").replace("prize", "P-R-I-Z-E"),
    "spaced Cyrillic": spaced(swapped(SCAM, "aeo", "аео"), " ", "  "),
    "digits and signs": SCAM.replace("password", "p@$$word")
    .replace("locked", "l0ck3d")
    .replace("free", "fr€€"),
    "broken": SCAM.replace("account", "acco unt")
    .replace("Verify", "Veri fy")
    .replace("password", "passw ord")
    .replace("prize", "pri ze"),
}


@pytest.mark.parametrize("name", DISGUISES)
def test_a_disguised_text_scores_as_the_plain_one_and_is_shown_as_written(spam, name):
    text = DISGUISES[name]
    plain, _, disguised = spam.classify_many([SCAM, "Обычный текст", text])
    assert disguised.probabilities == pytest.approx(plain.probabilities, abs=1e-9)
    why = spam.explain(text)
    assert why.score == pytest.approx(spam.explain(SCAM).score, abs=1e-4)
    assert "".join(passage.text for passage in why.passages()) == unicodedata.normalize("NFC", text)
    assert all(term in " ".join(why.text.split()) for term, _ in why.terms)


@pytest.mark.parametrize(
    "text",
    [
        spaced(INNOCENT, " ", " "),
        "See you at dinneя tonight, I will bяing the photos fяom our tяip",
        "See you at d1nn3r t0night, I will br1ng the ph0tos from our trip",
        "今晚一起 吃 饭 看 照 片 吧",
    ],
)
def test_a_disguise_that_can_only_be_guessed_at_is_never_a_sure_ham(spam, text):
    result = spam.classify(text)
    assert result.unsure or result.label == "spam"
    assert result.label == "spam" or result.note == "disguised text"


def test_evenly_spaced_letters_are_split_into_words(spam):
    plain = "You have won a cash prize, reply now with your bank account number"
    why = spam.explain(spaced(plain, " ", " "))
    assert why.result.label == "spam"
    assert {"c a s h", "p r i z e", "r e p l y"} <= {term for term, _ in why.terms}


def test_a_heading_in_spaced_letters_is_no_cause_for_doubt(spam):
    assert not spam.classify(INNOCENT).unsure
    assert not spam.classify(f"F A M I L Y   N E W S\n{INNOCENT}").unsure


def test_ordinary_text_is_hardly_ever_called_disguised(spam):
    files = sorted(ROOT.glob("corpora/sports/*.tsv"))
    lines = [line.split("\t")[-1] for file in files for line in file.read_text("utf-8").splitlines()]
    assert sum(result.note == "disguised text" for result in spam.classify_many(lines)) < len(lines) / 500


def test_chinese_that_was_cut_into_characters_for_training_is_not_taken_for_a_disguise():
    rows = [line.split("\t") for line in (ROOT / "corpora/spam/zh.tsv").read_text("utf-8").splitlines()[1::2]]
    texts = [" ".join(row[-1]) for row in rows]
    model = newsclf.train(texts, [row[0] for row in rows])
    assert not any(result.note == "disguised text" for result in model.classify_many(texts))


@pytest.mark.parametrize(
    "forms",
    [
        ["takım yarışı", "TAKIM YARIŞI"],
        ["kaleci", "KALECİ", "KALECI\u0307"],
        ["運動員在臺灣看著聯賽", "运动员在台湾看着联赛"],
        ["call 0906 now", "c a l l  0 9 0 6  n o w"],
        ["Straße", "STRASSE"],
        ["ﬁnal oﬃce", "final office"],
        ["οδός", "ΟΔΟΣ"],
        ["счёт за́мок", "счет замок"],
        ["كُرَة الـقدم", "کره القدم"],
        ["می\u200cخواهم", "ميخواهم"],
        ["שָׁלוֹם", "שלום"],
        ["ştiinţă", "știință"],
        ["❤\ufe0f 1\ufe0f\u20e3", "❤ 1"],
        ["don’t – ok", "don't - ok"],
        ["скидка на море сегодня", "cкидкa нa мope ceгoдня"],
    ],
)
def test_these_are_the_same_words(forms):
    assert len({tuple(words_of(form)) for form in forms}) == 1


@pytest.mark.parametrize(
    "text",
    [
        "он сорок раз говорил о компании hp и о xx веке",
        "ο κοσμοσ και το νερο",
        "the russian for litter is сор or мусор или отходы",
        "má mà mả mã mạ",
        "w i z domu",
        "the table reads 3 1 0 2 5",
        "й и",
        "а я и в кино",
        "a i w z domu",
        "options a b c d e f g h i j k l m",
        "варианты а б в г",
        "sizes s m l x",
        "5 μm and 20 μmol of tnfα",
        "the α and β chains at λmax",
        "фильтр 5 μm для воды",
        "το φιλτρο ειναι 5 μm",
    ],
)
def test_these_words_are_left_as_they_are(text):
    assert words_of(text) == text.split()


@pytest.mark.parametrize(
    "text",
    ["y = a*b*c*d", "F=m*a*t*k", "l*w*h*d", "p+q+r+s", "A|B|C|D", "ΔG = ΔH - TΔS", "4 kΩ, 5 µF, NF-κB, IκBα"],
)
def test_formulas_and_units_are_left_as_they_are(spam, text):
    assert words_of(text) == re.findall(r"\w+|\S", text.casefold())
    assert spam.classify(f"{text}; {text}").note != "disguised text"


def test_a_domain_that_only_looks_like_another_stays_itself():
    assert words_of("pаypal", ["from:pаypal.com"]) == ["paypal", "from:pаypal.com"]


def test_a_normalized_character_normalizes_to_itself():
    codes, kinds = normalize(np.arange(CODE_POINTS))
    assert np.array_equal(normalize(codes), (codes, kinds))


TRICKY = st.lists(
    st.sampled_from(
        [*"aеoομ=*0$€!. _\u200d\u0301ßﬃ中ไก้\n", "f r e e ", "fr33 ", "m0ney ", "ca sh ", "兼 职 "]
    ),
    max_size=25,
).map("".join)


@given(st.lists(TRICKY, min_size=2, max_size=5))
def test_a_score_is_the_same_in_any_batch_and_its_explanation_adds_up(spam, texts):
    for text, result in zip(texts, spam.classify_many(texts), strict=True):
        why = spam.explain(text)
        assert why.result.note == result.note
        assert (why.result.probabilities or {}) == pytest.approx(result.probabilities or {}, abs=1e-5)
        assert why.bias + sum(share for _, share in why.terms) == pytest.approx(why.score)
        assert "".join(passage.text for passage in why.passages()) == why.text


def test_a_disguised_document_can_be_learnt(spam):
    text = DISGUISES["digits and signs"] + " " + DISGUISES["broken"]
    result = spam.learn([text], ["ham"]).classify(text)
    assert (result.label, result.unsure) == ("ham", False)


@pytest.mark.filterwarnings("ignore")
def test_terms_are_listed_as_the_training_data_wrote_them():
    texts = [" ".join(words) for words in product(["Takım", "takım", "TAKIM"], "賽車", "abcdefghij")]
    others = [" ".join(words) for words in product(["счёт", "Счёт", "счет"], "銀錢", "abcdefghij")]
    strongest = describe(newsclf.train(texts + others, ["a"] * 60 + ["b"] * 60))["strongest_terms"]
    terms = {term["term"] for terms in strongest.values() for term in terms}
    assert {"takım", "счёт", "賽", "銀"} <= terms


@pytest.mark.filterwarnings("ignore")
def test_thai_is_told_by_the_order_of_its_letters():
    """Both labels' words have the same letters and the same bigrams of them, so only longer runs can tell."""
    generator = random.Random(0)
    words = {"a": "กขกคก", "b": "กคกขก"}
    labels = ["a", "b"] * 60
    texts = ["".join([*generator.choices("งจฉชซ", k=4), words[label], "ม"]) for label in labels]
    assert newsclf.train(texts, labels).held_out.accuracy > 0.95
