"""The examples of the manual's page for practitioners, run from top to bottom."""

import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "command-line.md"


def shape(text):
    """The words without the figures, which may differ a little between machines."""
    return re.sub(r"-?\d[\d.,]*%?|kept|\s", "", text)


@pytest.mark.filterwarnings("error::dtp.TooFewNegativesWarning")
def test_the_examples_run(dtp):
    text = PAGE.read_text(encoding="utf-8")
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert len(blocks) >= 2
    names, printed = {}, ""
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language == "sh":
            for line in code.splitlines():
                result = dtp(line.removeprefix("dtp "))
                assert result.status == 0, result.err
                printed += result.out
        else:
            assert shape(code) in shape(printed)
