"""PDF files."""

import math
import re

from pypdfium2 import PdfDocument, PdfiumError, PdfPage, raw

from newsclf.core.document import Documents
from newsclf.readers.documents.records import records
from newsclf.readers.limits import MAX_PAGES, Unreadable
from newsclf.readers.options import ReadOptions

# The most text that a scan has of its own: a scanner's name or a page's number, or an archive's stamp.
_NUMBER_CHARACTERS, _STAMP_CHARACTERS = 30, 500
_SCAN_COVER = 0.5  # Of its page.
_MAX_SCANNED = 0.25  # Of the pages, as a cover or a plate is a picture too.
_RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]{2,}")
_UNMAPPED = re.compile("[\0-\x08\x0e-\x1f\ue000-\uf8ff]")


def parse(data: bytes, path: str, options: ReadOptions) -> Documents:
    try:
        document = PdfDocument(data)
    except PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("an encrypted PDF; save a copy without its password") from None
        raise
    with document:
        if len(document) > MAX_PAGES:
            raise Unreadable(f"too large: over {MAX_PAGES:,} pages; split it")
        document.init_forms()
        is_dynamic = document.get_formtype() == raw.FORMTYPE_XFA_FULL
        texts, covers = zip(*(_page(document, number) for number in range(len(document))), strict=True)
    if any(covers) and max(map(len, texts)) < _NUMBER_CHARACTERS:
        raise Unreadable("a scanned PDF, with no text; run OCR on it first, as with ocrmypdf")
    # PDFium marks a hyphen that only broke a word at a line's end.
    text = "\n".join(texts).replace("\r\n", "\n").replace("\x02", "").replace("\ufffe", "")
    documents = records([_UNMAPPED.sub("\ufffd", text)], [path], options.keep)
    if sum(cover > _SCAN_COVER for cover in covers) > _MAX_SCANNED * len(covers):
        documents.doubted("it has scanned pages; run OCR on it first, as with ocrmypdf")
    return documents.doubted("an XFA form; print it to a new PDF" if is_dynamic else "")


def _page(document: PdfDocument, number: int) -> tuple[str, float]:
    """A page's text and, if that is little, the share of the page that pictures cover."""
    page = document[number]
    # What was typed into a form or onto a page becomes part of it, once the page is loaded again.
    if _is_written_on(page) and raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
        page.close()
        page = document[number]
    letters = page.get_textpage()

    def leftward(position: int) -> tuple[float, int]:
        """The letters of a ligature share a place, and come last first."""
        index = raw.FPDFText_GetCharIndexFromTextIndex(letters, position)
        left, bottom, right, top = letters.get_charbox(index)
        angle = raw.FPDFText_GetCharAngle(letters, index)
        return (bottom + top) * math.sin(angle) - (left + right) * math.cos(angle), -position

    # PDFium gives some Arabic and Hebrew words backwards, so letters are taken in their order on the page.
    text = _RIGHT_TO_LEFT.sub(
        lambda word: "".join(word.string[place] for place in sorted(range(*word.span()), key=leftward)),
        letters.get_text_range(),
    ).strip()
    pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]) if len(text) < _STAMP_CHARACTERS else ()
    boxes = [picture.get_bounds() for picture in pictures]
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    cover = area / math.prod(page.get_size())
    page.close()
    return text, cover


def _is_written_on(page: PdfPage) -> bool:
    """Whether it has any annotation but links."""
    kinds = set()
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        kinds.add(raw.FPDFAnnot_GetSubtype(annotation := raw.FPDFPage_GetAnnot(page, number)))
        raw.FPDFPage_CloseAnnot(annotation)
    return bool(kinds - {raw.FPDF_ANNOT_LINK})
