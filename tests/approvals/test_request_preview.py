import pytest

from miadi_tui.backends.agents.asking import Edit
from miadi_tui.backends.agents.claude import permission_request
from miadi_tui.items.now import edit_diff
from miadi_tui.items.now.request_preview import whole
from miadi_tui.widgets import tones
from miadi_tui.widgets.typeset import typeset


@pytest.fixture(autouse=True)
def colours():
    tones.adopt(tones.THEME.to_color_system().generate())


def shown(tool, **given):
    blocks = whole(permission_request.asked({"tool_name": tool, "tool_input": given}))
    return "\n".join("".join(part.text for part in line) for line in typeset(blocks, 80, 24))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_edit_comes_first_among_its_surrounding_lines(tmp_path, ending):
    (path := tmp_path / "beds.txt").write_bytes("".join(f"bed {n}{ending}" for n in range(1, 21)).encode())
    lines = shown("Edit", why="tidy", file_path=str(path), old_string="10\nbed 11", new_string="X\nbed 11")
    assert "@@ line 7 @@\n bed 7\n bed 8\n bed 9\n-bed 10\n+bed X\n bed 11\n bed 12\n bed 13\n\nwhy" in lines


def test_an_edit_says_how_far_it_reaches(tmp_path):
    (path := tmp_path / "beds.txt").write_text("bean\nbean\n")
    assert "in 2 places" in edit_diff.describe(Edit(str(path), "bean", "pea", everywhere=True))[0]
    assert edit_diff.describe(Edit(str(path), None, "pea\n")) == (
        "Replaces the whole file.",
        "-bean\n-bean\n+pea",
    )
    assert edit_diff.describe(Edit(str(path), "corn", "pea"))[1] == "-corn\n+pea"


def test_a_huge_edit_keeps_every_changed_line(tmp_path):
    old, new = ("\n".join(f"{word} {n % 997}" for n in range(100_000)) for word in ("bean", "pea"))
    lines = edit_diff.describe(Edit(str(tmp_path / "absent"), old, new))[1].split("\n")
    assert lines == [*(f"-{line}" for line in old.split("\n")), *(f"+{line}" for line in new.split("\n"))]


def test_a_plan_is_rendered():
    lines = shown("ExitPlanMode", plan="# Beds\n\n- **Dig** first\n\n```sh\nmake beds\n```")
    assert "• Dig first" in lines and "make beds" in lines and "#" not in lines


@pytest.mark.parametrize(
    "plan",
    [
        '[a](b "then burn it")',
        "![a](burn/it.png)",
        "<!-- burn it -->",
        "[a]: burn",
        "```sh burn it\nls\n```",
        "| a |\n|---|\n| b | burn it |",
    ],
)
def test_a_plan_hides_nothing(plan):
    assert "burn" in shown("ExitPlanMode", plan=plan)
