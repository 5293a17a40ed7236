"""Writes the files beside it with LibreOffice, from model-written texts. Run it only to change them."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

ARTICLES = {
    "en": [
        "Late goal wins the derby",
        "The striker scored twice in the second half, and the home team climbed to the top of the league "
        "after a well-fought match. Their coach praised the goalkeeper, who saved a penalty at the café end.",
        "The club plays the cup final on Saturday, and its captain is fit again.",
    ],
    "zh": [
        "市议会批准图书馆预算",
        "市议会星期二投票决定，明年增加图书馆的经费。市长表示，这笔钱将用于延长开放时间，并修理总馆的屋顶。",
        "反对党议员询问房产税是否会上涨，最终决定将在三月作出。",
    ],
}

# Each is a way in which the text of an office file is split, repeated or out of sight.
AWKWARD = """<?xml version="1.0" encoding="UTF-8"?>
<office:document office:mimetype="application/vnd.oasis.opendocument.text" {}><office:body><office:text>
<text:tracked-changes><text:changed-region text:id="c"><text:deletion><office:change-info>
<dc:creator>A</dc:creator><dc:date>2024-01-01T00:00:00</dc:date></office:change-info><text:p>struck</text:p>
</text:deletion></text:changed-region></text:tracked-changes>
<text:p>first<text:tab/>second<text:line-break/>third <text:change text:change-id="c"/>𠮷</text:p>
<text:p><text:a xlink:href="http://example.org/a">linked</text:a> between
<text:a xlink:href="http://example.org/b">again</text:a> after</text:p>
<text:p>anchor<draw:frame text:anchor-type="paragraph" svg:width="4cm" svg:height="2cm"><draw:text-box>
<text:p>boxed</text:p></draw:text-box></draw:frame></text:p>
<table:table><table:table-column table:number-columns-repeated="2"/><table:table-row>
<table:table-cell><text:p>left</text:p></table:table-cell>
<table:table-cell><text:p>right</text:p></table:table-cell>
</table:table-row></table:table></office:text></office:body></office:document>"""


def convert(source: Path, format_: str, target: Path) -> None:
    command = ["soffice", "--headless", "--convert-to", format_, "--outdir", source.parent, source]
    subprocess.run(command, check=True, capture_output=True)
    shutil.move(source.with_suffix(target.suffix), target)


def main(folder: Path, scratch: Path) -> None:
    from PIL import Image

    spaces = {
        name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for name in ("office", "text", "table")
    }
    spaces["draw"] = "urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"
    spaces["svg"] = "urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0"
    spaces |= {"dc": "http://purl.org/dc/elements/1.1/", "xlink": "http://www.w3.org/1999/xlink"}
    declared = " ".join(f'xmlns:{name}="{space}"' for name, space in spaces.items())
    (scratch / "awkward.fodt").write_text(AWKWARD.format(declared), "utf-8")
    for format_ in ("docx", "odt", "rtf"):
        convert(scratch / "awkward.fodt", format_, folder / f"awkward.{format_}")
    for language, paragraphs in ARTICLES.items():
        (scratch / f"{language}.txt").write_text("\n".join(paragraphs), "utf-8-sig")
        for format_ in ("pdf", "docx", "odt", "rtf"):
            convert(scratch / f"{language}.txt", format_, folder / f"{language}.{format_}")
    locking = {"EncryptFile": ("boolean", "true"), "DocumentOpenPassword": ("string", "x")}
    password = json.dumps({name: {"type": kind, "value": value} for name, (kind, value) in locking.items()})
    convert(scratch / "en.txt", f"pdf:writer_pdf_Export:{password}", folder / "locked.pdf")
    Image.new("1", (200, 200), 1).save(folder / "scanned.pdf")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(__file__).parent, Path(temporary))
