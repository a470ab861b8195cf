from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.settings import Section

TAKES = Section("takes")
CHRONICLE_ROOT = TAKES.path("chronicle_root", "MIADI_CHRONICLE_ROOT").means(
    "The folder of episodes", "the one around the current folder"
)
PERSON_NAME = TAKES.text("person_name", "MIADI_MIA_COMPANION_PERSON_NAME").means(
    "What Mia calls you", "`[console] person`"
)
VOICE_GUIDE = TAKES.path("voice_guide", "MIADI_MIA_COMPANION_VOICE_GUIDE").means(
    "A file that says how Mia speaks", "the skill's own"
)
STATE_DIR = TAKES.path("state_dir", "MIADI_MIA_COMPANION_STATE_DIR").means(
    "What has been heard, and who listens", "`$XDG_STATE_HOME/miadi-mia-companion`"
)
PHONE_STATE_DIR = TAKES.path("phone_state_dir", "MIADI_PHONE_CAPTURE_STATE_DIR").means(
    "The phone's recordings and replies", "`$XDG_STATE_HOME/miadi-phone-capture`"
)


def state_dir() -> str:
    """What has been heard, and who is listening. The kit's listener uses the same folder."""
    return STATE_DIR() or places.xdg_state("miadi-mia-companion")


def phone_state_dir() -> str:
    return PHONE_STATE_DIR() or places.xdg_state("miadi-phone-capture")
