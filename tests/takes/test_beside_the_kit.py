import json

import pytest

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.takes import voice_guide
from tests.support.kit import run_script
from tests.support.takes import printed

LABELLING = '{"purpose": "labelling"}'
FRONT_MATTER = "---\nname: mia-episode-companion\ndescription: Hers.\n---\n\n"


def test_ours_does_not_listen_beside_the_kits_and_status_and_stop_agree(studio, sandbox):
    run_script(sandbox, "mia-listen.mjs", "await", "--episode", sandbox.home)
    ours = studio.listen("--no-fetch")
    env = {"CLAUDE_CODE_SESSION_ID": "theirs"}
    kits = run_script(sandbox, "mia-listen.mjs", "await", cwd=studio.episode, env=env)
    take = studio.record()
    assert "the kit's listener" in ours.communicate(timeout=60)[1] and ours.returncode == 1
    studio.presence_file.write_text(beat := json.dumps({"state": "listening", "pid": kits.pid}))
    refused = studio.mia("await", "--timeout", "1", check=False)
    assert refused.returncode == 1 and studio.presence_file.read_text() == beat
    assert f"listening (the kit's listener, pid {kits.pid})" in studio.mia("status").stdout
    assert f"pid {kits.pid}" in studio.mia("stop", env={"CLAUDE_CODE_SESSION_ID": "other"}).stderr
    assert studio.mia("stop", env=env).stdout == "stopped 1 listener\n"
    assert take in studio.wake()


def test_a_labelling_take_is_committed_whole_and_never_answered(studio, sandbox):
    take = studio.record()
    (studio.folder(take) / "purpose.json").write_text(LABELLING)
    wake = studio.wake()
    assert "Do not answer it" in wake and " reply " not in wake and "Answer as Mia" not in wake
    sandbox.run("sh", "-c", printed(wake, "commit"))
    assert f"{take}/purpose.json" in sandbox.git(studio.origin, "ls-tree", "-r", "--name-only", "main")
    listed = studio.listed()[take]
    assert (listed["git"], listed["shown"]) == ("pushed", "delivered")
    assert studio.mia("reply", take, input="Hello", check=False).returncode == 2 and not studio.replies()
    (studio.folder(take) / "purpose.json").unlink()
    assert studio.listed()[take]["git"] == "uncommitted"


def test_a_purpose_left_out_of_a_push_is_uncommitted_and_the_other_take_is_answered(studio):
    spoken, note = studio.record(), studio.record("A label.")
    studio.mia("commit", note, "--push")
    (studio.folder(note) / "purpose.json").write_text("\ufeff" + LABELLING)
    assert studio.listed()[note]["git"] == "uncommitted"
    assert spoken in printed(studio.wake(), "reply")


def test_related_links_are_stored_as_the_kits_page_reads_them(studio):
    given = ("Map=https://example.invalid/m", "Bug=a/b#3", "Review=miadi-review:r1", "Notes=notes/a.md")
    flags = [word for each in given for word in ("--related", each)]
    studio.mia("reply", *flags, input="Look.", env={"MIADI_URL_BASE": "https://m.invalid"}, check=False)
    assert [(each["label"], each["href"]) for each in studio.replies()[0]["related"]] == [
        ("Map", "https://example.invalid/m"),
        ("Bug", "https://github.com/a/b/issues/3"),
        ("Review", "https://m.invalid/api/chronicle/open?uri=miadi-review%3Ar1"),
        ("Notes", "notes/a.md"),
    ]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_of_the_kits_skill_only_the_voice_is_a_guide(sandbox, ending):
    who = "## Who is speaking\n\nMia of `river-walk` is frank.\n\n"
    skill = (
        f"{FRONT_MATTER}{who}Her key is in\n`~/keys/mia`.\n\n## The turn\n\n{'Run the check. ' * 3000}\n\n"
        "## The shape of a return\n\n- Be brief.\n- Pass\n  `--steps` along.\n- Be kind.\n"
    )
    (path := sandbox.home / "copy.md").write_text(skill, newline=ending)
    assert voice_guide.read(str(path)) == f"{who}## The shape of a return\n\n- Be brief.\n- Be kind."
    path.write_text(f"{FRONT_MATTER}## The turn\n\nRun it.\n")
    with pytest.raises(Problem, match="no section"):
        voice_guide.read(str(path))
