"""`miadi-console phone`: the service, and the commands that link and pair a phone with it."""

import os
import sys

import click

from miadi_tui.backends.chronicle import episodes, transcriptions
from miadi_tui.backends.chronicle.settings import TAKES
from miadi_tui.backends.phone import (
    address,
    pairing,
    queue_right,
    running_service,
    service_start,
    settings,
    unsent,
)
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import count
from miadi_tui.cli import output

episode_option = click.option(
    "--episode", default="", help="A folder or a number. Default: the episode around this folder."
)


def _episode(wanted: str) -> str:
    episode = episodes.find(wanted) if wanted else episodes.around(os.getcwd())
    return episode.name if episode else ""


def _show(link: str) -> None:
    if not address.reaches_phone():
        output.warn(address.why_local())
    elif sys.stdout.isatty():
        from miadi_tui.items.preview import qr
        from miadi_tui.widgets.typeset import typeset

        for line in typeset([qr(link)], 80, 24):
            print(f"\x1b[38;5;16;48;5;231m{line[0].text}\x1b[0m")  # black on white, whatever the theme
    output.say(link)


@click.group("phone", cls=output.Group, invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Record takes from a phone. With no command, run the service in the foreground."""
    output.heed_settings(settings.SECTION, TAKES)
    if context.invoked_subcommand is None:
        from miadi_tui.servers.phone.phone_service import serve

        serve()


@command.command("ensure")
@episode_option
def ensure_command(episode: str) -> None:
    """Start the service if it is down, and map it to HTTPS."""
    ensured = service_start.serving(_episode(episode))
    if ensured.notice:
        output.warn(ensured.notice)
    output.say(ensured.context)


@command.command()
@episode_option
def link(episode: str) -> None:
    """Show an episode's link. It holds no secret."""
    _show(address.link(_episode(episode)))


@command.command()
@episode_option
def pair(episode: str) -> None:
    """Show a single-use code that pairs a phone."""
    offer = pairing.offer_on_service(_episode(episode))
    _show(offer.link)
    output.warn(
        f"Open it on the phone, or type {offer.code}. It works once, for {pairing.CODE_MINUTES} minutes."
    )


@command.command()
@click.argument("phone", required=False)
@click.option("--all", "everyone", is_flag=True, help="Every phone, and any unused code.")
def unpair(phone: str | None, everyone: bool) -> None:
    """Forget a phone, by the id that `status` shows."""
    if bool(phone) == everyone:
        raise click.UsageError("Give a phone's id, or --all.")
    gone = pairing.unpair(phone or None)
    if phone and not gone:
        raise Problem(f"no paired phone has the id {phone}", "See `miadi-console phone status`.", exit_code=2)
    output.say(f"Unpaired {count(gone, 'phone')}.")


@command.command()
@output.json_option
def status(as_json: bool) -> None:
    """Show the service, paired phones and takes without text."""
    from miadi_tui.backends.phone import transcribe, voice  # these load httpx

    health, phones, waiting = running_service.health(), pairing.phones(), transcriptions.read_all().values()
    unfinished, holder = unsent.read().unfinished, queue_right.holder()
    granted = holder and holder.claim.phone[:8]
    if as_json:
        output.say_json(
            {
                "service": health,
                "link": address.link(),
                "phones": [
                    phone._asdict() | {"paired": clock.iso(phone.paired), "queue": phone.id == granted}
                    for phone in phones
                ],
                "jobs": [
                    {key: getattr(job, key) for key in ("episode", "take", "state", "error")}
                    for job in waiting
                ],
                "unfinished": [
                    {"episode": each.episode, "began": clock.iso(each.began), "audio": each.path}
                    for each in unfinished
                ],
            }
        )
        return
    words = {
        "ours": "running",
        "down": "not running",
        "kit": running_service.kit_problem(),
        "other": running_service.other_problem(),
    }
    output.say_table(
        [
            ("service", str(words[health])),
            ("link", address.link()),
            ("transcriber", transcribe.described()),
            ("voice", voice.unconfigured() or "configured"),
            *(("phone", f"{phone.id} {phone.name}, paired {clock.local(phone.paired)}") for phone in phones),
            ("queue", f"answered from {granted}" if granted else "granted to no phone"),
            *(("take", f"{job.take} in {job.episode}: {job.reason}") for job in waiting),
            *(("unfinished", f"begun {clock.local(each.began)} in {each.episode}") for each in unfinished),
        ]
    )


@command.command()
@click.argument("take", required=False)
def retry(take: str | None) -> None:
    """Transcribe a failed take again, or all of them."""
    chosen = [
        job
        for job in transcriptions.read_all().values()
        if job.take == take or (not take and job.state in ("failed", "retrying"))
    ]
    if take and not chosen:
        raise Problem(f"no transcription of {take} is waiting on this host", exit_code=2)
    output.say(
        "\n".join(service_start.transcribe_again(job.episode, job.take) for job in chosen)
        or "No transcription has failed."
    )


@command.command()
def stop() -> None:
    """Stop the service. The kit's is left alone."""
    output.say("Stopped the phone service." if service_start.stop() else "This phone service is not running.")


@command.command("transcribe", hidden=True)
def drain() -> None:
    """Empty the queue without the service."""
    from miadi_tui.backends.phone import transcription_worker

    transcription_worker.drain()
