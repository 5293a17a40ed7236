"""What a character is to the tokenizer."""


class Kind:
    """In order, so that one comparison picks a group. They are plain numbers, as an enum is slow in numpy."""

    UNSEEN = 0
    """Left out: it is invisible, or a mark that a script's writers may omit."""
    LIGATURE = 1
    """Stands for several characters, as ﬁ and ß do."""

    SPACE = 2
    BEFORE_MARKS = 3
    """The space between a text and its marks."""

    # Each of these is a word of its own.
    BOUNDARY = 4
    PUNCTUATION = 5
    SYMBOL = 6
    """Emoji and the like, which say something."""
    IDEOGRAPH = 7
    """Chinese characters, and the kana that go with them."""

    UNSPACED = 8
    """A letter of an alphabet that is written without spaces, such as Thai."""
    UNSPACED_SIGN = 9
    """A vowel or tone that is written on such a letter."""

    # These join into words.
    LETTER = 10
    DIGIT = 11

    # And these are the letters of alphabets that can pass for each other.
    LATIN = 12
    CYRILLIC = 13
    GREEK = 14
    OTHER_ALPHABET = 15
