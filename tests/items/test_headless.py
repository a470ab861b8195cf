"""Each kind of item is dealt with through the front-end protocol alone."""

import json
import os
import signal

from miadi_tui.backends.approvals.requests import Request
from miadi_tui.backends.chronicle.take import Take
from miadi_tui.backends.diary.entries import Entry
from miadi_tui.backends.diary.jobs import DiaryJob
from miadi_tui.backends.diary.missed_sessions import Missed
from miadi_tui.backends.network.room_records import IncomingPrompt, Member, Stranded, Thread
from miadi_tui.backends.outgoing.outbox import Waiting
from miadi_tui.backends.platform import hook_failures
from miadi_tui.backends.terminals.terminal_records import HookFailures, Terminal
from miadi_tui.demo import diary, permission, world
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.items import menu
from miadi_tui.items.front_end import LACKING
from miadi_tui.items.kinds import view_of
from tests.support import terminals as lab
from tests.support.approvals import decision
from tests.support.user import NO, YES, ScriptedUser, at_live_sources


def test_takes_are_heard_snoozed_and_brought_back(studio):
    first, _ = studio.record("The river is rising."), studio.record("Second.")
    with at_live_sources() as user:
        take, other = (
            user.sees(Take, lambda it: it.name == first),
            user.sees(Take, lambda it: it.name != first),
        )
        assert "The river is rising." in [block.text for block in user.preview(take).blocks]
        user.clears("mark", take)
        assert studio.states_of()[first] == "delivered"
        assert user.tries("mark", take) == menu.refused(menu.LEFT)
        assert user.tries("mark", take, other) == menu.refused(menu.LEFT) and user.waiting() == [other.id]
        assert user.tries("mark", take, screen="takes").words == "Not now: it is already heard."
        assert "did not apply to 1" in user.does("mark", take, other, screen="takes")
        user.does("undo"), user.does("undo")
        assert {*user.waiting()} == {take.id, other.id}
        assert user.tries("snooze", take, answers=[NO]).state == "cancelled"
        user.clears("snooze", take, other, answers=["1 day"])
        user.does("show_all")
        user.does("snooze", take)
        wait_for(lambda: user.waiting() == [take.id])


def test_two_users_share_the_sources_but_not_their_options_or_undo(studio):
    studio.record()
    with at_live_sources() as user:
        other, take = ScriptedUser(user.feeds), user.sees(Take)
        user.clears("snooze", take, answers=["1 hour"])
        user.does("show_all")
        assert user.listed()[-1].id == take.id and not other.listed()
        assert other.does("undo") == "Nothing to undo."


def test_what_a_front_end_cannot_do_is_disabled_with_a_reason(sandbox):
    StandIn(sandbox)
    with at_live_sources() as user:
        agent, view = user.sees(Terminal, screen="terminals"), view_of(user.feeds, "terminals")

        def refusals(abilities):
            return {
                each.action.name: each.refusal for each in menu.entries(user.viewer, abilities, view, [agent])
            }

        assert [refusals(())[name] for name in ("open", "copy", "reply")] == [
            LACKING["jump"],
            LACKING["copy"],
            "",
        ]
        assert refusals(["jump"])["open"] == ""
        assert user.tries("open", agent, screen="terminals") == menu.refused(LACKING["jump"])
        assert user.tries("push", agent, screen="terminals").state == "refused"


def test_a_request_is_shown_whole_then_allowed_and_a_question_answered(sandbox):
    StandIn(sandbox, status="waiting")
    with at_live_sources() as user:
        agent = user.sees(Terminal)
        [session] = agent.kind.sessions(sandbox.env["CLAUDE_CONFIG_DIR"])

        hook = permission.ask(sandbox, session, "Bash", {"command": "git tag v2"})
        request = user.sees(Request)
        assert user.waiting() == [request.id]
        assert user.tries("allow", request, answers=[NO]).state == "cancelled"
        user.clears("allow", request, answers=[YES])
        assert "git tag v2" in user.shown[-1] and decision(hook) == {"behavior": "allow"}
        assert user.waiting() == []

        asked = {"questions": [{"question": "Which?", "options": [{"label": "Red"}]}]}
        hook = permission.ask(sandbox, session, "AskUserQuestion", asked)
        user.clears("reply", user.sees(Request), answers=["Something else", "Green"])
        assert decision(hook)["updatedInput"]["answers"] == {"Which?": "Green"}


def test_an_entry_is_reviewed_and_an_unwritten_session_tried_and_given_up(sandbox):
    diary.build(sandbox, world.SMALL)
    sandbox.env["AVA_DIARY_CLAUDE_BIN"] = str(sandbox.program("no-model", "#!/bin/sh\nexit 1\n"))
    with at_live_sources() as user:
        entry = user.sees(Entry)
        user.clears("mark", entry)
        assert user.sees(Entry, lambda it: it.id == entry.id, "diary").reviewed
        assert user.tries("edit", entry, screen="diary") == menu.refused(LACKING["edit"])
        user.clears("dismiss", user.sees(Missed))
        user.does("undo")
        user.does("write_entry", user.sees(Missed))
        user.clears("dismiss", user.sees(DiaryJob), answers=[YES])
        assert json.loads(sandbox.run("ava-diary", "jobs", "--json").stdout) == []


def test_a_prompt_is_answered_and_peers_are_prompted(room):
    with at_live_sources() as user:
        wait_for(lambda: "sample" in room.cards(), "the user to join")
        msg_id = room.ask("sample", "May I?")
        user.clears("reply", user.sees(IncomingPrompt), answers=["You may."])
        assert room.reply_to(msg_id).response == "You may."
        user.does("reply", user.sees(Member, screen="room"), answers=["Begin."], screen="room")
        user.does("reply", user.sees(Thread, screen="room"), answers=["Go on."], screen="room")
        assert [prompt.text for prompt in room.prompts("heron")] == ["Begin.", "Go on."]


def test_an_answer_that_comes_second_stays_as_a_draft(room):
    session, msg_id = room.join("builder")["session_id"], room.ask("builder")

    class Slow(ScriptedUser):
        def compose(self, *arguments, **options):
            room.hub.respond(msg_id, session, "Someone was quicker")
            return super().compose(*arguments, **options)

    with at_live_sources() as user:
        result = Slow(user.feeds).tries(
            "reply", user.sees(IncomingPrompt, screen="room"), answers=["Mine"], screen="room"
        )
        assert result.state == "failed" and "Your draft is kept" in result.words
        user.clears("reply", user.sees(Stranded, screen="room"), answers=["Mine, anyway"], screen="room")
        assert user.drafts == ["Mine"] and [each.text for each in room.prompts("heron")] == ["Mine, anyway"]


def test_a_queued_commit_is_given_up(studio):
    take = studio.record()
    studio.git("switch", "--detach")
    with at_live_sources() as user:
        assert "the commit is queued" in user.tries("commit", user.sees(Take)).words
        user.clears("dismiss", user.sees(Waiting), answers=[YES])
        assert take in studio.git("status", "--porcelain", "--untracked-files=all")


def test_a_lost_agent_and_a_hook_failure_are_dismissed(sandbox):
    lab.past(sandbox, "a")
    hook_failures.record("capture", OSError("disk full"))
    with at_live_sources() as user:
        user.clears("dismiss", user.sees(Terminal))
        user.clears("dismiss", user.sees(HookFailures, screen="terminals"), screen="terminals")
        assert hook_failures.recent() == [] and user.waiting() == []


def test_snoozing_a_lost_agent_does_not_hide_a_later_one_in_its_pane(sandbox):
    first = StandIn(sandbox, *lab.CAPTURED)
    with at_live_sources() as user:
        os.kill(first.pid, signal.SIGKILL)
        user.clears("snooze", lost := user.sees(Terminal), answers=["1 week"])
        later = StandIn(sandbox, *lab.CAPTURED, pane=first.pane)
        os.kill(later.pid, signal.SIGKILL)
        assert user.sees(Terminal, lambda it: it.session_id == later.session_id).id == lost.id
