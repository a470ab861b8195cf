import sys

__version__ = "0.2.0"

# Importing httpx would also load its own command line, and so Click and Rich, which backends and hooks must
# not load. That is 30 ms of each `mpn` call. httpx takes the missing module as a sign that it has none.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
