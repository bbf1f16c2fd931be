"""Tables as people save them, read exactly and fitted as they stream past."""

from numeric.tables.fitting import TableFit, fit_table
from numeric.tables.groups import Group
from numeric.tables.request import Request

__all__ = ["Group", "Request", "TableFit", "fit_table"]
