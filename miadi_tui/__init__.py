import sys

__version__ = "0.2.0"

# With Click and Rich installed, importing httpx also loads its own command line, which doubles the cost.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
