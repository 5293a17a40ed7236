"""RTF files."""

import re
from collections.abc import Iterator
from itertools import accumulate

from striprtf.striprtf import rtf_to_text

from newsclf.core.document import Documents
from newsclf.readers.decoding import decoded, file_text
from newsclf.readers.documents.records import records
from newsclf.readers.documents.texts import whole_text
from newsclf.readers.options import ReadOptions

# The library decodes only unbroken runs of \'xx, but a character's second byte may be written as itself.
_SECOND_BYTE = re.compile(r"(?<=\\'[89a-fA-F][0-9a-fA-F])[\r\n]*(?:(?=\\')|\\([\\{}])|([@-\[\]-z|~]))")
_BOX_OR_NOTE = re.compile(r"(?:\\\*)?\\(?:shp(?:inst|txt|grp)?|footnote)(?![a-z])")  # Which it would skip.
_HIDING = re.compile(r"\\(?:v|deleted)1?\b")
_TOKEN = re.compile(
    r"(?P<text>\\u-?\d+|\\'..|\\[^a-z*]|[^\\{}]+)|\\(?P<word>[a-z]+)(?P<number>-?\d+)? ?|\\?.", re.DOTALL
)
_BRACE = re.compile(r"\\.|([{}])", re.DOTALL)


def parse(data: bytes, path: str, options: ReadOptions) -> Documents:
    if data.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] != b"{":  # Plain text under this name, which Word opens too.
        return whole_text(*file_text(data, options.encoding), path, options.keep)
    if not data.rstrip(b"\0 \t\r\n").endswith(b"}"):
        raise EOFError("it is cut short")
    markup, doubt = decoded(data, options.encoding)
    # Left to handle links, it adds their addresses, and can drop the words between two of them.
    markup = _BOX_OR_NOTE.sub(r"\\line", markup.replace('HYPERLINK "', '"'))
    markup = "".join(_shown(markup)) if _HIDING.search(markup) else markup
    text = rtf_to_text(_SECOND_BYTE.sub(_escaped, markup), errors="replace")  # type: ignore[no-untyped-call]
    # RTF writes an emoji or a rare Chinese character as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if r"\bin" in markup:  # A picture's bytes, which are no text and may be braces.
        doubt = ""
    elif not _is_whole(markup):
        doubt = "it is cut short or damaged"
    return records([text.strip()], [path], options.keep).doubted(doubt)


def _shown(markup: str) -> Iterator[str]:
    """All but the text that is hidden or deleted. Either lasts until it is turned off, or its group ends."""
    hides = [frozenset[str]()]
    for token in _TOKEN.finditer(markup):
        if token[0] == "{":
            hides.append(hides[-1])
        elif token[0] == "}" and len(hides) > 1:
            hides.pop()
        elif (word := token["word"]) in ("v", "deleted"):
            hides[-1] = hides[-1] - {word} if token["number"] == "0" else hides[-1] | {word}
        elif word == "plain":
            hides[-1] = frozenset()
        if not (token["text"] and hides[-1]):
            yield token[0]


def _escaped(found: re.Match[str]) -> str:
    return "".join(rf"\'{ord(byte):02x}" for byte in found.groups() if byte)


def _is_whole(markup: str) -> bool:
    """Whether its outermost group closes, and only after all the others."""
    braces = "".join(_BRACE.findall(markup))
    depths = accumulate(1 if brace == "{" else -1 for brace in braces.rstrip("}"))
    return braces.count("}") >= braces.count("{") and all(depths)
