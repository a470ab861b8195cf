"""Commit a take's text files and nothing else."""

import os

from miadi_tui.backends.chronicle import take_commits
from miadi_tui.backends.chronicle.episode_reader import bundle_of
from miadi_tui.backends.chronicle.episodes import Episode
from miadi_tui.backends.chronicle.take import Take
from miadi_tui.backends.outgoing import outbox
from miadi_tui.backends.platform import git
from miadi_tui.backends.platform.problem import Problem


def repository(episode: Episode) -> git.Repo:
    repo = git.discover(episode.path if episode.is_local else os.path.dirname(episode.path))
    if repo is None:
        raise Problem(f"{episode.name} is in no git repository", "Run `git init` above the chronicle.")
    return repo


def text_files(take: Take) -> list[str]:
    folder = os.path.join(take.episode.captures, take.name)
    named = [name for name in os.listdir(folder) if take_commits.TEXT_FILE.fullmatch(name)]
    receipted = [os.path.join(take.episode.path, output.path) for output in bundle_of(take).outputs]
    return sorted({*(os.path.join(folder, name) for name in named), *receipted})


def _paths(repo: git.Repo, take: Take) -> list[str]:
    paths = [
        os.path.relpath(os.path.realpath(os.path.dirname(file)), repo.root) + "/" + os.path.basename(file)
        for file in text_files(take)
    ]
    if not paths:
        raise Problem(f"{take.name} has no text files to commit yet")
    return paths


def commit(take: Take, *, then_push: bool = False) -> str:
    """Returns the commit's short id. `then_push` goes with a commit that has to be queued."""
    repo, subject = repository(take.episode), take_commits.subject(take.name, take.episode.label)
    return outbox.commit(repo, "takes", _paths(repo, take), subject, then_push=then_push)


def publish(take: Take) -> str:
    """Push a committed take, with nobody watching. Returns the branch pushed to."""
    repo = repository(take.episode)
    return outbox.push(repo, "takes", _paths(repo, take))
