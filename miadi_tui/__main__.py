"""`miadi-console`. Hooks, the tmux status segment and the console's launch are timed, so they skip Click."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"]:  # a newer plugin may pass more, and a usage error would block the agent
        from miadi_tui.hooks import run

        run("".join(arguments[1:2]))
    if arguments == ["status", "--tmux"]:
        from miadi_tui.backends.platform import published_counts

        if (counts := published_counts.read()) is not None:
            sys.stdout.buffer.write(published_counts.summary(counts).encode() + b"\n")
            return
    if arguments[:1] in ([], ["--screen"], ["--resident"]) and sys.stdin.isatty() and sys.stdout.isatty():
        import gc

        from miadi_tui.items import systems

        gc.disable()  # imports make no garbage; the console enables it once its sources have loaded
        for screen in systems.NAMES:
            if arguments in ([], ["--screen", screen], ["--resident"]):
                if screen == "terminals":
                    from miadi_tui.backends.terminals.source import TerminalsSource

                    TerminalsSource.read_ahead()
                from miadi_tui.app import open_console

                open_console(screen, resident=arguments == ["--resident"])
    from miadi_tui.cli.main import main as command

    command()


if __name__ == "__main__":
    main()
