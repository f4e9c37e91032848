"""One spelling for a name or a value, in tables and in JSON alike."""

import unicodedata

_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))


def fold(text: str) -> str:
    """Text without what people do not mean: letter case, stray spaces, and forms of an accent."""
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFKC", text).translate(_INVISIBLE)
    return " ".join(text.casefold().split())


def without_full_stop(text: str) -> str:
    """A single word without the full stop that someone typed after it."""
    return text[:-1] if text.endswith(".") and text[:-1].isalpha() else text
