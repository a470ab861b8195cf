"""A take as every screen and command sees it."""

from typing import Literal, NamedTuple

from miadi_tui.backends.chronicle.episodes import Episode

WORK_TREE = "worktree"
TakeState = Literal["unheard", "waiting", "delivered", "baseline"]
Shown = Literal[TakeState, "unanswered", "answering", "failed"]
TranscriptionState = Literal["queued", "transcribing", "retrying", "failed"]
# `upstream`: fetched, and not in the work tree. `none`: the episode is in no repository.
GitState = Literal["uncommitted", "committed", "pushed", "upstream", "none"]


class Take(NamedTuple):
    id: str
    episode: Episode
    name: str
    key: str  # empty while it is waiting
    when: float
    text: str  # only how it starts; `reading.bundle_of` has it all
    state: TakeState
    reason: str  # what it is waiting for
    source: str  # WORK_TREE, or the upstream branch
    git: GitState
    answered: bool | None = None  # False only for a take that our listener delivered
    answering: bool = False  # unanswered, but the agent that got it is still at work
    job: Literal[TranscriptionState, ""] = ""  # empty once its transcription is done

    @property
    def shown(self) -> Shown:
        """Its word in every list. `state` is only what the kit's state file can tell."""
        if self.answered is False:
            return "answering" if self.answering else "unanswered"
        return "failed" if self.job == "failed" else self.state

    @property
    def unanswered(self) -> bool:
        return self.shown == "unanswered"
