"""Start the service when it is down, once, and keep its HTTPS mapping. One that can record is left alone."""

import os
import signal
from contextlib import suppress
from typing import Literal, NamedTuple

from miadi_tui.backends.chronicle import episodes, transcriptions
from miadi_tui.backends.phone import address, running_service, settings, tailnet
from miadi_tui.backends.platform import child, clock, files, places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import decode, one_line

HURRIED_SECONDS = 0.25  # for each thing that a hook asks
PATIENT_SECONDS = 20.0

ServiceState = Literal["ours", "starting", "kit", "other", "failed"]


class Ensured(NamedTuple):
    state: ServiceState
    link: str
    notice: str  # for the user; empty unless something changed or failed
    context: str  # for the model


def log_path() -> str:
    return settings.state_dir("service.log")


def detach(*arguments: str) -> int:
    """Run `miadi-console phone …` past the end of this agent, without the agent's own variables."""
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("CLAUDE_CODE_", "CLAUDE_PLUGIN_")) and name not in ("TMUX", "TMUX_PANE")
    }
    # Not from `/`: a setting may name a folder relative to this one.
    argv = [places.command("miadi-console"), "phone", *arguments]
    return child.Background(argv, log=log_path(), env=env, cwd=os.getcwd()).pid


def _why_it_failed() -> str:
    with open(log_path(), "rb") as log:
        log.seek(max(0, os.fstat(log.fileno()).st_size - 2000))
        last = decode(log.read()).strip().rpartition("\n")[2]
    return f"The phone service did not start: {one_line(last) or 'it said nothing'} (see {log_path()})"


def _start(seconds: float) -> str:
    """What to tell the user: nothing if another caller got there first."""
    try:
        with files.Lock(settings.state_dir("ensure.lock"), wait=seconds):
            if running_service.process():
                return ""
            never_served = running_service.record().read().get("serving") is False and os.path.exists(
                log_path()
            )
            notice = f"{_why_it_failed()} Trying again." if never_served else "Phone service starting."
            running_service.remember(detach(), serving=False)
            return notice
    except files.Busy:
        return ""


def _make_way() -> None:
    """One that started with no chronicle cannot know of ours, and so could record nothing."""
    if running_service.record().read().get("no_chronicle"):
        with suppress(Problem), files.Lock(settings.state_dir("ensure.lock"), wait=0):
            if episodes.root() and running_service.record().read().get("no_chronicle"):
                stop()


def _serve(wait: bool) -> tuple[ServiceState, str]:
    _make_way()
    found = running_service.health(2 if wait else HURRIED_SECONDS)
    notice = ""
    if found == "down":
        notice = _start(PATIENT_SECONDS if wait else HURRIED_SECONDS)
        if not wait:
            return "starting", notice
        clock.until(
            lambda: running_service.health() != "down" or not running_service.process(), PATIENT_SECONDS
        )
        found, notice = running_service.health(), notice and "Phone service started."
    if found == "down":
        return "failed", _why_it_failed()
    return found, str(running_service.other_problem()) if found == "other" else notice


def _map(state: ServiceState, wait: bool) -> str:
    """News of the mapping. The kit's service asks for no pairing, so we never publish it."""
    add = state != "kit"
    before = address.tailnet_record().read().get("trouble")
    try:
        mapping = tailnet.check(PATIENT_SECONDS if wait else HURRIED_SECONDS, add=add and wait)
    except tailnet.TailscaleSlow:
        if add:
            detach("ensure")
        return ""
    if add and mapping.absent and not wait:
        detach("ensure")
    if mapping.trouble:
        return mapping.trouble if wait or mapping.absent or mapping.trouble != before else ""
    if mapping.absent:
        added = f"tailscale serve {'now maps' if wait else 'is being set to map'} it to HTTPS."
        return added if add else "The kit's phone service has no tailscale serve mapping."
    return ""


def ensure(episode: str = "", *, wait: bool = False) -> Ensured:
    """Without `wait`, whatever is slow goes on in the background."""
    settings.SECTION.require()
    state, notice = _serve(wait)
    if state in ("other", "failed"):
        return Ensured(state, "", notice, f"The phone recorder is not available. {notice}")
    news = _map(state, wait)
    link = address.link(episode)
    context = [f"The phone recorder for spoken takes is at {link} (open it in Safari)."]
    if state == "kit":
        context.append("The kit's phone service is answering there.")
    else:
        context.append("Its owner pairs a phone once, by running `miadi-console phone pair` in a terminal.")
    if not address.reaches_phone():
        context.append(address.why_local())
    notice = " ".join(filter(None, (notice, news)))
    return Ensured(state, link, notice and f"{notice} {link}", " ".join(context))


def serving(episode: str = "") -> Ensured:
    """A service that answers, or the reason there is none."""
    ensured = ensure(episode, wait=True)
    if not ensured.link:
        raise Problem(ensured.notice)
    return ensured


def stop() -> bool:
    """End our service, never the kit's. False if it was not running."""
    running = running_service.process()
    if not running or not running.signal(signal.SIGTERM):
        return False
    clock.until(lambda: not running.alive, PATIENT_SECONDS)
    running.signal(signal.SIGKILL)
    return True


def see_to_the_queue() -> None:
    """Our service works on it anyway. Without that, a process of its own does."""
    if running_service.health() != "ours":
        detach("transcribe")


def transcribe_again(episode: str, take: str) -> str:
    transcriptions.requeue(episode, take)
    see_to_the_queue()
    return f"Transcribing {take} again."
