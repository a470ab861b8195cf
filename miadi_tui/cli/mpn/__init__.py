"""`mpn`: this session as a peer on the Miadi Pi network."""

import sys

import click

from miadi_tui import __version__
from miadi_tui.backends.network.settings import NETWORK
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.cli import output

VERBS = {
    "await": "mpn.message_verbs:await_command",
    "inbox": "mpn.message_verbs:inbox",
    "join": "mpn.room_verbs:join",
    "journal": "mpn.message_verbs:journal_command",
    "keepalive": "mpn.room_verbs:keepalive",
    "leave": "mpn.room_verbs:leave",
    "peers": "mpn.room_verbs:peers",
    "respond": "mpn.message_verbs:respond",
    "send": "mpn.message_verbs:send",
    "serve": "mpn.serve:serve",
    "status": "mpn.room_verbs:status_command",
}


class MpnVerbs(output.LazyGroup):
    """Exit code 2 means a bad token here, so a mistake in usage is a failure like any other."""

    def main(self, *arguments: object, **options: object) -> object:  # type: ignore[override]
        try:
            return super().main(*arguments, **options)  # type: ignore[call-overload]
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            return 1
        except click.UsageError as error:
            verb = error.ctx.command_path if error.ctx else "mpn"
            raise Problem(error.format_message().rstrip("."), f"See `{verb} --help`.") from None


@click.group(
    cls=MpnVerbs,
    context_settings=output.HELP,
    homes=VERBS,
    epilog="Exit codes: 0 done, 1 failed, 2 token missing or wrong, 3 the wait ended or the hub is down, "
    "4 not joined, 5 the reply is an error or a time-out, or the answer was not delivered.",
)
@click.version_option(__version__)
def mpn() -> None:
    """Prompt other agents through a hub, and answer them.

    The hub is MIADI_PI_NETWORK_URL. Its token is read from MIADI_PI_NETWORK_TOKEN, and nowhere else.
    """
    output.heed_settings(NETWORK)


def main() -> None:
    # Bytes that are not UTF-8 can be neither sent nor stored.
    sys.argv[1:] = [word.encode(errors="surrogateescape").decode(errors="replace") for word in sys.argv[1:]]
    output.run(mpn, "mpn")
