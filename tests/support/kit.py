"""Stand-ins for the kit's Node scripts, which do nothing but run under their names."""

import sys

from miadi_tui.backends.platform import kit_scripts
from miadi_tui.demo.sandbox import wait_for


def run_script(sandbox, name, *arguments, **options):
    if not (script := sandbox.root / name).exists():  # an earlier one may be about to read it
        script.write_text("import signal; signal.pause()")
    process = sandbox.start(sys.executable, "-S", script, *arguments, **options)
    wait_for(lambda: kit_scripts.at(process.pid, name), name)
    return process
