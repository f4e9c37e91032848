"""Text that stays text in Markdown, LaTeX and a spreadsheet, whatever a user called things."""

import re
import unicodedata

_MARKDOWN = re.compile(
    r"""[\\`*\[\]<>|~$#]
    | &(?=\#?\w+;)                  # an entity, but not Pat&Mat
    | (?<![^\W_])_ | _(?![^\W_])    # emphasis, but not tpr_at_top
    | ^[-+](?=[-\s]|$)              # a list or a rule
    """,
    re.VERBOSE,
)
_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: "{" + sign + "}" for sign in "[]*"},  # after \\ they would be its arguments
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "−": "$-$",
    "–": "--",
    "°": r"$^\circ$",
    "⁻": "$^-$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "τ": r"$\tau$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "ł": r"\l{}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_FORMULA_STARTS = ("=", "+", "-", "@", "'")


def one_line(text: str) -> str:
    """Line breaks and other control characters become single spaces."""
    return " ".join("".join(" " if unicodedata.category(c) == "Cc" else c for c in text).split())


def markdown(text: str) -> str:
    escaped = _MARKDOWN.sub(lambda match: "\\" + match[0], one_line(text))
    return re.sub(r"^(\d+)([.)])(?=\s|$)", r"\1\\\2", escaped)  # a numbered list


def latex(text: str) -> str:
    separated = re.split("(?<=-)(?=-)", unicodedata.normalize("NFC", one_line(text)))
    escaped = "{}".join("".join(map(_latex_character, part)) for part in separated)
    return re.sub(r"(\S{12}[./(])(?=\w)", r"\1\\allowbreak ", escaped)  # so that a long name wraps


def spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    line = one_line(text)
    return "'" + line if line.startswith(_FORMULA_STARTS) else line


def code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    # pdflatex stops at other scripts, which XeLaTeX and LuaLaTeX can set.
    return rf"{{\ifdefined\Umathchar {character}\else{code_point(character)}\allowbreak\fi}}"
