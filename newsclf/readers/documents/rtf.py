"""RTF files."""

from collections.abc import Iterator
from functools import partial

from newsclf.core.document import Documents
from newsclf.readers.decoding import decode, file_text
from newsclf.readers.documents.records import parsed_apart, records
from newsclf.readers.options import ReadOptions


def _parse(data: bytes, path: str, options: ReadOptions) -> Iterator[Documents]:
    from striprtf.striprtf import rtf_to_text

    if data.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] != b"{":  # Plain text under this name, which Word opens too.
        yield records([file_text(data, options.encoding)], [path], options.keep)
        return
    if not data.rstrip(b"\0 \t\r\n").endswith(b"}"):
        raise EOFError("it is cut short")
    # Left to handle links, it adds their addresses, and can drop the words between two of them.
    markup = decode(data).replace('HYPERLINK "', '"')
    text = rtf_to_text(markup, errors="replace")  # type: ignore[no-untyped-call]
    # RTF writes an emoji or a rare Chinese character as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    yield records([text.strip()], [path], options.keep)


read = partial(parsed_apart, "an RTF file", _parse)
