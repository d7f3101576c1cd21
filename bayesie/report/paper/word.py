"""The tables as a Word document, with the main figure and a paragraph of methods."""

import io
from collections.abc import Sequence
from typing import Any

from bayesie.data.writing import without_controls
from bayesie.effect.messages import say, together
from bayesie.evaluation.record import Record
from bayesie.report.alt_text import described
from bayesie.report.exhibits import Figure
from bayesie.report.languages import translator_credits
from bayesie.report.paper.methods import Methods
from bayesie.report.paper.model import PaperTable

NOTE_STYLE = "Table note"
CELL_STYLE = "Table text"


def word(record: Record, tables: Sequence[PaperTable], picture: tuple[Figure, bytes] | None, methods: Methods) -> bytes:
    import docx
    from docx.enum.style import WD_STYLE_TYPE
    from docx.shared import Cm, Pt

    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    page = document.sections[0]
    page.left_margin = page.right_margin = Cm(2)
    small = document.styles.add_style(NOTE_STYLE, WD_STYLE_TYPE.PARAGRAPH)
    small.base_style = document.styles["Normal"]
    small.font.size = Pt(9)
    small.paragraph_format.space_after = Pt(0)
    in_table = document.styles.add_style(CELL_STYLE, WD_STYLE_TYPE.PARAGRAPH)
    in_table.base_style = small
    in_table.paragraph_format.keep_with_next = True

    def write(text: str, style: str | None = None) -> Any:
        return document.add_paragraph(without_controls(text), style) if text else None

    write(record.title, "Title")
    write(record.note)
    if picture:
        figure, png = picture
        shape = document.add_picture(io.BytesIO(png), width=Cm(12))
        shape._inline.docPr.set("descr", without_controls(described(figure)))
        write(together([figure.title, figure.caption], ". "), "Caption")
    write(say("Methods"), "Heading 1")
    write(methods.paragraph)
    pages = [part for table in tables for part in table.pages()]
    for table in pages:
        write(table.title or table.name, "Heading 1")
        _add_table(document, table, in_table.style_id)
        write(together([table.note, record.note]), NOTE_STYLE)
    write(say("References"), "Heading 1")
    for reference in methods.references:
        write(reference)
    write(translator_credits(), NOTE_STYLE)
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def _add_table(document: Any, table: PaperTable, style_id: str) -> None:
    from docx.enum.text import WD_ALIGN_PARAGRAPH

    texts = [["", *table.headings], ["", *table.numbers], *(line.texts for line in table.lines)]
    rows = document.add_table(len(texts), len(texts[0])).rows
    for row, row_texts in zip(rows, texts, strict=True):
        padded = [*row_texts, *[""] * (len(texts[0]) - len(row_texts))]
        for column, (cell, text) in enumerate(zip(row.cells, padded, strict=True)):
            paragraph = cell.paragraphs[0]
            paragraph._p.style = style_id  # by name, it is looked up again for every cell
            paragraph.add_run(without_controls(text)).italic = len(row_texts) == 1 or None
            if column:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
    for row, side in ((rows[0], "top"), (rows[1], "bottom"), (rows[-1], "bottom")):
        _rule(row, side)


def _rule(row: Any, side: str) -> None:
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    for cell in row.cells:
        border = f'<w:tcBorders {nsdecls("w")}><w:{side} w:val="single" w:sz="6"/></w:tcBorders>'
        cell._tc.get_or_add_tcPr().append(parse_xml(border))
