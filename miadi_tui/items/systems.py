"""Each name is a module here that defines `view`. The console opens on the first."""

NAMES = ("now", "takes", "diary", "room", "terminals")
QUICKEST = "takes"  # its index gives Now rows before any source has been read
