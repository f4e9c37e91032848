"""The manual's pages, as the tests of their numbers read them.

With UPDATE_README=1, the parts between comments such as <!-- table --> are written anew.
"""

import os
import re

from outputs.committed import ROOT

WORD_COLUMNS = ("Start", "Method", "Chosen", "Over", "Measure", "Verdict", "Size")


def words(page):
    return " ".join((ROOT / page).read_text("utf-8").split())


def markdown(header, rows):
    rule = ["---" if name in WORD_COLUMNS else "--:" for name in header]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def expect_part(page, name, text):
    start, end = f"<!-- {name} -->\n", f"<!-- end of {name} -->"
    before, written, after = re.split(f"{start}|{end}", (ROOT / page).read_text("utf-8"))
    expected = f"\n{text}\n\n"
    if os.environ.get("UPDATE_README"):
        (ROOT / page).write_text(before + start + expected + end + after, "utf-8")
    else:
        assert written == expected, "run this test with UPDATE_README=1"
