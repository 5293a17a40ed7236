"""PDF files."""

from collections.abc import Iterator
from functools import partial

from newsclf.core.document import Documents
from newsclf.readers.documents.records import parsed_apart, records
from newsclf.readers.limits import MAX_PAGES, Unreadable
from newsclf.readers.options import ReadOptions

_STAMP_CHARACTERS = 30  # A scanner's name or a page's number, which a scan may have as text.


def _parse(data: bytes, path: str, options: ReadOptions) -> Iterator[Documents]:
    from pypdfium2 import PdfDocument, PdfiumError, raw

    try:
        document = PdfDocument(data)
    except PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("an encrypted PDF; save a copy without its password") from None
        raise
    with document:
        if len(document) > MAX_PAGES:
            raise Unreadable(f"too large: over {MAX_PAGES:,} pages; split it")
        pages, has_pictures = [], False
        for page in document:
            pages.append(page.get_textpage().get_text_range().strip())
            if len(pages[-1]) < _STAMP_CHARACTERS:
                has_pictures = has_pictures or any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            page.close()
    if has_pictures and max(map(len, pages)) < _STAMP_CHARACTERS:
        raise Unreadable("a scanned PDF, with no text; run OCR on it first, as with ocrmypdf")
    # PDFium marks a hyphen that only broke a word at a line's end.
    text = "\n".join(pages).replace("\r\n", "\n").replace("\x02", "").replace("\ufffe", "")
    yield records([text], [path], options.keep)


read = partial(parsed_apart, "a PDF", _parse)
