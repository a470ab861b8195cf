"""What every screen shares, tried on Takes."""

import resource
import time

import pytest
from rich.cells import cell_len

from miadi_tui.backends.chronicle import replies
from miadi_tui.backends.platform import drafts
from miadi_tui.demo import chronicle, diary, world
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.widgets import keyboard
from tests.support.console import cursor, wait_for_cursor

RIVER, CUT = "The river is rising", "About yesterday's cut"


@pytest.fixture(autouse=True)
def takes(sandbox):
    chronicle.build(sandbox, world.SMALL)


@pytest.fixture
def terminal(console):
    terminal = console("takes")
    wait_for_cursor(terminal, RIVER)
    return terminal


def test_the_cursor_stays_on_its_item_when_rows_arrive(sandbox, terminal):
    terminal.press("j")
    wait_for_cursor(terminal, CUT)
    chronicle.local_take(sandbox, "A newer take.")
    terminal.wait_for("A newer take.")
    assert CUT in cursor(terminal)


def test_the_filter_ignores_case_and_accents_and_escape_clears_it(sandbox, terminal):
    chronicle.local_take(sandbox, "Un été à Québec.")
    terminal.wait_for("Un été")
    terminal.type("/QUEBEC ete\r")
    terminal.wait_for("1 matching")
    terminal.wait_for(RIVER, gone=True)
    wait_for_cursor(terminal, "Un été")
    terminal.press("Escape")
    terminal.wait_for(RIVER)


def test_an_action_takes_the_whole_selection_and_one_undo_takes_it_back(terminal):
    terminal.press("Space", "Space")
    terminal.wait_for("2 selected")
    terminal.press("m")
    terminal.wait_for("● unheard", "selected", gone=True)
    terminal.press("u")
    terminal.wait_for("unheard 2")


def test_text_typed_ahead_lands_in_the_composer_and_not_on_the_list(terminal):
    terminal.type("rmark quit commix\x7ft\rpush\x13")
    (reply,) = wait_for(lambda: replies.read(world.episode_name(0))[1:])
    assert reply.text == "mark quit commit\npush"
    wait_for_cursor(terminal, "delivered", RIVER)  # a take that is answered was heard


def test_a_paste_on_the_list_does_nothing_and_in_the_composer_keeps_every_line(terminal):
    terminal.paste("mq")
    terminal.press("r")
    terminal.paste("first\nsecond [b]")
    terminal.wait_for("first", "second [b]")
    assert "unheard" in cursor(terminal)


def test_an_action_on_one_item_takes_the_one_selected_and_not_the_cursor(sandbox, terminal):
    take = chronicle.local_take(sandbox, "A newer take.")
    terminal.wait_for("A newer take.")
    terminal.type("g rSelected.\x13")
    (reply,) = wait_for(lambda: replies.read(world.episode_name(0))[1:])
    assert (reply.text, reply.take) == ("Selected.", take)
    assert RIVER in cursor(terminal)


def test_a_sentence_typed_after_a_refusal_does_not_act(terminal):
    terminal.press("Space", "Space", "r")
    terminal.wait_for("takes one item, and 2 are selected")
    terminal.type("add a quick merry retry\x13")
    terminal.wait_for("keys are dropped")
    terminal.press("Escape")
    terminal.wait_for("2 selected", gone=True)
    terminal.wait_for("unheard 2")


@pytest.mark.parametrize("words", ["melons", "quick\nmarks\n" * 900], ids=["word", "pages"])
def test_an_unmarked_paste_does_not_act_and_a_held_key_then_does(sandbox, terminal, words):
    sandbox.run("tmux", "load-buffer", "-", input=words)
    sandbox.tmux("paste-buffer", "-t", terminal.pane)
    terminal.wait_for("as in a paste")

    def at_the_end():
        terminal.type("j" * 30)
        return RIVER not in cursor(terminal)

    wait_for(at_the_end, "a held j to move")
    terminal.wait_for("unheard 2")


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_draft_that_the_disk_refuses_is_kept_in_memory_and_saved_later(sandbox, terminal):
    limits = resource.prlimit(terminal.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(terminal.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    terminal.type("rWords worth keeping\x13")
    terminal.wait_for("until the console closes")
    terminal.wait_for("keep the draft", "Sending…", gone=True)
    terminal.press("r")
    terminal.wait_for("keep the draft", "Words worth keeping")
    resource.prlimit(terminal.pid, resource.RLIMIT_FSIZE, limits)
    terminal.press("C-c", "C-c")
    folder = sandbox.home / ".local/state/miadi-console/drafts"
    wait_for(lambda: any("Words worth keeping" in path.read_text() for path in folder.glob("*.json")))


def test_a_draft_survives_escape_and_a_crash(sandbox, console, terminal):
    terminal.type("rHalf a thought")
    terminal.type("\x1br, and more")
    folder = sandbox.home / ".local/state/miadi-console/drafts"
    wait_for(lambda: any("Half a thought, and more" in path.read_text() for path in folder.glob("*.json")))
    terminal.kill()
    again = console("takes", session="again")
    wait_for_cursor(again, RIVER)
    again.press("r")
    again.wait_for("Half a thought, and more")
    assert drafts.read("something else") == ""


def test_a_lone_escape_is_read_after_a_rest(terminal):
    terminal.type("/heron")
    terminal.wait_for("1 matching")
    time.sleep(keyboard.ALERT_SECONDS + 0.5)
    terminal.press("Escape")
    terminal.wait_for(RIVER)


def test_escape_and_the_key_that_tmux_joins_to_it_are_two_keys(terminal):
    terminal.type("/heron\x1b3")
    terminal.wait_for("▌3 Diary")
    terminal.type("2")
    terminal.wait_for("unheard 2")


def test_copy_reaches_the_tmux_buffer(sandbox, terminal):
    terminal.press("y")
    terminal.wait_for("Copied")
    assert sandbox.tmux("show-buffer") == chronicle.SPOKEN[0][0]


def test_a_disabled_key_says_why_and_help_does_too(terminal):
    terminal.press("G", "m")
    terminal.wait_for("Not now:")
    terminal.press("?")
    terminal.wait_for("Everywhere", "(not now:")


def test_the_palette_runs_an_action_by_name(terminal):
    terminal.press("C-p")
    terminal.type("heard\r")
    wait_for_cursor(terminal, "delivered", RIVER)


def test_the_reader_scrolls_to_the_end_of_a_long_text(sandbox, terminal):
    chronicle.local_take(sandbox, "Long. " + "word " * 20_000 + "The last words.")
    terminal.wait_for("Long. word")
    terminal.press("g", "Tab", "G")
    terminal.wait_for("last words.")


def test_keys_and_theme_come_from_the_settings(config, console):
    config('\ufeff[console]\r\ntheme = "solarized-light"\r\n\r\n[keys]\r\nmark = "j"\r\n')
    terminal = console("takes")
    terminal.wait_for("j heard")
    assert "48;5;234" not in terminal.screen(colours=True)
    terminal.press("j")
    wait_for_cursor(terminal, "delivered", RIVER)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[keys]\nmark = x\n", "line 2"),
        ('[keys]\n\nmrak = "x"\n', "line 3: [keys] has no mrak. Did you mean mark?"),
        ('[keys]\nmark = "ctrl-x"\n', "line 2: 'ctrl-x' is not a key"),
        ('[console]\ntheme = "plaid"\n', "line 2: there is no theme 'plaid'"),
    ],
)
def test_a_mistake_in_the_settings_is_named_and_the_console_goes_on(config, console, text, message):
    config(text)
    console("takes", size=(200, 40)).wait_for("config.toml", message, RIVER)


@pytest.mark.parametrize("env", [{}, {"LANG": "", "LC_ALL": "C"}, {"NO_COLOR": "1"}, {"TERM": "screen"}])
def test_outside_text_shows_as_text(sandbox, console, env):
    chronicle.local_take(sandbox, "[/x] [b \x1b]2;owned\x07 漢字 🌸 \u202e end")
    terminal = console("takes", env=env)
    terminal.wait_for("[/x] [b ␛]2;owned␇ 漢字 🌸 \\u202e end")
    assert sandbox.tmux("display-message", "-p", "-t", terminal.pane, "#{pane_title}") != "owned"


def test_a_pane_too_small_to_use_does_no_harm(sandbox, terminal):
    for size in (("3", "2"), ("30", "6"), ("120", "36")):
        sandbox.tmux("resize-window", "-t", terminal.pane, "-x", size[0], "-y", size[1])
        terminal.type("j?qrx\x1b\x10\x1bk")
    terminal.press("g")
    wait_for_cursor(terminal, RIVER)


def test_an_interrupt_meant_for_the_editor_leaves_the_console_running(sandbox, console):
    (diary.repository(sandbox) / "note.md").write_text("# A note\n")
    terminal = console("diary", env={"EDITOR": str(sandbox.program("slow", "echo editing; exec sleep 600"))})
    wait_for_cursor(terminal, "A note")
    terminal.press("e")
    terminal.wait_for("editing")
    terminal.press("C-c")
    terminal.wait_for("slow exited", "A note")


def test_without_a_terminal_it_says_so(sandbox):
    done = sandbox.run("miadi-console", check=False)
    assert (done.returncode, "needs a terminal" in done.stderr) == (1, True)


def test_emoji_sequences_leave_the_border_in_its_column(sandbox, terminal):
    chronicle.local_take(sandbox, "Mind ⚠️ the 1️⃣ step 👍🏽 now 👩‍🔬 please")
    terminal.wait_for("Mind ⚠")
    rows = terminal.screen().split("\n")
    (row,) = (row for row in rows if "Mind ⚠" in row.partition("││")[0])
    assert "⚠  the 1  step 👍 now 👩 " in row
    assert {cell_len(row.partition("││")[0]) for row in rows if "││" in row} == {
        cell_len(row.partition("││")[0])
    }
