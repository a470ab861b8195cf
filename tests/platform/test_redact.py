import base64
import json
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from miadi_tui.backends.platform import jsonl
from miadi_tui.backends.platform.redact import MARK, redact, redact_json, redact_strictly
from tests.support import RECORDINGS, REPOSITORY
from tests.support.generated import SEEDED
from tests.support.redact import (
    DASHES,
    SURROUNDINGS,
    VENDORS,
    Inventor,
    captured,
    changed_lines,
    leaks,
    planted_list,
    standard_library,
)

INNOCENT = """\
token = get_cached_value()
token = self.tokens[index]
self.password = password
password = os.environ["DB_PASSWORD"]
password = getpass("Password: ")
connect(user=user, password=password)
def login(user: str, password: str | None = None, api_key: Optional[str] = None):
    password: The password of the account.
const accessToken = await fetchToken(id);
{ token: result.token, secret: process.env.SECRET }
  password?: string;
input_tokens: 12345678, max_tokens=20000000, "token_count": 123456789
API_KEY=$API_KEY DB_PASSWORD="${DB_PASSWORD}" TOKEN=$(cat token) SECRET=<your-secret>
token: ${{ secrets.DEPLOY_TOKEN }}
PASSWORD_FILE=/run/secrets/db
PWD=/home/ana/garden
--- PASS: TestParse (0.00s)
cat: /etc/passwd: Permission denied
docker login --password-stdin example.invalid
mysql -u root -p shop
/srv/task-0123456789abcdef0123456789abcdef-with-a-long-name/src
commit 9fceb02d0ae598e95dc970b74767f19372d61af8
sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
cache_key = "d65dd8d4-8d19-4fcd-b54c-6a4eadd51965"
toolu_01A09q90qw90lq917835lq9X msg_01XFDUDYJgAACzvnptvVoYEL req_011CSHoEeqs5C35K2UUqR7Fy
sk-learn-compatible-estimators hf_hub_download_with_retries npm_config_registry_override
http://localhost:8080/users/ana@example.invalid ssh://git@example.invalid:22/repo.git
Bearer authentication sends the token in a header.
Set-Cookie: lang=en; Path=/
the token fix landed in 9fceb02d0ae598e95dc970b74767f19372d61af8.
9fceb02d0ae598e95dc970b74767f19372d61af8 Fix the password reset
uses: example/create-token@9fceb02d0ae598e95dc970b74767f19372d61af8
name = "secret-service", checksum = "9fceb02d0ae598e95dc970b74767f19372d61af8"
mkdir -p build2024x && rsync -a host01:backup2024 . && git log -p HEAD~10
docker run -u 1000:1000 -p 8080:8080 python3
the password is stored as sha256sum
scheme["BrowserContextSetHTTPCredentialsResult"] = optional
the auth fix is in `9fceb02d0ae598e95dc970b74767f19372d61af8`
https://example.invalid/ana/token-auth/commit/9fceb02d0ae598e95dc970b74767f19372d61af8
cacheCreationEphemeral5mInputTokens TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 PyUnicode_AsUTF8AndSize
"""
COMMIT, SESSION = "9fceb02d0ae598e95dc970b74767f19372d61af8", "d65dd8d4-8d19-4fcd-b54c-6a4eadd51965"


def test_the_shapes_that_the_rules_were_tuned_on_stay_hidden():
    table = planted_list(REPOSITORY / "tests/support/tuned_secrets.txt", 5)
    shown = [sample for sample in table if leaks(sample.secret, captured(sample.text))]
    assert len(shown) < len(table) * 0.02
    telling = ("terraform ", "printenv ", "openssl ", "kubectl ", "psql ", "@/home/ana/.pgpass", "‹token›")
    assert [sample.text for sample in shown if sample.kind.startswith(telling)] == []


@pytest.mark.parametrize(
    "context",
    [
        f"git rev-parse HEAD⇒{COMMIT}",
        f"git log --grep token --format=%H⇒{COMMIT}",
        f"claude --resume {SESSION} 'fix the token'⇒{SESSION}",
        f'curl -H "Authorization: Bearer $TOKEN" https://example.invalid⇒release2024a⏎{COMMIT}',
        "docker run -d nginx⇒‹hex›",
        "sha256sum secret.key⇒‹hex›  secret.key",
        "cat src/token_store.py⇒import os⏎return",
        "cat .env⇒PORT=3000⏎MODE=production",
        '"integrity": "sha512-‹base64›"',
        "example.invalid/mod v1.2.0 h1:‹base64›",
        "ssh-ed25519 AAAA‹base64› ana@box",
        '{"id": "‹token›"}',
        "/nix/store/‹token›-bash/bin/sh",
    ],
)
def test_what_is_known_to_be_harmless_stays(context):
    for seed in range(20):
        text = Inventor(seed).planted(context).text if "‹" in context else context.replace("⏎", "\n")
        assert captured(text) == text


def test_decoded_json_is_read_with_its_siblings_and_parents():
    value = {
        "conn": {"sensitive": True, "value": "marmalade"},
        "db_password": {"value": "marmalade"},
        "manifest": {"kind": "Secret", "data": {"a": "marmalade"}},
        "write": {"file_path": "/home/ana/.pgpass", "content": "db:6543:app:ana:marmalade"},
    }
    assert json.dumps(redact_json(value)) == json.dumps(value).replace("marmalade", MARK)


def test_the_strict_form_keeps_nothing_random_and_all_the_words():
    random_ones = [COMMIT, COMMIT[:7], SESSION, "toolu_01A09q90qw90lq917835lq9X", Inventor().run(900)]
    for template in ("commit @ landed", "see /tmp/@/notes.md", '{"id": "@"}'):
        for each in random_ones:
            assert redact_strictly(template.replace("@", each)) == template.replace("@", MARK)
    words = "Episode 349, take 260921141500, on 2027-01-02T07:20:51 with python3 in getElementsByTagName: été"
    assert redact_strictly(words) == words


def test_every_invented_secret_is_hidden_whole():
    table = [sample for seed in range(5) for sample in Inventor(seed).table()]
    assert len({sample.kind for sample in table}) >= 100
    assert [sample.text for sample in table if leaks(sample.secret, redact(sample.text))] == []


@pytest.mark.long
def test_under_two_lines_in_ten_thousand_of_the_standard_library_changes():
    changed, total = changed_lines(standard_library())
    assert total > 100_000
    assert changed / total < 2 / 10_000


@pytest.mark.parametrize("line", INNOCENT.splitlines())
def test_code_paths_hashes_ids_and_counts_stay(line):
    assert redact(line) == line


def test_real_payloads_and_transcripts_stay():
    for name in ("hook-payloads.jsonl", "transcript.jsonl"):
        records = jsonl.read(RECORDINGS / name)
        assert redact_json(records) == records


@pytest.mark.parametrize(
    ("template", "password"),
    [
        ("DB_PASSWORD=@@", "abc"),
        ("DB_PASSWORD=@@", "password"),
        ("  POSTGRES_PASSWORD: '@@'\n", "pass"),
        ("DB_PASSWORD=@@\r\nPORT=1", "a,b;c&d)e"),
        ("DB_PASSWORD=@@", "correct horse battery"),
        ("password: @@ # rotated", "correct horse battery"),
        ("password: @@", "swordfish"),
        ("password = @@", "swordfish"),
        ("     3\tpassword = @@", "my_secret_pw"),
        ("    password = @@", "swordfish"),
        ("password = @@", "super_secret_password"),
        ("password: @@", "Azmt)qchS,z$UU4S"),
        ("DB_PASS=@@", "=mRl@D;Jdbbk"),
        ("DB_PASSWORD='@@'", "$HR6Q]5TC-vy"),
        ("the password is @@", "correct-horse-battery"),
        ("password: @@ retries = 3", "swordfish2"),
        ("password: @@", "été-à-Québec"),
        ('{"password": "@@", "user": "ana"}', 'a \\" b'),
        ("PGPASSWORD=@@ psql -h db", "pw1"),
        ("echo 'PASSWORD=@@' >> .env", "x!y"),
        ("postgres://ana:@@@db/app", "p@ss/w#rd"),
        ("curl -u ana:@@ https://example.invalid", "pw"),
    ],
)
def test_no_part_of_a_password_shows_and_nothing_else_goes(template, password):
    assert redact(template.replace("@@", password, 1)) == template.replace("@@", MARK, 1)


def test_a_key_header_and_a_distant_footer_take_nothing_between_them():
    text = (
        f"{DASHES}BEGIN PRIVATE KEY{DASHES} starts one,\n"
        + "and so on\n" * 50
        + f"to {DASHES}END PRIVATE KEY{DASHES}"
    )
    assert redact(text) == text


def test_json_is_read_with_its_keys_flags_and_neighbouring_lines():
    invent = Inventor()
    token, key = invent.run(), invent.keys()[0].text.split("\n")
    value = {
        "password": "a b",
        "db_password": 123456,
        "headers": {"Authorization": f"Basic {token}", "Cookie": f"lang=en; sid={token}"},
        "env": [{"name": "API_TOKEN", "value": token}],
        "argv": ["tool", "--password", "two words", "--verbose"],
        "curl": ["curl", "-u", "ana:pw", "example.invalid"],
        "lines": [f"+{line}" for line in key],
        invent.token(): {"input_tokens": 12345678, "token": None},
    }
    assert redact_json(value) == {
        "password": MARK,
        "db_password": MARK,
        "headers": {"Authorization": f"Basic {MARK}", "Cookie": f"lang=en; sid={MARK}"},
        "env": [{"name": "API_TOKEN", "value": MARK}],
        "argv": ["tool", "--password", MARK, "--verbose"],
        "curl": ["curl", "-u", f"ana:{MARK}", "example.invalid"],
        "lines": [f"+{key[0]}", *[MARK] * 7, f"+{key[-1]}"],
        MARK: {"input_tokens": 12345678, "token": None},
    }


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "key",
        "token=$",
        'password="',
        "://a:",
        "cookie:a=b;",
        "curl ",
        "pw,a\n",
        "kind: Secret\ndata:\n  a: b\n",
        "eyJaaaaaaaaaaaaaaaa.",
        "\\",
        "aB1_",
        "$ a\n",
        "token,a\n",
        " ",
    ],
)
def test_a_megabyte_of_repeated_cues_comes_back(unit):
    """Quadratic work here would outlast the test's time limit many times over."""
    token = Inventor().token()
    assert redact(f"password {unit * (1_000_000 // len(unit))}\n\n{token}").endswith(MARK)


def test_encoded_data_stays():
    noise = random.Random(0).randbytes(500_000)
    for encode in (base64.urlsafe_b64encode, base64.b64encode, base64.encodebytes):
        assert redact(text := encode(noise).decode()) == text


CUES = [
    "password",
    "token",
    "key",
    "--token",
    "curl -u",
    "://",
    "cookie",
    "Bearer",
    "a1B2c3D4",
    "login",
    "é",
    "eyJ",
]
PIECES = st.sampled_from(
    [*CUES, f"{DASHES}BEGIN PRIVATE KEY{DASHES}", f"{DASHES}END PRIVATE KEY{DASHES}", *"=: \n\"'\\@;(${<"]
)
TEXTS = st.lists(PIECES, max_size=25).map("".join) | st.text()
VALUES = st.recursive(
    TEXTS | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(CUES), inner, max_size=4),
)


@SEEDED
@given(TEXTS)
def test_what_is_not_hidden_is_kept_in_order(text):
    at = 0
    for kept in redact(text).split(MARK):
        at = text.index(kept, at) + len(kept)


@SEEDED
@given(TEXTS, TEXTS, st.sampled_from(sorted(VENDORS)), st.sampled_from(SURROUNDINGS), st.integers(0, 9))
def test_a_token_is_hidden_whatever_lines_surround_it(before, after, vendor, surrounding, seed):
    token = Inventor(seed).token(vendor)
    assert not leaks(token[-10:], redact(f"{before}\n{surrounding.replace('@', token)}\n{after}"), 10)


def shape(value):
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items()}
    return [shape(item) for item in value] if isinstance(value, list) else type(value)


@SEEDED
@given(VALUES)
def test_json_keeps_its_shape(value):
    assert shape(json.loads(jsonl.encode(redact_json(value)))) == shape(value)


def test_no_pattern_has_a_possessive_group_which_older_pythons_match_wrongly():
    modules = list((REPOSITORY / "miadi_tui").rglob("*.py"))
    lines = [line for path in modules for line in path.read_text(encoding="utf-8").splitlines()]
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")
    assert modules and not [line for line in lines if possessive.search(line) and not line.startswith("#")]
