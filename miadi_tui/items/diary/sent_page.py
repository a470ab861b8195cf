"""What the model was sent, for an entry or a job."""

from miadi_tui.backends.diary import model_request
from miadi_tui.backends.diary.model_request import ModelRequest
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.items.actions import Action
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.preview import heading, markdown, text

SENT = Action("sent_to_model", "i")


def show(ui: Dialogue, verb: str, asked: ModelRequest) -> None:
    blocks = [heading("Input"), text(asked.prompt), heading("System prompt"), markdown(asked.system)]
    ui.page(f"{verb} {asked.model}: {len(asked.prompt):,} characters", blocks)


def show_kept(ui: Dialogue, key: str) -> None:
    if (asked := model_request.kept(key)) is None:
        raise Problem(
            "there is no copy of what was sent",
            f"Copies are kept of the last {model_request.KEPT_COPIES} entries written on this account.",
        )
    show(ui, "Sent to", asked)
