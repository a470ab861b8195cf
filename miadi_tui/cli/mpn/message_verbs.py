"""Prompts and answers: send, await, inbox, respond and journal."""

import os
from contextlib import suppress

import click

from miadi_tui.backends.agents.claude import own_agent
from miadi_tui.backends.network import (
    awaited_answers,
    calling_peer,
    claims,
    client,
    exchange,
    identity,
    peer_text,
    settings,
    waiting,
)
from miadi_tui.backends.network.message_log import MessageLog
from miadi_tui.backends.network.peer import Peer
from miadi_tui.backends.network.protocol import MOST_HOPS, HubProblem, Json, Prompt, WrongToken, as_text
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.cli.mpn import shared_options
from miadi_tui.cli.mpn.shared_options import SECONDS
from miadi_tui.cli.output import json_option, say, say_json, warn

AWAIT_SECONDS = 180.0
WAIT_SECONDS = 600.0


def _schema(_context: click.Context, _option: click.Parameter, text: str | None) -> Json | None:
    if text is None:
        return None
    if not isinstance(schema := exchange.shaped(text, {}), dict):
        raise click.BadParameter("it must be a JSON object.")
    return schema


@click.command(context_settings=shared_options.WITH_TEXT)
@click.argument("target", metavar="PEER")
@click.argument("words", metavar="[TEXT]...", nargs=-1)
@shared_options.stdin_option
@click.option(
    "--await",
    "wait",
    type=SECONDS,
    is_flag=False,
    flag_value=AWAIT_SECONDS,
    help="Wait for the reply.  [alone: 180]",
)
@click.option(
    "--hops", type=click.IntRange(0, MOST_HOPS), help="[default: one more than the prompt you are answering]"
)
@click.option("--conversation", default="", help="An id that ties related prompts into a thread.")
@click.option("--key", help="Sends with the same key are delivered once.")
@click.option("--schema", callback=_schema, metavar="JSON", help="Ask for an answer in this JSON schema.")
@shared_options.name_option
@json_option
def send(
    target: str,
    words: tuple[str, ...],
    from_stdin: bool,
    wait: float | None,
    hops: int | None,
    conversation: str,
    key: str | None,
    schema: Json | None,
    name: str | None,
    as_json: bool,
) -> int:
    """Prompt a peer, by name or session id."""
    shared_options.text_of([target], False)
    text, peer, log = (
        shared_options.text_of(words, from_stdin),
        shared_options.joined_peer(name),
        MessageLog(),
    )
    hops = waiting.onward_hops(peer, log) if hops is None else hops
    sent = exchange.send(
        peer, log, target, text, hops=hops, conversation=conversation, schema=schema, key=key, settled=False
    )
    if _at_keyboard():
        awaited_answers.note(sent.msg_id, awaited=True)
    if not as_json:
        say(f"sent {sent.msg_id} -> {peer_text.name(sent.target_name)} [{sent.status}]")
    elif wait is None:
        say_json(sent._asdict())
    if sent.duplicate:
        warn("mpn: the hub already had this prompt, and did not deliver it again")
    code = 0 if wait is None else _await(peer, sent.msg_id, wait, as_json)
    log.settle_sends()  # killed before this, the same command takes up the same prompt
    if wait is None:
        with suppress(HubProblem):
            peer.beat()
    return code


def _at_keyboard() -> bool:
    """Whether the user typed this command, and not an agent or a script whose output is collected."""
    return os.isatty(1) and not own_agent.pid()


def _await(peer: Peer, msg_id: str, seconds: float, as_json: bool) -> int:
    try:
        message = waiting.await_reply(peer, MessageLog(), msg_id, seconds)
    except HubProblem as problem:
        fix = f"{problem.fix} Then `mpn await {msg_id}` goes on waiting.".strip()
        raise Problem(problem.cause, fix, exit_code=problem.exit_code) from None
    if as_json:
        say_json(shared_options.as_json(message))
    elif message.final:
        say(peer_text.reply(message))
    else:
        say(f"still pending after {seconds:g}s ({message.status}); go on with: mpn await {msg_id}")
    if not message.final:
        return shared_options.EXIT_WAIT_ENDED
    if _at_keyboard():
        awaited_answers.note(msg_id, awaited=False)
    return 0 if message.status == "complete" else shared_options.EXIT_NO_ANSWER


def _party(name: str | None, session_id: str | None) -> Peer:
    """Without --name, a message's own end is the identity meant: printed commands then work as they are."""
    hub = client.configured()
    own = next((each for each in identity.joined()[0] if each.profile.session_id == session_id), None)
    return (own if own and not name else calling_peer.required(name)).peer(hub)


@click.command("await")
@click.argument("msg_id", metavar="ID")
@click.option("--timeout", type=SECONDS, default=AWAIT_SECONDS, help="How long to wait.  [default: 180]")
@shared_options.name_option
@json_option
def await_command(msg_id: str, timeout: float, name: str | None, as_json: bool) -> int:
    """Wait for the reply to a prompt you sent."""
    entry = MessageLog().find(msg_id)
    return _await(_party(name, entry.message.sender_session if entry else None), msg_id, timeout, as_json)


@click.command()
@click.option(
    "--wait",
    type=SECONDS,
    is_flag=False,
    flag_value=WAIT_SECONDS,
    help="Wait for a prompt that nobody has claimed, and claim it.  [alone: 600]",
)
@shared_options.name_option
@json_option
def inbox(wait: float | None, name: str | None, as_json: bool) -> int:
    """Show the prompts that await your answer."""
    peer, log = shared_options.joined_peer(name), MessageLog()
    session = waiting.session_process(agent := own_agent.process())

    def show(prompts: list[Prompt]) -> None:
        holders = {} if wait is not None else claims.holders(log)
        taken = {name: str(holder) for name, holder in holders.items() if holder.process != session}
        if as_json:
            say_json(
                [shared_options.as_json(each) | {"claimed_by": taken.get(each.msg_id)} for each in prompts]
            )
            return
        say("\n".join(map(peer_text.prompt, prompts)) or "no pending prompts")
        for each in prompts:
            if each.msg_id in taken:
                warn(f"mpn: leave {each.msg_id} alone: it is claimed by {taken[each.msg_id]}")

    try:
        if wait is None:
            show(waiting.pending(peer, log))
        elif not waiting.wake(peer, log, wait, agent, show):
            show([])
            return shared_options.EXIT_WAIT_ENDED
    except WrongToken as refusal:  # the kit's inbox exits 1 for this
        raise Problem(refusal.cause, refusal.fix) from None
    return 0


@click.command(context_settings=shared_options.WITH_TEXT)
@click.argument("msg_id", metavar="ID")
@click.argument("words", metavar="[TEXT]...", nargs=-1)
@shared_options.stdin_option
@click.option("--error", help="Decline, or report a failure, with this reason.")
@shared_options.name_option
@json_option
def respond(
    msg_id: str, words: tuple[str, ...], from_stdin: bool, error: str | None, name: str | None, as_json: bool
) -> int:
    """Answer a prompt. If it came with a schema, text that is JSON is sent as JSON."""
    if error is not None and (not error.strip() or error.startswith("--")):
        raise Problem("--error needs a reason", "Write --error 'why you cannot answer'.")
    text, log = shared_options.text_of(words, from_stdin), MessageLog()
    if not (text or error):
        raise Problem("the answer is empty", "Give its text, --stdin or --error.")
    message = entry.message if (entry := log.find(msg_id)) else None
    peer = _party(name, message.target_session if message else None)
    session = peer.profile.session_id
    if not message:
        with suppress(HubProblem):
            message = exchange.look_up(peer.hub, log, session, msg_id)
    response = exchange.shaped(text, message.response_schema if message else None) if text else None
    outcome = exchange.answer(peer.hub, log, session, msg_id, response, error or "")
    if as_json:
        say_json({"msg_id": msg_id, **outcome._asdict()})
    elif outcome.delivered:
        say(
            f"responded to {msg_id} [{outcome.status}]" + (" (already answered)" if outcome.duplicate else "")
        )
    if not outcome.delivered:
        raise Problem(
            f"not delivered to {msg_id} [{outcome.status}]: {outcome.why_not}",
            f"Your answer is kept: `mpn journal {msg_id}` shows it.",
            exit_code=shared_options.EXIT_NO_ANSWER,
        )
    return 0


@click.command("journal")
@click.argument("msg_id", metavar="[ID]", required=False)
@click.option("--last", type=click.IntRange(1, 10**9), default=20, help="How many exchanges.  [default: 20]")
@json_option
def journal_command(msg_id: str | None, last: int, as_json: bool) -> None:
    """Show this account's past exchanges. It needs no hub."""
    log = MessageLog()
    entries = list(filter(None, [log.find(msg_id)])) if msg_id else log.latest(settings.PROJECT(), last)
    if msg_id and not entries:
        raise Problem(f"the journal has no message {msg_id}")
    listing = []
    for message, prompt, *_ in entries:
        kept = log.undelivered(message.msg_id)
        undelivered = [{"response": response, "error": error or None} for response, error in kept]
        listing.append(
            shared_options.as_json(message) | {"prompt": prompt or None, "undelivered": undelivered}
        )
        if not as_json:
            sender, when = peer_text.name(message.sender_name), clock.local(message.created_at)
            say(f"--- {message.msg_id} from {sender} at {when} ---\n{peer_text.body(prompt)}")
            say(peer_text.reply(message))
            for response, error in kept:
                say(f"--- not delivered ---\n{peer_text.body(as_text(response) or error)}")
            say()
    if as_json:
        say_json(listing)
