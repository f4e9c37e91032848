"""The published records, as the report is given them."""

from functools import cache

from workflow.draw import results_for
from workflow.planning.plan import Plan


@cache
def published(preset):
    return results_for(Plan(preset, {"published": True}, []), "report")
