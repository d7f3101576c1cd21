"""Users' text in a figure: how wide it is, where it breaks, and which fonts have its letters."""

import textwrap
import unicodedata
from collections.abc import Iterable
from functools import cache

from bayesie.data.writing import without_controls

USUAL_FONT = "DejaVu Sans"
LATIN_WIDTH = 0.57  # of a letter, in ems
MOST_FONTS = 8


def width_of(text: str, size: float) -> float:
    """Roughly, in points. The reader's browser chooses the font, so no exact figure exists."""
    return size * sum(1.0 if unicodedata.east_asian_width(letter) in "WF" else LATIN_WIDTH for letter in text)


def lines_of(text: str, room: float, size: float, most: int = 3) -> list[str]:
    """The text, broken to fit `room` points."""
    lines = []
    for paragraph in filter(None, without_controls(text).split("\n")):
        letters = max(int(room / width_of(paragraph, size) * len(paragraph)), 4)
        lines += textwrap.wrap(paragraph, letters, max_lines=most, placeholder="…")
    return lines


def fonts_for(texts: Iterable[str]) -> list[str]:
    """The usual font, and then installed ones that have the letters which it lacks."""
    from matplotlib import font_manager

    missing = {ord(letter) for text in texts for letter in text if letter.isprintable()}
    missing -= _letters_in(font_manager.findfont(USUAL_FONT))
    families = [USUAL_FONT]
    for path in sorted(font_manager.findSystemFonts(), key=_plain_first) if missing else []:
        if len(families) < MOST_FONTS and missing & _letters_in(path):
            font_manager.fontManager.addfont(path)
            families.append(font_manager.get_font(path).family_name)
            missing -= _letters_in(path)
        if not missing:
            break
    return families


def _plain_first(path: str) -> tuple[bool, bool, str]:
    return "sans" not in path.lower(), "regular" not in path.lower(), path


@cache
def _letters_in(path: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):  # some systems ship fonts that FreeType cannot open
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())
