"""The manual's examples, as they stand in docs/."""

import re

from workflow.identity import ROOT


def example(page, words):
    """The page's one block of code that holds these words."""
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    (block,) = [block for block in blocks if words in block]
    return block
