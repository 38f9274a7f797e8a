"""The hidden column `_metadata` of a table of files."""

from .. import plans
from ..context import Context
from ..expressions import Expr
from ..functions.input_files import FileFact
from ..functions.registry import apply
from ..plans import Plan
from ..sources.file_facts import metadata_fields

METADATA_COLUMN = "_metadata"


def metadata_column(context: Context, plan: Plan) -> Expr | None:
    """None unless each row of the plan is from a row of one table of files."""
    while len(plan.children) == 1 and not isinstance(plan, plans.Aggregate):
        plan = plan.children[0]
    if not (isinstance(plan, plans.Scan) and plan.source.file_format):
        return None
    fields = [FileFact(fact, text=fact.name) for fact in metadata_fields(plan.source.file_format)]
    return apply(context, "struct", *fields).changed(text=METADATA_COLUMN)
