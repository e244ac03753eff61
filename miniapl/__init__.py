"""Dyalog-style APL, in Python, on NumPy."""

from typing import Any

from miniapl.errors import APLError
from miniapl.values.headroom import uncollected

with uncollected():
    from miniapl.python import pickling  # noqa: F401  (importing it lets functions be pickled)
    from miniapl.python.dataframes import from_frame, to_datetime, to_frame
    from miniapl.python.workspace import Workspace, apl

__version__ = "0.1.0"
__all__ = ["APLError", "Workspace", "apl", "from_frame", "to_datetime", "to_frame"]


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext miniapl` calls."""
    from miniapl.frontends.notebook.magics import APLMagics

    shell.register_magics(APLMagics)
