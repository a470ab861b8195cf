import click

from miadi_tui.backends.platform import published_counts
from miadi_tui.cli import output


@click.command("status")
@output.json_option
@click.option(
    "--tmux", "for_tmux", is_flag=True, help="One short line for status-right; empty when nothing waits."
)
def command(as_json: bool, for_tmux: bool) -> None:
    """Count what the Now screen holds, with or without a running console."""
    if as_json and for_tmux:
        raise click.UsageError("Choose --json or --tmux.")
    counts = published_counts.read()
    if counts is None:  # only now is it worth loading every source
        from miadi_tui.items import feeds
        from miadi_tui.items.queue import queue_of

        output.heed_settings()
        readings = feeds.read_once(alone=for_tmux)
        counts = queue_of(readings).counts
        for name, problems in feeds.problems(readings).items():
            for problem in problems:
                output.warn(f"{name}: {problem}")
    if as_json:
        output.say_json(counts)
    else:
        output.say(published_counts.summary(counts) or ("" if for_tmux else "Nothing awaits you."))
