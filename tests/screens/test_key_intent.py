"""Which keys count, with the times made up."""

from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

import miadi_tui.items.now  # noqa: F401 - registers its keys
from miadi_tui.items.actions import role_of
from miadi_tui.screens import key_intent
from miadi_tui.screens.key_intent import Gate

NAMES = {" ": "space", "\n": "enter", "\x1b": "escape", "\x13": "ctrl+s", "↓": "down"}


def burst(text, time=0.0):
    return key_intent.strokes([NAMES.get(character, character) for character in text], time)


def admitted(gate, key, time):
    return gate.admits(burst(key, time)[0], role_of)


def typing(keys, longest_gap):
    pairs = st.lists(st.tuples(st.sampled_from(keys), st.floats(0, longest_gap)), min_size=1)
    return pairs.map(
        lambda pairs: list(zip((key for key, _ in pairs), accumulate(gap for _, gap in pairs), strict=True))
    )


@pytest.mark.parametrize(
    "text",
    [
        "cabbages",
        "melons",
        "jam",
        "eggs",
        "me",
        "xxx",
        "5m",
        "m\n",
        "py",
        " a melon",
        "été",
        "\x1b[31m",
        "c\xa0",
    ],
)
def test_words_at_the_list_are_a_paste(text):
    assert key_intent.pasted_at_list(burst(text)[0], role_of)


@pytest.mark.parametrize(
    "text",
    ["m", "j" * 200, "jjm", "mjm", "g  m", "rmark it", "2/heron\n", "xNo.\x13", "m↓c", "\x1b3", "gz\n"],
)
def test_commands_that_a_slow_link_delivers_together_are_not(text):
    assert not key_intent.pasted_at_list(burst(text)[0], role_of)


def test_keys_that_arrive_with_a_marked_paste_were_typed():
    assert not key_intent.pasted_at_list(key_intent.strokes(["", "r", ""], 0)[0], role_of)


@given(st.text("abcdefghilmnopqrstuvwxyz\n", min_size=2))
def test_no_word_acts_at_the_list_or_answers_a_page(word):
    first = burst(word.replace("g", "e"))[0]
    assert key_intent.pasted_at_list(first, role_of) or role_of(first.key) is key_intent.Role.WRITE
    assert key_intent.pasted_at_page(first, role_of)


@pytest.mark.parametrize(
    ("text", "pasted"), [("z\n", False), ("rso↓\n", False), ("rain\n", True), ("r\nmore", True)]
)
def test_a_line_break_in_the_paste_that_opened_a_chooser_does_not_choose(text, pasted):
    strokes = burst(text)
    assert key_intent.pasted_at_chooser(strokes[text.index("\n")], strokes[0]) == pasted


def test_an_open_chooser_takes_one_line_but_not_several():
    opened = burst("r")[0]
    assert not key_intent.pasted_at_chooser(burst("south\n")[5], opened)
    assert key_intent.pasted_at_chooser(burst("south\nnorth")[5], opened)


@given(typing("add quick retry,jg\n↓", 1.4))
def test_no_key_of_a_sentence_after_a_refused_reply_counts_until_a_pause(keys):
    gate = Gate()
    gate.refused("r", 0, writing=True)
    assert not any(admitted(gate, key, time) for key, time in [("a", 0), *keys])
    assert admitted(gate, "m", keys[-1][1] + key_intent.WRITING_PAUSE_SECONDS)


@given(typing("jkmcyq\n", 0.6))
def test_after_another_refusal_only_moves_count(keys):
    gate = Gate()
    gate.refused("p", 0)
    run = [(key, time) for key, time in keys if time < key_intent.PAUSE_SECONDS]
    assert [key for key, time in run if admitted(gate, key, time)] == [key for key, _ in run if key in "jk"]


@given(typing("jyq\n\x1b", 1), st.booleans())
def test_nothing_typed_before_a_refusal_or_a_question_counts(keys, question):
    gate, shown = Gate(), keys[-1][1] + 0.001
    gate.surprised(shown, 0) if question else gate.refused("y", shown)
    assert not any(admitted(gate, key, time) for key, time in keys)


def test_escape_or_the_same_key_again_ends_the_dropping():
    for key in ("\x1b", "r"):
        gate = Gate()
        gate.refused("r", 0, writing=True)
        assert admitted(gate, key, 0.1)
        assert admitted(gate, "m", 0.2)


def test_a_late_dialog_takes_a_key_pressed_again_but_not_the_rest_of_a_word():
    for keys, counted in (("yy", [False, True]), ("ay", [False, False])):
        gate = Gate()
        gate.surprised(0, key_intent.REACTION_SECONDS)
        assert [admitted(gate, key, time) for key, time in zip(keys, (0.1, 0.4), strict=True)] == counted


def test_a_jump_waits_for_the_typing_to_stop():
    gate = Gate()
    gate.arrived(burst("\n", 10)[0])
    assert gate.wait_before_leaving(10, 10, risky=False) == 0
    assert gate.wait_before_leaving(10, 10, risky=True) == key_intent.READING_SECONDS
    gate.arrived(burst("a", 10.25)[0])
    assert gate.wait_before_leaving(10, 10.25, risky=False) == pytest.approx(key_intent.PAUSE_SECONDS)
    assert gate.wait_before_leaving(10, 11, risky=True) == 0


@pytest.mark.parametrize(
    ("text", "gap", "in_word"),
    [
        *((text, 0.15, True) for text in ("it", "i think", "hi", "a nice")),
        *((text, 0.15, False) for text in ("i", "jij", "  i", "/api\ni", "ii")),
        ("mir", 0.5, False),
    ],
)
def test_a_letter_beside_other_letters_is_part_of_a_word(text, gap, in_word):
    gate, typed = Gate(), [burst(key, at * gap)[0] for at, key in enumerate(text)]
    for stroke in typed:
        gate.arrived(stroke)
    assert gate.in_word(typed[text.rindex("i")], role_of) == in_word
