"""Writes the files beside it with LibreOffice and Chromium, from model-written texts.

Name the files to change, or none to write them all.
"""

import base64
import io
import json
import shutil
import subprocess
import sys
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
    "ar": [
        "الفريق يفوز بكأس البطولة",
        "فاز الفريق على منافسه في المباراة الأخيرة بعد أن سجل اللاعب هدفين في الشوط الثاني وتصدى الحارس "
        "لركلة جزاء أمام الجمهور الذي ملأ الملعب",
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


UNSEEN = """<?xml version="1.0" encoding="UTF-8"?>
<office:document office:mimetype="application/vnd.oasis.opendocument.text" {}><office:automatic-styles>
<style:style style:name="T1" style:family="text"><style:text-properties text:display="none"/></style:style>
</office:automatic-styles><office:body><office:text>
<text:p>shown <text:span text:style-name="T1">unseen </text:span>again</text:p>
</office:text></office:body></office:document>"""

FORM = (
    "<meta charset=utf-8><p>Describe your request below.<form><textarea name=a rows=9 cols=60>{}</textarea>"
)


def printed() -> dict[str, str]:
    """The pages for Chromium to print."""
    from PIL import Image

    Image.new("L", (8, 8), 200).save(out := io.BytesIO(), "png")
    picture = f"<img src=data:image/png;base64,{base64.b64encode(out.getvalue()).decode()} style='{{}}'>"
    logo, figure, scan = map(picture.format, ["width:2cm", "width:12cm", "width:19cm;height:23cm"])
    en, ar = ("<p>" + "<p>".join(ARTICLES[language]) for language in ("en", "ar"))
    turn = "<p style=break-before:page>"
    return {
        "printed-ar.pdf": f"<body dir=rtl style=\"font-family:'Noto Naskh Arabic'\">{ar}",
        "sideways-ar.pdf": f"<body dir=rtl style='width:15cm;height:15cm;rotate:90deg'>{ar}",
        "stamped.pdf": f"{scan}<p>Copied by the town's library for private study, and not to be sold",
        "half-scanned.pdf": f"{en}{turn}{scan}",
        "illustrated.pdf": f"{logo}{en}{turn}{figure}<p>The goal{turn}&nbsp;",
        "covered.pdf": scan + f"{turn}{en}" * 4,
    }


def convert(source: Path, format_: str, target: Path) -> None:
    command = ["soffice", "--headless", "--convert-to", format_, "--outdir", source.parent, source]
    subprocess.run(command, check=True, capture_output=True)
    shutil.move(source.with_suffix(target.suffix), target)


def write(folder: Path, scratch: Path) -> None:
    from PIL import Image

    spaces = {
        name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"
        for name in ("office", "text", "table", "style")
    }
    spaces["draw"] = "urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"
    spaces["svg"] = "urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0"
    spaces |= {"dc": "http://purl.org/dc/elements/1.1/", "xlink": "http://www.w3.org/1999/xlink"}
    declared = " ".join(f'xmlns:{name}="{space}"' for name, space in spaces.items())
    (scratch / "awkward.fodt").write_text(AWKWARD.format(declared), "utf-8")
    for format_ in ("docx", "odt", "rtf"):
        convert(scratch / "awkward.fodt", format_, folder / f"awkward.{format_}")
    (scratch / "unseen.fodt").write_text(UNSEEN.format(declared), "utf-8")
    for format_ in ("docx", "odt", "rtf"):
        convert(scratch / "unseen.fodt", format_, folder / f"unseen.{format_}")
    for language in ("en", "zh"):
        (scratch / "form.html").write_text(FORM.format(ARTICLES[language][1]), "utf-8")
        convert(scratch / "form.html", "pdf", folder / f"form-{language}.pdf")
    for name, markup in printed().items():
        (page := scratch / "page.html").write_text(f"<!doctype html><meta charset=utf-8>{markup}", "utf-8")
        flags = ["--headless", "--no-sandbox", "--no-pdf-header-footer", f"--user-data-dir={scratch}/profile"]
        subprocess.run(
            ["chromium", *flags, f"--print-to-pdf={folder / name}", page], check=True, capture_output=True
        )
    for language, paragraphs in ARTICLES.items():
        (scratch / f"{language}.txt").write_text("\n".join(paragraphs), "utf-8-sig")
        for format_ in ("pdf", "docx", "odt", "rtf"):
            convert(scratch / f"{language}.txt", format_, folder / f"{language}.{format_}")
    locking = {"EncryptFile": ("boolean", "true"), "DocumentOpenPassword": ("string", "x")}
    password = json.dumps({name: {"type": kind, "value": value} for name, (kind, value) in locking.items()})
    convert(scratch / "en.txt", f"pdf:writer_pdf_Export:{password}", folder / "locked.pdf")
    Image.new("1", (200, 200), 1).save(folder / "scanned.pdf")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as written, tempfile.TemporaryDirectory() as scratch:
        write(Path(written), Path(scratch))
        for name in sys.argv[1:] or [path.name for path in Path(written).iterdir()]:
            shutil.copy(Path(written, name), Path(__file__).parent)
