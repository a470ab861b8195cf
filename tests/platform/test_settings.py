import pytest

from miadi_tui.backends.chronicle import settings as takes
from miadi_tui.backends.diary import settings as diary
from miadi_tui.backends.network import settings as network
from miadi_tui.backends.platform import console_settings
from miadi_tui.backends.platform.problem import Problem, on_mention
from miadi_tui.backends.platform.settings import Section

SECTION = Section("takes")
FOLDER, WAIT = SECTION.path("folder", "SAMPLE_FOLDER"), SECTION.number("wait", "SAMPLE_WAIT", 20, least=5)


def test_the_environment_comes_before_the_file_and_the_file_before_the_default(sandbox, config):
    assert WAIT() == 20
    config('[takes]\nwait = 30\nfolder = "~/chronicle"')
    assert (WAIT(), FOLDER()) == (30, f"{sandbox.home}/chronicle")
    sandbox.env["SAMPLE_WAIT"] = "40"
    assert WAIT() == 40


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[takes]\n\nwait = 1", "line 3: wait is 1. Set it to a number from 5"),
        ("[takes]\nwiat = 9", r"line 2: \[takes\] has no wiat. Did you mean wait"),
        ("# mine\n[Takes]\nwait = 9", "line 2: Takes is not a section. Did you mean takes"),
        ("[takes]\nwait = “9”", "line 2.*Replace the left double quotation mark"),
        ("[takes]\n# été".encode("cp1252"), "line 2: not UTF-8"),
    ],
)
def test_a_mistake_names_file_line_and_cause(config, text, message):
    config(text)
    with pytest.raises(Problem, match=f"config.toml.*{message}"):
        SECTION.require()
    mentioned = []
    on_mention(mentioned.append)
    assert WAIT() == WAIT() == 20 and len(mentioned) == 1


def test_one_name_serves_every_system_that_has_none_of_its_own(sandbox, config):
    def names():
        return [console_settings.person(own) for own in (takes.PERSON_NAME, diary.PERSON, network.PERSON)]

    assert names() == ["sample"] * 3
    config('[console]\nperson = "Zoé"\n[network]\nperson = "zoe"')
    assert names() == ["Zoé", "Zoé", "zoe"]
    sandbox.env["AVA_PERSON"] = "Z"
    assert names() == ["Zoé", "Z", "zoe"]
