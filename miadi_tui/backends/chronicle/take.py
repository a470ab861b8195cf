"""A take as every screen and command sees it."""

from typing import Literal, NamedTuple

from miadi_tui.backends.chronicle.episodes import Episode

WORK_TREE = "worktree"
State = Literal["unheard", "waiting", "delivered", "baseline"]
# `upstream`: fetched, and not in the work tree. `none`: the episode is in no repository.
GitState = Literal["uncommitted", "committed", "pushed", "upstream", "none"]


class Take(NamedTuple):
    id: str
    episode: Episode
    name: str
    key: str  # empty while it is waiting
    when: float
    text: str  # only how it starts; `reading.bundle_of` has it all
    state: State
    reason: str  # what it is waiting for
    source: str  # WORK_TREE, or the upstream branch
    git: GitState
    answered: bool | None = None  # False only for a take that our listener delivered
    answering: bool = False  # unanswered, but the agent that got it is still at work
    job: str = ""  # the state of its transcription, until that is done

    @property
    def unanswered(self) -> bool:
        return self.answered is False and not self.answering
