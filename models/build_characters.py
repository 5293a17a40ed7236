"""Builds the table of characters, `newsclf/terms/characters.json`:  python models/build_characters.py

Its sources are Unicode's character properties and confusables (Unicode License 3), as PyICU gives them, and
OpenCC's simplified forms of Chinese characters (Apache License 2.0). Another table is another model format.
"""

import json
import re
from collections import Counter
from itertools import groupby
from pathlib import Path

import icu
from opencc import OpenCC

from newsclf.terms.kinds import Kind

TABLE = Path(__file__).parent.parent / "newsclf/terms/characters.json"
CREDIT = (
    f"Made by models/build_characters.py from the data of Unicode {icu.UNICODE_VERSION} "
    "(Copyright Unicode, Inc.; Unicode License 3) "
    "and of OpenCC (Copyright Carbo Kuo and contributors; Apache License 2.0)."
)
END = 0x32400  # after the Chinese characters there are only unseen ones, and private ones
ALPHABETS = {"Latin": Kind.LATIN, "Cyrillic": Kind.CYRILLIC, "Greek": Kind.GREEK}

NFD, NFKC = icu.Normalizer2.getNFDInstance().normalize, icu.Normalizer2.getNFKCInstance().normalize
SKELETONS = icu.SpoofChecker()
SIMPLIFIERS = [OpenCC(name).convert for name in ("t2s", "tw2s", "hk2s")]


def having(properties: str) -> set[str]:
    return set(icu.UnicodeSet(f"[{properties}]"))


SPACES = having(r"[:Z:][:Cc:]\u2800")  # the last is Braille's blank
OPTIONAL_MARKS = having(
    r"[[[:Mn:][:Me:]]&[[:sc=Zinh:][:sc=Arab:][:sc=Hebr:][:sc=Syrc:][:sc=Cyrl:][:ccc=Nukta:]]-[:ccc=Kana_Voicing:]]"
    r"\u0640"  # the stroke that stretches an Arabic word
)
UNSEEN = having("[:Default_Ignorable_Code_Point:][:Cf:]")
LETTERS, DIGITS, WORDLIKE = having("[:L:]"), having("[:Nd:]"), having("[:L:][:M:][:N:]_")
IDEOGRAPHS = having(
    "[[:L:][:M:][:N:]]&[[:scx=Hani:][:scx=Hira:][:scx=Kana:][:sc=Bopo:][:sc=Yiii:]]-[:sc=Zinh:]"
)
IDEOGRAPHS |= having("[:ccc=Kana_Voicing:]")
UNSPACED = having("[[:L:][:M:]]&[[:Line_Break=Complex_Context:][:sc=Tibt:]]")
ACCENTS_OPTIONAL = having("[:L:]&[[:sc=Grek:][:sc=Arab:][:sc=Hebr:][:sc=Deva:]]")
LIGATURES = having("[[:L:][:Nl:]]-[:dt=Super:]-[:dt=Square:]") - UNSPACED
PUNCTUATION = having("[:P:][:Sm:][:Sc:][:Sk:]")
TYPOGRAPHY = having("[[:P:][:Sm:][:Sk:][:Lm:]]&[:sc=Zyyy:]-[:Emoji:]")
RADICALS = having("[:Radical:]")
LEFT_TO_RIGHT = having("[:L:]&[:bc=L:]")

# Letters that a language's writers or keyboards use for one another, which no Unicode property says.
VARIANTS = str.maketrans(dict(["ıi", "İi", "ёе", "ѐе", "ѝи", "șş", "țţ", "يی", "ىی", "كک", "ةه", "ۀه", "ہه"]))


def script(character: str) -> str:
    return str(icu.Script.getScript(ord(character)).getName())


def skeleton(character: str) -> str:
    """What Unicode's list of confusables takes the character for. It takes I for l, but case tells."""
    found = str(SKELETONS.getSkeleton(0, character))
    return "I" if found == "l" and character.isupper() else found


def latin_letter(character: str) -> str:
    """Give the plain letter that a decorated one shows: a small capital, or one in a circle or a box."""
    name = icu.Char.charName(character)
    decorated = re.fullmatch(r"(?:[A-Z ]+ LATIN \w+ LETTER|LATIN LETTER SMALL CAPITAL) ([A-Z])", name)
    return decorated[1] if decorated else character


def lookalike(character: str) -> str:
    """Give what the character passes for wherever it stands."""
    if character.isascii():
        return character
    twin = skeleton(character).replace("''", '"')
    is_plain = len(twin) == 1 and twin.isascii()
    if character in RADICALS and twin in IDEOGRAPHS:
        return twin
    if is_plain and twin.isalpha() and script(character) == "Latin":
        return twin
    return twin if is_plain and not twin.isalnum() and character in TYPOGRAPHY else character


def simplified(character: str) -> str:
    return next((plain for convert in SIMPLIFIERS if (plain := convert(character)) != character), character)


def fold_once(character: str) -> str:
    if character in UNSEEN or character in OPTIONAL_MARKS:
        return ""
    if character in SPACES:
        return " "
    if character in DIGITS:
        return str(icu.Char.digit(character))
    if (letter := latin_letter(character).translate(VARIANTS)) != character:
        return letter
    for plain in (NFKC(character), str(icu.UnicodeString(character).foldCase())):
        is_ligature = character in LIGATURES and len(plain) <= 3 and " " not in plain
        if plain != character and (len(plain) == 1 or is_ligature):
            return str(plain)
    if character in ACCENTS_OPTIONAL:
        character = NFD(character)[0]
    return simplified(character) if character in IDEOGRAPHS else lookalike(character)


def normalized(text: str) -> str:
    """Normalize until nothing changes, so that a normalized text normalizes to itself."""
    seen = []
    while text not in seen:
        seen.append(text)
        text = "".join(map(fold_once, text))
    return min(seen[seen.index(text) :])


def shapes(letter: str) -> tuple[str, str]:
    """Give the Latin letter that this one looks like, and the one that its capital does, or else blanks."""
    bare = NFKC(letter) if script(normalized(letter)[0]) == "Latin" else NFD(NFKC(letter))[0]
    own = bare if bare.isascii() else skeleton(bare).rstrip("\u0329")  # an eta is an n with a tail
    small, capital = (
        shape if re.fullmatch("[a-zA-Z]", shape) else "" for shape in (own, skeleton(bare.upper()[0]))
    )
    return small, capital


def twins_in(alphabet: str, letters: list[str]) -> dict[str, str]:
    """Give the letter of this alphabet that each letter of the others passes for."""
    everyday = [letter for letter in letters if letter < "\u0460" and NFD(letter) == letter]
    own = [letter for letter in everyday if script(letter) == alphabet]
    by_shape = {shapes(letter)[rank]: letter for rank in (1, 0) for letter in reversed(own)}
    twins = {}
    for letter in letters:
        found = [by_shape[shape] for shape in shapes(letter) if shape and shape in by_shape]
        if found and script(normalized(letter)) != alphabet:
            twins[letter] = found[0]
    return twins


def kind_of(form: str, other_alphabets: set[str]) -> Kind:
    if len(form) != 1:
        return Kind.LIGATURE if form else Kind.UNSEEN
    for members, kind in (SPACES, Kind.SPACE), (IDEOGRAPHS, Kind.IDEOGRAPH), (UNSPACED, Kind.UNSPACED):
        if form in members:
            return Kind.UNSPACED_SIGN if kind == Kind.UNSPACED and form not in LETTERS else kind
    if form in LETTERS and script(form) in ALPHABETS.keys() | other_alphabets:
        return ALPHABETS.get(script(form), Kind.OTHER_ALPHABET)
    if form in WORDLIKE:
        return Kind.DIGIT if form in DIGITS else Kind.LETTER
    return Kind.PUNCTUATION if form in PUNCTUATION else Kind.SYMBOL


def as_strings(mapping: dict[str, str]) -> list[str]:
    return ["".join(mapping), "".join(mapping.values())]


def main() -> None:
    forms = {chr(code): " " if 0xD800 <= code < 0xE000 else normalized(chr(code)) for code in range(END)}
    spaced = LEFT_TO_RIGHT - IDEOGRAPHS - UNSPACED
    letters = [letter for letter, form in forms.items() if form in spaced and any(shapes(letter))]
    # A script with one or two chance likenesses is not an alphabet that anyone could write English in.
    likenesses = Counter(script(normalized(letter)) for letter in letters)
    other_alphabets = {name for name, count in likenesses.items() if count > 2}
    letters = [letter for letter in letters if script(normalized(letter)) in other_alphabets]
    kinds = [*(kind_of(form, other_alphabets) for form in forms.values()), Kind.UNSEEN]
    runs = [(kind, len(list(run))) for kind, run in groupby(kinds)]
    table = {
        "credit": CREDIT,
        "kinds": [kind for kind, _ in runs],
        "run_lengths": [length for _, length in runs],
        "forms": as_strings(
            {old: new for old, new in forms.items() if new not in (old, " ") and len(new) == 1}
        ),
        "ligatures": {old: new for old, new in forms.items() if len(new) > 1},
        "twins": [as_strings(twins_in(alphabet, letters)) for alphabet in ALPHABETS],
    }
    lines = [
        f'"{name}":{json.dumps(value, ensure_ascii=False, separators=",:")}' for name, value in table.items()
    ]
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
