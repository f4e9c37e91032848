"""The apostrophe that keeps a spreadsheet from running a cell as a formula."""

import pyarrow.compute as pc

from dtp.detector.tables.table import Cells

_FORMULA = r"(?s)^([=@]|[+-].)"
_SIGNED_NUMBER = r"(?i)^[+-]([\d.,][\d.,' \xa0]*(e[+-]?\d+)?%?|inf)$"


def escaped(cells: Cells) -> Cells:
    risky = pc.and_not(*(pc.match_substring_regex(cells, p) for p in (_FORMULA, _SIGNED_NUMBER)))
    return pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)


def unescaped(cells: Cells) -> Cells:
    return pc.replace_substring_regex(cells, r"^'([=@+-])", r"\1")
