"""What an agent is asking the person, and the decisions that answer it."""

from typing import Any, Literal, NamedTuple

from miadi_tui.backends.platform import fields

Decision = dict[str, Any]


class Question(NamedTuple):
    text: str
    options: tuple[tuple[str, str], ...]  # label and description
    several: bool


class Request(NamedTuple):
    id: str  # made by the one hook process that asks, so an answer can reach no other request
    since: float
    pid: int
    session_id: str
    name: str
    cwd: str
    tool: str
    input: dict[str, Any]
    subagent: str

    @property
    def questions(self) -> list[Question]:
        """Empty for a permission request."""
        asked = fields.parts(self.input, "questions") if self.tool == "AskUserQuestion" else []
        return [
            Question(
                str(question.get("question", "")),
                tuple(
                    (str(each.get("label", "")), str(each.get("description", "")))
                    for each in fields.parts(question, "options")
                ),
                bool(question.get("multiSelect")),
            )
            for question in asked
        ]

    @property
    def form(self) -> Literal["question", "permission"]:
        return "question" if self.questions else "permission"

    def allow(self) -> Decision:
        # Tools that are themselves a dialog, such as a plan, ignore an allow that carries no input.
        return {"behavior": "allow", **({"updatedInput": self.input} if self.tool == "ExitPlanMode" else {})}

    def deny(self, message: str) -> Decision:
        return {"behavior": "deny", "message": message or "The user declined this."}

    def answer(self, answers: dict[str, str]) -> Decision:
        return {"behavior": "allow", "updatedInput": {**self.input, "answers": answers}}


def parse(sent: dict[str, Any]) -> Request:
    return Request(
        f"request:{sent['id']}",
        float(sent["since"]),
        int(sent["pid"]),
        str(sent["session_id"]),
        str(sent["name"]),
        str(sent["cwd"] or ""),
        str(sent["tool_name"]),
        dict(sent["tool_input"]),
        str(sent["agent_type"] or ""),
    )
