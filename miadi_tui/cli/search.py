import click

from miadi_tui.backends.platform import clock
from miadi_tui.backends.search import index_update, search_index
from miadi_tui.cli import output


@click.command("search")
@click.argument("words", nargs=-1, metavar="TEXT")
@output.json_option
@click.option(
    "--limit", type=click.IntRange(1), default=100, show_default=True, help="Most hits of each kind."
)
@click.option("--update", is_flag=True, help="Only bring the index up to date.")
@click.option("--rebuild", is_flag=True, help="Make the index again from nothing.")
def command(words: tuple[str, ...], as_json: bool, limit: int, update: bool, rebuild: bool) -> None:
    """Search takes, replies, the diary, peer messages, and captured prompts and answers.

    Every word must occur, whole or as the start of a word. Case and accents do not matter.
    """
    if not (" ".join(words).strip() or update or rebuild):
        raise click.UsageError("Give the text to search for.")
    output.heed_settings()
    for problem in index_update.update(afresh=rebuild):
        output.warn(problem)
    if not words:
        return
    hits = search_index.SearchIndex().search(" ".join(words), limit)
    if as_json:
        fields = ("kind", "id", "label", "at", "excerpt")
        rows = [(text.kind, text.id, text.label, clock.iso(text.at), excerpt) for text, excerpt in hits]
        output.say_json([dict(zip(fields, row, strict=True)) for row in rows])
    elif hits:
        output.say_table(
            (text.kind, text.label[:24], clock.local(text.at), excerpt) for text, excerpt in hits
        )
    else:
        output.warn("Nothing matches.")
