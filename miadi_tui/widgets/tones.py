"""The few meanings that colour carries, in the colours of the current theme."""

from rich.style import Style
from textual.color import Color
from textual.theme import BUILTIN_THEMES, Theme

from miadi_tui.backends.platform import console_settings, settings

THEME = Theme(
    name="miadi",
    primary="#87afd7",
    secondary="#af87d7",
    accent="#d7af87",
    success="#87af87",
    warning="#d7af5f",
    error="#d78787",
    foreground="#d0d0d0",
    background="#1c1c1c",
    surface="#262626",
    panel="#303030",
)

STYLES: dict[str, Style] = {}


def adopt(variables: dict[str, str]) -> None:
    """Take the colours of a theme, from its CSS variables."""
    ink, paper = Color.parse(variables["foreground"]), Color.parse(variables["background"])
    colours = {"accent": "accent", "info": "primary", "good": "success", "warn": "warning", "bad": "error"}
    STYLES.update(
        {tone: Style(color=Color.parse(variables[name]).rich_color) for tone, name in colours.items()}
    )
    STYLES.update(plain=Style(), strong=Style(bold=True), dim=Style(dim=True), cursor=Style(bold=True))
    STYLES.update(rule=Style(dim=True), title=STYLES["info"] + STYLES["strong"])
    STYLES["mark"] = STYLES["accent"] + Style(bold=True, underline=True)
    if ink.ansi is None and paper.ansi is None:  # the terminal's own colours cannot be mixed
        STYLES["dim"] = Style(color=paper.blend(ink, 0.6).rich_color)
        STYLES["rule"] = Style(color=paper.blend(ink, 0.27).rich_color)
        STYLES["cursor"] = Style(bgcolor=paper.blend(ink, 0.16).rich_color)


def chosen_theme() -> str:
    """The name in the settings, in any case; ours, if there is no such theme."""
    names = sorted((THEME.name, *BUILTIN_THEMES))
    if (name := console_settings.THEME().strip().lower()) in names:
        return name
    settings.mistake(
        "console", "theme", f"there is no theme {name!r}", f"The choices are {', '.join(names)}."
    )
    return THEME.name
