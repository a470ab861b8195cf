import os
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress

import click

from miadi_tui.backends.platform import clock, console_settings, files, published_counts
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.search import finding, matching, query, search_index
from miadi_tui.backends.search.finding import Hit, IndexProgress
from miadi_tui.cli import output


def _update(afresh: bool, only: Sequence[str]) -> None:
    from miadi_tui.backends.search import index_update  # it loads every system

    def show(progress: IndexProgress) -> None:
        if sys.stderr.isatty():
            bar = f"Indexing {progress.bar}" if progress.done < progress.total else ""
            print(f"\r\x1b[K{bar}", end="", file=sys.stderr, flush=True)

    for problem in index_update.update(afresh=afresh, only=only, tell=show):
        output.warn(problem)


def _upkeep() -> list[str]:
    """What the console that keeps the index says of it. Empty without one."""
    with suppress(OSError, Problem):
        if os.path.exists(search_index.path()) and published_counts.read() is not None:
            return files.read_bytes(search_index.upkeep_mark(), 100).decode(errors="replace").split()
    return []


def _hits(wanted: query.Query, limit: int, upkeep: Sequence[str], afresh: bool) -> list[Hit]:
    if upkeep == ["current"]:
        with suppress(OSError, Problem, sqlite3.DatabaseError):
            return finding.search(wanted, limit)
    _update(afresh, upkeep)
    return finding.search(wanted, limit)


def _with_other_hosts(hits: list[Hit], wanted: query.Query, limit: int) -> list[tuple[Hit, str]]:
    """Each with its host, which is empty for this one."""
    if not console_settings.HOSTS():
        return [(hit, "") for hit in hits]
    from miadi_tui.items.hosts.far_search import FarSearch
    from miadi_tui.items.hosts.source import GLANCE_SECONDS, HostsSource

    with closing(HostsSource()) as source:
        hosts = source.connected().hosts
        found, problems = FarSearch(hosts).to_the_end(hits, wanted, limit, GLANCE_SECONDS)
    for problem in (*(each for host in hosts if host.state != "online" for each in host.problems), *problems):
        output.warn(str(problem))
    return [(each.hit, each.host) for each in found]


def _stored(hit: Hit, host: str) -> dict[str, object]:
    return {
        "kind": hit.kind,
        "id": hit.id,
        "label": hit.label,
        "at": clock.iso(hit.at),
        "excerpt": hit.excerpt,
        "marks": matching.marks(hit.excerpt, hit.words),
        "folder": hit.folder or None,
        "episode": hit.episode or None,
        "agent": hit.agent or None,
        "host": host or None,
    }


def _marked(hit: Hit) -> Iterator[str]:
    done = 0
    for start, end in matching.marks(hit.excerpt, hit.words):
        yield hit.excerpt[done:start] + click.style(hit.excerpt[start:end], bold=True, underline=True)
        done = end
    yield hit.excerpt[done:]


def _say(hits: list[tuple[Hit, str]]) -> None:
    heads = output.table(
        (hit.kind, hit.label[:24] + (host and f"@{host}"), clock.local(hit.at)) for hit, host in hits
    )
    marking = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for head, (hit, _) in zip(heads, hits, strict=True):
        print(f"{head}  {''.join(_marked(hit)) if marking else hit.excerpt}")


@click.command("search")
@click.argument("words", nargs=-1, metavar="TEXT")
@output.json_option
@click.option("--kind", "kinds", multiple=True, help=f"Only these: {', '.join(query.KINDS)}.")
@click.option("--folder", default="", help="Only sessions in or under this folder, or with this in its path.")
@click.option("--episode", default="", help="Only this episode, by its number or a part of its name.")
@click.option("--since", default="", metavar="WHEN", help="From 2026-09-20, yesterday or 3d ago on.")
@click.option("--until", default="", metavar="WHEN", help="Up to then. A day is included.")
@click.option(
    "--limit", type=click.IntRange(1), default=100, show_default=True, help="Most hits of each kind."
)
@click.option("--update", is_flag=True, help="Bring the index up to date. No TEXT is needed.")
@click.option("--rebuild", is_flag=True, help="Make the index again from nothing.")
@click.option("--only", multiple=True, hidden=True)  # for a console, which knows the corpora that changed
def command(
    words: tuple[str, ...],
    as_json: bool,
    kinds: tuple[str, ...],
    limit: int,
    update: bool,
    rebuild: bool,
    only: tuple[str, ...],
    **filters: str,
) -> None:
    """Search takes, replies, the diary, peer messages and your agents' conversations.

    Every word must occur, whole or as the start of a word. Case and accents do not matter.
    """
    wanted = query.build(text := " ".join(words), ",".join(kinds), **filters)
    asked = bool(text.strip()) or wanted != query.Query()
    if not (asked or update or rebuild):
        raise click.UsageError("Give the text to search for.")
    output.heed_settings()
    hits = _hits(wanted, limit, only if update or rebuild else _upkeep(), rebuild)
    if not asked:
        return
    found = _with_other_hosts(hits, wanted, limit)
    if as_json:
        output.say_json([_stored(*each) for each in found])
    elif found:
        _say(found)
    else:
        output.warn("Nothing matches.")
