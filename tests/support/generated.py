"""What the property tests share."""

from hypothesis import settings
from hypothesis import strategies as st

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=300)
_SIGNS = st.sampled_from(
    [*"'\"\\`$(){}<>|&;#=\n\t a-.", "<<", "EOF", "$(", "((", "git add ", "sh -c ", "eval "]
)
SHELL_NOISE = st.lists(_SIGNS, max_size=30).map("".join)
