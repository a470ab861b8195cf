"""Help needs no sound settings."""

import pytest


@pytest.mark.parametrize(
    "verb", ["mpn peers", "mia-listen list", "miadi-console terminals list", "miadi-console phone status"]
)
def test_a_mistake_in_the_settings_stops_a_verb_but_not_its_help(sandbox, config, verb):
    config("[unclosed")
    assert f"Usage: {verb}" in sandbox.run(*verb.split(), "--help").stdout
    done = sandbox.run(*verb.split(), check=False)
    assert done.returncode and "config.toml" in done.stderr


def test_help_as_a_value_is_no_way_past_a_mistake(sandbox, config):
    config("[unclosed")
    assert "config.toml" in sandbox.run("mpn", "send", "peer", "--", "--help", check=False).stderr
