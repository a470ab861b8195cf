import json
import re
import shlex
from functools import cache
from urllib.parse import unquote

import click
import pytest
from markdown_it import MarkdownIt

from miadi_tui import __version__
from miadi_tui.backends.setup.settings_part import every_setting
from miadi_tui.items import actions
from scripts import reference
from tests.support import REPOSITORY

PAGES = [page for pattern in ("*.md", "docs/**/*.md", "plugins/**/*.md") for page in REPOSITORY.glob(pattern)]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def inline(page):
    return [child for token in tokens(page) for child in token.children or ()]


def links(page):
    """Each link or picture that stays in the repository, as a file and an anchor."""
    for child in inline(page):
        target = child.attrs.get("href") or child.attrs.get("src")
        if target and not re.match(r"[a-z-]+:", target):
            path, _, anchor = unquote(target).partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from headings."""
    found = tokens(page)
    titles = [found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def commands(page):
    blocks = [token.content for token in tokens(page) if token.type == "fence" and token.info == "sh"]
    spans = [child.content for child in inline(page) if child.type == "code_inline"]
    for line in [*spans, *"".join(blocks).splitlines()]:
        if line.partition(" ")[0] in reference.PROGRAMS:
            yield shlex.split(line, comments=True)


def test_the_generated_tables_are_current():
    for path, text in reference.pages().items():
        assert path.read_text("utf-8") == text, "run `python -m scripts.reference`"


def test_every_setting_says_what_it_means():
    assert [setting.key for setting in every_setting() if not setting.meaning] == []


def test_every_action_is_in_the_table_of_keys():
    listed = re.findall(r"`(\w+)` \|$", "\n".join(reference.keys()), re.MULTILINE)
    assert set(listed) == set(actions.REGISTRY)


@each_page
def test_links_and_anchors_resolve(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_every_page_and_picture_is_linked():
    linked = {path for page in PAGES for path, _ in links(page) if path != page}
    assert [path for path in REPOSITORY.glob("docs/**/*.*") if path not in linked] == []


def test_pages_that_the_code_names_exist():
    sources = [*REPOSITORY.glob("miadi_tui/**/*.py"), *REPOSITORY.glob("benchmarks/*.py"), *PAGES]
    named = {name for path in sources for name in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))}
    assert named
    assert [name for name in named if not (REPOSITORY / name).exists()] == []


@each_page
def test_the_commands_that_it_shows_exist(page):
    for program, *words in commands(page):
        command, line = reference.PROGRAMS[program], " ".join([program, *words])
        while isinstance(command, click.Group) and words and re.fullmatch("[a-z]+", words[0]):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        flags = {"--help", *(flag for each in command.params for flag in each.opts)}
        assert {word for word in words if word.startswith("--")} <= flags, line


@pytest.mark.parametrize("program", reference.PROGRAMS)
def test_each_program_tells_the_version(sandbox, program):
    assert sandbox.run(program, "--version").stdout == f"{program}, version {__version__}\n"


def test_the_changelog_and_the_plugins_have_the_packages_version():
    manifests = REPOSITORY.glob("plugins/*/.claude-plugin/plugin.json")
    assert {json.loads(path.read_bytes())["version"] for path in manifests} == {__version__}
    assert f"\n## {__version__}\n" in (REPOSITORY / "CHANGELOG.md").read_text("utf-8")
