"""`mpn serve`."""

import signal
import threading

import click

from miadi_tui.backends.network import answer_command, peer_text, settings
from miadi_tui.backends.network.auto_answer import AutoAnswerer, ServeReport
from miadi_tui.backends.network.message_log import MessageLog
from miadi_tui.cli.mpn import shared_options
from miadi_tui.cli.output import json_option, say, say_json


@click.command()
@click.option(
    "--responder",
    "command",
    metavar="COMMAND",
    help="A shell command that reads a prompt and prints the answer.  [default: claude -p, with no tools]",
)
@click.option(
    "--responder-timeout",
    type=shared_options.Seconds(min=0, min_open=True),
    default=300.0,
    help="How long one answer may take.  [default: 300]",
)
@click.option(
    "--concurrency", type=click.IntRange(1, 64), default=2, help="Responders at work at once.  [default: 2]"
)
@shared_options.name_option
@json_option
def serve(
    command: str | None, responder_timeout: float, concurrency: int, name: str | None, as_json: bool
) -> None:
    """Answer every prompt with a command, unattended."""
    peer, one_at_a_time = shared_options.joined_peer(name), threading.Lock()

    def show(report: ServeReport) -> None:
        event, detail, prompt = report
        about = f"{prompt.msg_id} from {peer_text.name(prompt.sender_name)}" if prompt else ""
        line = {
            "ready": f"serving as {peer.profile.name} @ {peer.profile.project}; nobody reads these prompts",
            "answered": f"answered {about}",
            "failed": f"failed {about}: {detail}; its stderr is in {answer_command.failure_log()}",
            "dropped": f"not delivered {about}: {detail}",
            "outage": f"{detail}; trying again",
            "left": f"{peer.profile.name} has left the network",
        }[event]
        with one_at_a_time:
            if as_json:
                say_json({"event": event, "msg_id": prompt and prompt.msg_id, "detail": detail})
            else:
                say(line)

    server = AutoAnswerer(
        peer,
        MessageLog(),
        command or settings.RESPONDER() or answer_command.DEFAULT,
        seconds=responder_timeout,
        concurrency=concurrency,
        report=show,
    )
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: server.stop())
    server.run()
