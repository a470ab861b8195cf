"""Tokens that randomness could miss: short ones, those in parts, and those in a path or an id."""

from miadi_tui.backends.platform.redact.scan import Scan, pattern

_PREFIXES = (
    *("sk-ant-", "sk-proj-", "xoxa-", "xoxb-", "xoxp-", "xoxr-", "xapp-", "sk_live_", "rk_live_", "sk_test_"),
    *("glpat-", "github_pat_", "GOCSPX-", "tskey-", "AIza", "shpat_", "mwt_"),
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "whsec_", "dop_v1_", "pypi-Ag", "AGE-SECRET-KEY-"),
)
_AWS = ("AKIA", "ASIA")
_JWT = r"[\w-]+\.[\w-]*\.[\w-]*[\w=](?:\.[\w-]+){0,2}|[\w-]+\.eyJ[\w-]*"


def hide(scan: Scan, start: int, end: int) -> bool:
    text, word = scan.text, scan.text[start:end]
    if word.startswith("eyJ") and (found := pattern(_JWT).match(text, start)):
        return bool(scan.hide(*found.span()))
    aws = word.startswith(_AWS) and len(word) == 20 and word.isalnum() and word.isupper()
    return (aws or word.startswith(_PREFIXES)) and bool(scan.hide(start, end))
