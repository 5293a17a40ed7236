"""What the readers of documents share: making records of texts, and putting off the parsing."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from hashlib import sha256

from newsclf.core.document import Documents
from newsclf.readers.limits import Unreadable
from newsclf.readers.options import ReadOptions
from newsclf.readers.partition import Partition, join, unread
from newsclf.readers.request import Request
from newsclf.readers.streams import read_all

Parser = Callable[[bytes, str, ReadOptions], Iterator[Documents]]
"""From a file's bytes and path to its records."""

_TITLE = re.compile(r"(?:---\n(?:.+\n)*?title: *|[\s#]*)(.{0,200})")


def records(texts: list[str], sources: list[str], keep: Sequence[str], **known: list[str]) -> Documents:
    """Texts with the fields asked for. An unknown title is a Markdown file's own, or else the first line."""
    documents = Documents(texts, sources).within_limit()
    for name in keep:
        if name.lower() == "title" and "title" not in known:
            known["title"] = [found[1].strip() if (found := _TITLE.match(text)) else "" for text in texts]
        documents.fields[name] = (known | {"text": texts}).get(name.lower(), [""] * len(texts)).copy()
    return documents


def parsed_apart(name: str, parse: Parser, request: Request) -> Iterator[Partition]:
    """A whole file, for a worker to parse in its helper process."""
    yield partial(_parse_apart, name, parse, read_all(request.chunks), request.path, request.options)


def _parse_apart(name: str, parse: Parser, data: bytes, path: str, options: ReadOptions) -> Documents:
    from newsclf.readers.isolation import isolated

    parts: list[Documents] = []
    try:
        for part in isolated(name, parse, data, path, options):
            parts.append(part)
    except Unreadable as problem:
        parts.append(unread(path, str(problem), options.keep))
    documents, digest = join(parts), sha256(data).hexdigest()[:32]
    documents.digests = [f"{digest}:{row}" for row in range(len(documents))]
    return documents
