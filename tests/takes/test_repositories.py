"""Chronicles as people really check them out."""

import shutil
import signal
import socket

import pytest

from miadi_tui.backends.takes.all_episodes import read_all
from miadi_tui.demo import chronicle
from miadi_tui.demo.chronicle import write_take
from miadi_tui.demo.sandbox import wait_for
from tests.support.takes import LONG_AGO, printed, woken


def cloned(*flags):
    def prepare(studio, target):
        studio.sandbox.git(studio.origin, "config", "uploadpack.allowFilter", "true")
        studio.git("clone", *flags, studio.origin.as_uri(), target)
        studio.move_to(target)

    return prepare


def linked(studio, target):
    studio.git("pull")
    studio.git("worktree", "add", "-b", "side", target)
    studio.move_to(target)


def detached(studio, _):
    studio.git("pull")
    studio.git("checkout", "--detach")


def packed(studio, _):
    studio.git("pull")
    studio.git("gc")


def through_ssh(studio, _):
    """Only git itself knows what `studio:` stands for, as with a Host in ~/.ssh/config."""
    studio.reach_origin_by('[ "$1" = studio ] && exec sh -c "$2"')
    studio.git("pull")


KINDS = {
    "shallow": cloned("--depth=1"),
    "blobless": cloned("--filter=blob:none"),
    "treeless": cloned("--filter=tree:0"),
    "autocrlf": cloned("--config=core.autocrlf=true"),
    "other remote name": cloned("--origin=ilex"),
    "linked work tree": linked,
    "detached": detached,
    "packed": packed,
    "ssh": through_ssh,
}


@pytest.mark.parametrize("kind", KINDS)
def test_takes_are_read_and_wake_in_every_kind_of_clone(studio, kind):
    old = studio.push("Two\nlines.", when=LONG_AGO)
    KINDS[kind](studio, studio.sandbox.home / "clone")
    new = studio.push("Seen by a look.")
    takes = studio.listed()
    assert [(takes[take]["state"], takes[take]["git"]) for take in (old, new)] == [
        ("baseline", "pushed"),
        ("unheard", "upstream"),
    ]
    assert takes[old]["text"] == "Two\nlines."
    studio.mia("heard", new)
    listener = studio.listen("--interval", "1")
    studio.push("Seen by a listener.")
    assert "Seen by a listener." in woken(listener)
    assert studio.git("status", "--porcelain") == "" and not studio.folder(new).exists()


def test_a_blobless_clone_downloads_no_audio_and_nothing_without_a_fetch(studio):
    KINDS["blobless"](studio, studio.sandbox.home / "clone")
    folder = write_take(studio.other / "chronicle" / studio.episode.name, "tracked", "With sound.")
    (folder / "tracked.webm").write_bytes(b"sound")
    take = studio.push()
    for step in (["add", "."], ["commit", "-m", "Sound"], ["push"]):
        studio.sandbox.git(studio.other, *step)
    studio.git("fetch")
    assert "not downloaded" in studio.listed("--no-fetch")[take]["reason"]
    assert studio.states_of() == {take: "unheard", "tracked": "unheard"}
    sound = studio.sandbox.git(studio.other, "hash-object", folder / "tracked.webm")
    assert f"?{sound}" in studio.git("rev-list", "--objects", "--missing=print", "origin/main")


def test_without_a_remote_the_wake_commits_and_does_not_push(studio):
    studio.git("remote", "remove", "origin")
    take = studio.record()
    studio.sandbox.run("sh", "-c", printed(studio.wake(), "commit"))
    assert studio.listed()[take]["git"] == "committed"
    assert "warning" not in studio.mia("status").stdout


@pytest.mark.parametrize("lacking", ["repository", "commit", "program"])
def test_local_takes_wake_without_git(studio, lacking):
    take, env = studio.record(), {}
    if lacking == "program":
        env = {"PATH": str(studio.sandbox.bin)}
        (studio.sandbox.bin / "mia-listen").symlink_to(shutil.which("mia-listen"))
    else:
        shutil.rmtree(studio.root.parent / ".git")
    if lacking == "commit":
        studio.git("init")
    wake = studio.wake(env=env)
    assert take in wake and ("uncommitted" if lacking == "commit" else "Committed: no git") in wake


def test_an_episode_may_be_a_repository_of_its_own(studio):
    shutil.rmtree(studio.root.parent / ".git")
    take = studio.record()
    studio.sandbox.git(studio.episode, "init")
    studio.mia("commit", take)
    assert studio.listed()[take]["git"] == "committed"


def test_the_work_tree_wins_and_another_text_upstream_is_another_take(studio):
    take = studio.push("First words.")
    studio.git("pull")
    write_take(studio.episode, take, "Corrected words.")
    wake = studio.wake()
    assert wake.index("Corrected words.") < wake.index("First words.")
    assert len(studio.state()["delivered"]) == 2


def test_a_take_broken_here_and_whole_upstream_is_not_waiting(studio):
    take = studio.push()
    studio.git("pull")
    (studio.folder(take) / f"transcription_{take}_EN.txt").write_text("tampered")
    assert (listed := studio.listed()[take])["state"] == "unheard" and listed["source"] == "origin/main"


def test_an_episode_that_only_upstream_has_is_listed(studio):
    episode = studio.other / "chronicle/2026-10-01-episode-400-far-away"
    write_take(episode, "261001090000", "From afar.")
    (episode / "episode.yaml").write_text("episode: 400\n")
    for step in (["add", "."], ["commit", "-m", "Afar"], ["push"]):
        studio.sandbox.git(studio.other, *step)
    listed = studio.listed("--all")["261001090000"]
    assert (listed["episode"], listed["text"], listed["state"]) == (episode.name, "From afar.", "unheard")


def test_a_failing_fetch_is_told_once_in_the_words_of_git_and_listening_goes_on(studio):
    tries = studio.sandbox.root / "tries"
    studio.reach_origin_by(f'echo >> {tries}; echo "Permission denied (try $$)" >&2; exit 255')
    assert "Permission denied" in studio.mia("status").stdout.partition("\nwarning: ")[2]
    listener = studio.listen("--interval", "1")
    wait_for(lambda: len(tries.read_text()) > 3, "more fetches")
    take = studio.record()
    wake, errors = listener.communicate(timeout=60)
    assert take in wake and errors.count("Permission denied") == 1


def test_a_fetch_can_ask_nobody_for_a_passphrase(studio):
    studio.reach_origin_by('(: </dev/tty) 2>/dev/null || echo "no tty, $SSH_ASKPASS_REQUIRE" >&2; exit 255')
    assert "no tty, never" in studio.mia("status").stdout


def test_a_hanging_fetch_holds_up_no_local_take_and_is_not_left_behind(studio, sandbox):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        studio.git("remote", "set-url", "origin", f"git://127.0.0.1:{silent.getsockname()[1]}/x")
        listener = studio.listen()
        take = studio.record()
        assert take in woken(listener)
        studio.quiet()
        wait_for(lambda: not sandbox.processes(), "git to end")


@pytest.mark.parametrize("evidence", ["state file", "history"])
def test_renaming_an_episode_keeps_its_takes_and_what_was_heard(studio, evidence):
    old, heard, unheard = studio.record(when=LONG_AGO), studio.record("Heard."), studio.record("Not yet.")
    if evidence == "state file":
        shutil.rmtree(studio.root.parent / ".git")
        studio.mia("heard", heard)
    studio.episode = studio.episode.rename(studio.root / "2026-09-20-episode-349-high-water")
    expected = {old: "baseline", heard: "delivered" if evidence == "state file" else "unheard"}
    assert studio.states_of("--all") == expected | {unheard: "unheard"}
    assert "Not yet." in studio.wake()
    assert studio.state()["episode"] == studio.episode.name and len(studio.state()["delivered"]) == 2


def test_a_take_copied_from_a_living_episode_is_no_rename(studio):
    take = studio.record()
    studio.episode = shutil.copytree(studio.episode, studio.root / "2026-09-21-episode-349-river-walk")
    assert "belongs to episode" in studio.listed()[take]["reason"]


def test_a_take_that_names_an_unknown_or_unmerged_episode_is_no_rename(studio):
    sibling = studio.other / "chronicle/2026-10-01-episode-360-river-walk"
    chronicle.write_take(sibling, "theirs", "Another episode with the same slug.")
    (sibling / "episode.yaml").touch()
    studio.sandbox.git(studio.other, "add", ".")
    studio.push()
    for take, claimed in (("unmerged", sibling.name), ("unknown", "2026-09-20-episode-349-never-was")):
        studio.folder(take).mkdir(parents=True)
        for name, data in chronicle.take_files(claimed, take, "Misfiled.").items():
            (studio.folder(take) / name).write_bytes(data)
    states = studio.states_of("--all")
    assert (states["unmerged"], states["unknown"], states["theirs"]) == ("waiting", "waiting", "unheard")


def test_a_refused_key_is_told_with_its_likely_fix(studio):
    studio.reach_origin_by("echo 'sample@studio: Permission denied (publickey).' >&2; exit 255")
    assert "Permission denied (publickey)" in (said := studio.mia().stdout) and "`ssh-add`" in said


def in_the_console(studio, fetch=False):
    takes, warnings = read_all(str(studio.root), fetch=fetch)
    return {take.name: take.git for take in takes}, warnings


def test_a_listener_suspended_in_mid_fetch_holds_up_no_other(studio, sandbox):
    reached = sandbox.root / "reached"
    studio.reach_origin_by(f'[ -e {reached} ] || {{ touch {reached}; exec sleep 600; }}\nexec sh -c "$2"')
    listener = studio.listen()
    wait_for(reached.exists, "its fetch")
    listener.send_signal(signal.SIGSTOP)
    take = studio.push()
    assert in_the_console(studio, fetch=True) == ({take: "upstream"}, [])
    listener.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_take_outside_the_sparse_cone_is_committed(studio, index):
    studio.git("sparse-checkout", "set", "--cone", index, f"chronicle/{studio.episode.name}/notes")
    take = studio.record()
    studio.mia("commit", take)
    assert studio.listed()[take]["git"] == "committed"


def test_an_episode_that_is_a_submodule_shows_its_own_commits(studio, sandbox):
    name, remote = studio.episode.name, sandbox.root / "episode"
    shutil.copytree(studio.episode, remote)
    write_take(remote, "260101120000", "Before.")
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Start"]):
        sandbox.git(remote, *command)
    studio.git("rm", "-r", f"chronicle/{name}")
    studio.git("-c", "protocol.file.allow=always", "submodule", "add", remote, f"chronicle/{name}")
    studio.git("commit", "-m", "Split the episode off")
    studio.mia("commit", here := studio.record())
    write_take(remote, "260102120000", "Elsewhere.")
    sandbox.git(remote, "add", ".")
    sandbox.git(remote, "commit", "-m", "More")
    expected = {"260101120000": "pushed", "260102120000": "upstream", here: "committed"}
    assert in_the_console(studio, fetch=True) == (expected, [])


def test_a_sha256_repository_is_read(studio):
    shutil.rmtree(studio.root.parent / ".git")
    studio.git("init", "--object-format=sha256")
    studio.mia("commit", take := studio.record())
    assert in_the_console(studio) == ({take: "committed"}, [])


@pytest.mark.parametrize("name", ["episode.yml", "Episode.yaml", "EPISODE.YML"])
def test_the_manifest_may_be_spelled_otherwise(studio, name):
    take, before = studio.record(), read_all(str(studio.root), fetch=False)
    (studio.episode / "episode.yaml").rename(studio.episode / name)
    assert read_all(str(studio.root), fetch=False) == before
    assert studio.states_of() == {take: "unheard"}


def test_takes_without_a_manifest_are_not_dropped_in_silence(studio):
    studio.record()
    (studio.episode / "episode.yaml").rename(studio.episode / "episode.yaml.txt")
    (warning,) = in_the_console(studio)[1]
    assert f"{studio.episode.name} has no episode.yaml" in warning


def test_a_cut_off_reply_is_named_and_costs_no_take(studio):
    take = studio.record()
    studio.replies_file.parent.mkdir(parents=True)
    studio.replies_file.write_text('{"id":"a","text":"Whole"}\n{"id":"b","text":"Cu')
    takes, (warning,) = in_the_console(studio)
    assert take in takes
    assert "line 2: a reply is cut off" in warning
    for command in (["list"], ["show", take]):
        assert "line 2: a reply is cut off" in studio.mia(*command).stderr
