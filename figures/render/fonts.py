"""Text in any script: set in an installed font that has its letters, or else spelled out."""

from functools import cache

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from figures.render.escaping import code_point


def drawable(text: str) -> str:
    """With a code point in place of each letter that no font has."""
    absent = {letter for letter in _lacking(text) if not _font_with(letter)}
    return "".join(code_point(letter) if letter in absent else letter for letter in text)


def find_fonts(figure: Figure) -> None:
    for text in figure.findobj(Text):
        text.set_text(drawable(text.get_text()))
        if others := sorted({*map(_font_with, _lacking(text.get_text()))}):
            text.set_fontfamily([*mpl.rcParams["font.family"], *others])


def _lacking(text: str) -> set[str]:
    usual = _letters_of(font_manager.findfont(font_manager.FontProperties()))
    return set(text) - usual - {"\n"}


@cache
def _font_with(letter: str) -> str:
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.fname):
        is_plain = font.weight == 400 and font.style == "normal" and "Last Resort" not in font.name
        if is_plain and letter in _letters_of(font.fname):
            return font.name
    return ""


@cache
def _letters_of(path: str) -> frozenset[str]:
    return frozenset(map(chr, font_manager.get_font(path).get_charmap()))
