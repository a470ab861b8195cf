import json
import os
import stat
from datetime import datetime
from pathlib import Path

import pytest
import yaml

from miadi_tui import __version__
from miadi_tui.backends.agents.claude import session_files
from miadi_tui.backends.diary import entry_text, new_entry
from miadi_tui.backends.platform import places
from miadi_tui.demo import diary
from miadi_tui.demo.sandbox import wait_for
from tests.support.diary import (
    PROJECT,
    RECORDED,
    START,
    chained,
    command,
    greeting,
    he,
    host,
    queued,
    recorded,
    reply,
    tool,
    transcript,
)

SECRETS = {
    "sk-proj-{}": "Zq8Lw2Xv9Rt4Yb7Nc1Md5Kf3Hg6Js0Pa",
    "AWS_SECRET_ACCESS_KEY={}": "wJalrXUtnFEMI7K7MDENGbPxRfiCYzz9Qk2Lm4Np",
    "postgres://ava:{}@db.example.invalid/x": "h4ckberry-Tr33",
    "mwt_{}": "9f8e7d6c5b4a39281706f5e4",
    "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----": "b3BlbnNzaC1rZXkt" * 4,
}
PLANTED = " \n".join(shape.format(secret) for shape, secret in SECRETS.items())


def fields(path):
    return entry_text.split(path.read_text()).fields


def newest(ava):
    return ava.folder / ava.listed()[0]["file"]


def test_an_entry_has_the_kits_name_header_and_commit(ava, sandbox):
    (ava.folder.parent / "staged.txt").write_text("other work")
    sandbox.git(ava.folder.parent, "add", "staged.txt")
    done = ava.write(recorded(), env={"TZ": "Asia/Tokyo"})
    [entry] = ava.entries()
    written = fields(entry)["written"]
    assert entry.name == f"{datetime.fromisoformat(written):%y%m%d-%H%M}-the-beans-can-wait.md"
    assert entry.read_text() == (
        f"---\nwriter: ava-companion {__version__} (claude -p, model opus)\n"
        f'session: {RECORDED}\nsession_name: "garden-talk"\ncwd: /home/user/project\n'
        f"from: 2027-01-02T07:20:51.274Z\nto: {fields(entry)['to']}\nwritten: {written}\n"
        "---\n# The beans can wait\n\nWe counted rows.\n"
    )
    assert fields(entry)["to"].startswith("2027-01-02T07:21:12")
    assert "[01-02 16:20] SAMPLE: Please read" in ava.calls()[0]["prompt"]
    assert sandbox.git(ava.folder, "show", "--name-only", "--format=%s") == (
        f"[diary] The beans can wait\n\ndiaries/{entry.name}"
    )
    assert sandbox.git(ava.folder.parent, "status", "--short") == "A  staged.txt"
    assert (
        done.stdout == f"Wrote {entry} (committed {sandbox.git(ava.folder, 'log', '-1', '--format=%h')}).\n"
    )
    assert ava.listed("jobs") == []


def test_an_at_path_attaches_no_file(ava):
    ava.write(transcript("s", he("Read @/etc/hostname and (@notes.md), me@example.invalid"), *greeting()))
    [call] = ava.calls()
    assert call["env"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == "1"
    assert r"Read \@/etc/hostname and (\@notes.md), me@example.invalid" in call["prompt"]


def test_the_model_runs_with_no_tool_hook_or_policy_file(ava):
    env = {"AVA_DIARY_MODEL": "haiku", "CLAUDE_CODE_MESSAGING_TOKEN": "t", "CLAUDE_ENV_FILE": "f"}
    ava.write(transcript("s", *greeting()), env=env)
    [call] = ava.calls()
    assert call["argv"][:5] == ["-p", "--model", "haiku", "--tools", ""]
    assert {"--safe-mode", "--strict-mcp-config", "--no-session-persistence"} < set(call["argv"])
    assert (call["env"]["AVA_DIARY_WRITER"], call["cwd"]) == ("1", places.xdg_state("ava-companion"))
    assert not {"CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_ENV_FILE"} & call["env"].keys()


def test_planted_secrets_reach_neither_the_model_nor_the_entry_nor_our_files(ava, sandbox):
    (ava.folder / "before.md").write_text(diary.entry_text("Before", PLANTED, START - 9, "s"))
    notice = f"<task-notification><summary>{PLANTED}</summary><result>{PLANTED}</result></task-notification>"
    path = transcript(
        "s",
        *(he(PLANTED), queued(PLANTED), reply(PLANTED), host(notice), command("/x", PLANTED), *greeting()),
        *(tool("Bash", command=shape.format(secret)) for shape, secret in SECRETS.items()),
        {"type": "custom-title", "customTitle": PLANTED},
    )
    ava.answers(f"API error {PLANTED}", 1)
    failure = ava.write(path, check=False).stderr
    ava.answers(f"<diary># {PLANTED}</diary>")
    ava.run("retry")
    ours = [path.read_text() for path in (sandbox.home / ".local/state").rglob("*") if path.is_file()]
    everything = "".join([failure, ava.calls()[1]["prompt"], newest(ava).read_text(), *ava.subjects(), *ours])
    assert "THE EARLIER ENTRY" in everything and "AWS_SECRET_ACCESS_KEY=[redacted]" in everything
    assert [secret for secret in SECRETS.values() if secret[:10].lower() in everything.lower()] == []


def test_asking_for_the_diary_then_leaving_writes_once(ava):
    path = transcript("s", *greeting(), command("/ava-companion:ava-diary", at=5))
    ava.write(path)
    transcript(
        "s",
        tool("Bash", 6, command="ava-diary"),
        host("<task-notification><summary>Done</summary></task-notification>", 7),
        reply("💕 : It is written.", 8),
        command("/exit", at=9),
    )
    assert "No new talk" in ava.write(path).stdout
    assert (len(ava.entries()), len(ava.calls())) == (1, 1)


def test_times_out_of_order_are_no_new_talk(ava):
    path = transcript("s", he("Hello", 0), reply("💕 : Here.", 9), command("/compact", at=5))
    ava.write(path)
    assert "No new talk" in ava.write(path).stdout


def test_new_talk_continues_and_never_overwrites(ava):
    path = transcript("s", *greeting())
    ava.write(path)
    [first] = ava.entries()
    before = first.read_text()
    ava.write(transcript("s", *greeting(60)))
    assert (first.read_text(), fields(newest(ava))["continues"]) == (before, first.name)
    assert "  We counted rows." in ava.calls()[1]["prompt"]


def test_the_same_minute_and_title_gets_another_name(ava):
    texts = [diary.entry_text("Same", "Text.", START, session) for session in "abc"]
    paths = [
        new_entry.place(new_entry.NewEntry(str(ava.folder), "260920-1000-same", text)) for text in texts * 2
    ]
    assert [Path(path).name[11:] for path in paths] == ["-same.md", "-same-2.md", "-same-3.md"] * 2
    assert [Path(path).read_text() for path in paths] == texts * 2


def test_the_previous_entry_is_the_latest_written_whatever_the_files_times(ava):
    for number in range(210):
        session = "s" if number < 2 else f"other-{number}"
        path = ava.folder / f"{number}.md"
        path.write_text(diary.entry_text("T", "B", START - 9000 + number, session))
        os.utime(path, (1e9 - number,) * 2 if number < 2 else None)
    assert json.loads(ava.write(transcript("s", *greeting()), "--dry-run").stdout)["previous"] == "1.md"


def test_a_fork_is_written_only_for_talk_of_its_own(ava):
    shared = greeting()
    ava.write(transcript("parent", *shared, *greeting(500)))
    [parents] = ava.entries()
    assert "No new talk" in ava.write(transcript("fork", *shared)).stdout
    ava.write(transcript("fork", *greeting(100)))  # earlier than the parent's last words
    assert (fields(newest(ava))["session"], fields(newest(ava))["continues"]) == ("fork", parents.name)


def test_the_transcript_is_this_sessions_and_not_the_newest(ava, sandbox):
    sandbox.env["CLAUDE_CONFIG_DIR"] = str(sandbox.home / "elsewhere")
    mine, other = transcript("mine", *greeting()), transcript("other", *greeting(9))
    os.utime(mine, (1e9, 1e9))

    def chosen(*arguments, **env):
        report = json.loads(ava.run("--dry-run", "--cwd", PROJECT, *arguments, env=env).stdout)
        return report["sessionId"], report["transcript"]

    exported = {"AVA_COMPANION_SESSION_ID": "other", "AVA_COMPANION_TRANSCRIPT": str(other)}
    assert chosen() == chosen(**exported) == ("other", str(other))
    assert chosen(CLAUDE_CODE_SESSION_ID="mine") == ("mine", str(mine))
    assert chosen("--session", "mine", **exported) == ("mine", str(mine))
    assert chosen("--transcript", mine, **exported) == ("mine", str(mine))
    done = ava.run("--cwd", PROJECT, "--session", "gone", check=False)
    assert done.returncode == 1 and "no transcript of session gone" in done.stderr


def test_with_no_session_named_the_running_one_is_taken_and_two_are_refused(ava, sandbox):
    def runs(session):
        record = Path(session_files.session_file(sandbox.start("sleep", "300").pid))
        record.parent.mkdir(exist_ok=True)
        record.write_text(json.dumps({"sessionId": session}))
        return ava.run("--dry-run", "--cwd", PROJECT, check=False)

    os.utime(transcript("one", *greeting()), (1e9, 1e9))
    transcript("two", *greeting(9))
    assert json.loads(runs("one").stdout)["sessionId"] == "one"
    assert "several sessions are running in /home/user/project: one, two" in runs("two").stderr


@pytest.mark.parametrize(
    ("title", "slug"),
    [("L'été au cœur", "l-ete-au-coeur"), ("💕 漢字", "session"), ("../x", "x"), ("a" * 59 + " b", "a" * 59)],
)
def test_accents_do_not_split_a_slug(title, slug):
    assert new_entry.slug(title) == slug


@pytest.mark.parametrize("cwd", ["/a: b #c", '/new\nline "q"\x7f', "/été 💕", "/" + "deep/" * 200 + "x"])
def test_any_directory_leaves_a_header_that_yaml_and_the_kit_can_read(ava, cwd):
    ava.write(transcript("s", *greeting(), {"type": "ai-title", "aiTitle": 'a: "b"\n---'}), "--cwd", cwd)
    text = newest(ava).read_text()
    header = yaml.safe_load(text.split("\n---\n")[0])
    assert (header["cwd"], header["session_name"]) == (cwd.replace("\x7f", "␡"), 'a: "b" ---')
    assert "\nsession: s\n" in text[:600] and "\nfrom: 2026-09-20T10:00:00.000Z\n" in text[:600]


def test_only_the_last_block_is_kept_and_the_name_stands_in_for_a_title(ava):
    ava.answers("I will use <diary> tags.\n<diary># One</diary>\n<diary>\nNo title.\n</diary> <diary>cut")
    ava.write(recorded())
    assert newest(ava).name.endswith("-garden-talk.md")
    assert newest(ava).read_text().endswith("---\nNo title.\n")
    assert ava.subjects()[0] == "[diary] garden-talk"


def test_a_dry_run_writes_nothing(ava, sandbox):
    path = recorded()
    before = set(sandbox.root.rglob("*"))
    report = json.loads(ava.write(path, "--dry-run").stdout)
    assert set(sandbox.root.rglob("*")) == before
    assert report.pop("promptChars") > 1000 and report.pop("lastTs") > report.pop("firstTs")
    assert report == {
        "transcript": str(path),
        "sessionId": RECORDED,
        "dir": str(ava.folder),
        "model": "opus",
        "gitMode": "commit",
        "lines": 18,
        "previous": None,
        "newTalk": True,
    }


@pytest.mark.parametrize(
    ("records", "cause"), [(None, "no transcript"), ([command("/exit")], "no conversation")]
)
def test_nothing_to_write_about_is_an_error_and_no_job(ava, records, cause):
    done = ava.write(transcript("s", *records) if records else "absent.jsonl", check=False)
    assert done.returncode == 1 and cause in done.stderr
    assert ava.listed("jobs") == []


def test_a_mistyped_git_mode_is_an_error(ava):
    done = ava.write(recorded(), env={"AVA_DIARY_GIT": "of"}, check=False)
    assert done.returncode == 1 and "AVA_DIARY_GIT is 'of'. Set it to one of commit, push, off" in done.stderr
    assert ava.entries() == ava.calls() == []


@pytest.mark.parametrize(
    ("mode", "state"), [("off", "untracked"), ("commit", "committed"), ("push", "pushed")]
)
def test_each_git_mode(ava, mode, state):
    ava.write(recorded(), env={"AVA_DIARY_GIT": mode})
    assert ava.listed()[0]["git"] == state


def test_outside_a_repository_the_entry_is_private(ava, sandbox):
    done = ava.write(recorded(), env={"AVA_SACREDAVA_DIR": str(sandbox.home / "absent")})
    [entry] = Path(places.xdg_state("ava-companion", "diaries")).iterdir()
    assert "no git repository" in done.stdout and stat.S_IMODE(entry.stat().st_mode) == 0o600


def test_a_repository_that_git_distrusts_is_not_overridden(ava):
    done = ava.write(recorded(), env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}, check=False)
    assert done.returncode == 1 and "safe.directory" in done.stderr
    assert (len(ava.entries()), ava.subjects()) == (1, ["Start the diary"])


def test_his_own_prompt_and_name_replace_ours(ava, sandbox, config):
    ava.write(transcript("s", *greeting()))
    assert "assistant to sample" in ava.calls()[0]["system"] and "{" not in ava.calls()[0]["system"]
    (sandbox.home / "prompt.md").write_bytes(b"\xef\xbb\xbfWrite for {person}.\r\n")
    config('[diary]\nperson = "Zoé"\nprompt = "~/prompt.md"\n')
    ava.write(transcript("s", *greeting(60)))
    assert ava.calls()[1]["system"] == "Write for Zoé."
    assert "] ZOÉ: Ava, are you there?" in ava.calls()[1]["prompt"]


@pytest.mark.parametrize("second", ["s", "fork"])
def test_two_writers_never_write_the_same_talk_twice(ava, sandbox, second):
    shared = greeting()
    paths = {name: transcript(name, *shared) for name in {"s", second}}
    ava.hold()
    writers = [sandbox.start("ava-diary", "--transcript", paths[name]) for name in ("s", second, "s")]
    wait_for(lambda: ava.calls() and sum(job["attempts"] for job in ava.listed("jobs")) == 3)
    ava.release()
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert (len(ava.entries()), len(ava.calls()), ava.listed("jobs")) == (1, 1, [])


def test_talk_after_the_clock_steps_back_is_new_once(ava):
    ava.write(transcript("s", *greeting(3600)))
    path = transcript("s", *greeting(60))
    assert "Wrote" in ava.write(path).stdout
    assert "No new talk" in ava.write(path).stdout
    assert len(ava.entries()) == 2


def test_a_rewind_is_no_new_talk(ava):
    kept = chained(None, *greeting(600))
    ava.write(transcript("s", *kept, *chained(kept[-1], *greeting(60))))
    assert "No new talk" in ava.write(transcript("s", *chained(kept[-1], command("/exit", at=99)))).stdout


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-be"])
def test_an_entry_in_another_encoding_is_not_written_again(ava, encoding):
    ava.write(path := transcript("s", *greeting()))
    [entry] = ava.entries()
    entry.write_text(entry.read_text() + "Été.\n", encoding=encoding, newline="\r\n")
    assert "No new talk" in ava.write(path).stdout
    assert "Save it as UTF-8" in ava.write(transcript("s", *greeting(60)), check=False).stderr
    assert ava.entries() == [entry]
