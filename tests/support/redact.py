"""Invented secrets, assembled from a seed so that none sits in the repository, and the redactor's measure."""

import base64
import json
import random
import re
import string
import sysconfig
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from miadi_tui.backends.platform.redact import redact, redact_json

ALNUM = string.ascii_letters + string.digits
HEX, UPPER = "0123456789abcdef", string.ascii_uppercase + string.digits
URLSAFE, BASE64 = ALNUM + "-_", ALNUM + "+/"
DASHES = "-" * 5

# A prefix, the alphabet of the rest, and its length.
VENDORS = {
    "AWS": ("AKIA", UPPER, 16),
    "AWS temporary": ("ASIA", UPPER, 16),
    **{f"GitHub {kind}": (f"gh{kind}_", ALNUM, 36) for kind in "pousr"},
    "GitHub fine-grained": ("github_pat_", ALNUM + "_", 82),
    "GitLab": ("glpat-", URLSAFE, 20),
    "Anthropic": ("sk-ant-api03-", URLSAFE, 93),
    "Anthropic short": ("sk-ant-", ALNUM, 10),
    "OpenAI": ("sk-", ALNUM, 48),
    "OpenAI project": ("sk-proj-", URLSAFE, 120),
    **{f"Slack {kind}": (f"xox{kind}-", ALNUM + "-", 40) for kind in "abpr"},
    "Google": ("AIza", URLSAFE, 35),
    "Google OAuth": ("ya29.", ALNUM, 100),
    "Google client": ("GOCSPX-", URLSAFE, 28),
    "Hugging Face": ("hf_", string.ascii_letters, 34),
    "npm": ("npm_", ALNUM, 36),
    "Stripe": ("sk_live_", ALNUM, 24),
    "Stripe restricted": ("rk_live_", ALNUM, 24),
    "Stripe webhook": ("whsec_", ALNUM, 32),
    "DigitalOcean": ("dop_v1_", HEX, 64),
    "Shopify": ("shpat_", HEX, 32),
    "Miadi write": ("mwt_", ALNUM, 32),
    "Miadi read": ("mr_", HEX, 32),
    "PyPI": ("pypi-AgEIcHlwaS5vcmc", URLSAFE, 60),
    "SendGrid": ("SG.", ALNUM, 66),
    "Groq": ("gsk_", ALNUM, 52),
    "Tailscale": ("tskey-auth-", ALNUM + "-", 44),
    "Vault": ("hvs.", ALNUM, 90),
    "Databricks": ("dapi", HEX, 32),
    "Mailgun": ("key-", HEX, 32),
    "Twilio": ("SK", HEX, 32),
    "Telegram": ("7012345678:AA", URLSAFE, 33),
    "age": ("AGE-SECRET-KEY-1", UPPER, 58),
    "unlisted vendor, labelled": ("acme_live_", ALNUM, 32),
    "unlisted vendor, bare": ("zephyr_", ALNUM, 44),
}
# Where a vendor's token may stand.
SURROUNDINGS = (
    "@",
    "ok\n@\nok",
    "use @.",
    '"@"',
    "out\\n@\\n",
    "\x1b[32m@\x1b[0m",
    "(@)",
    "-@",
    "clé\u00a0@",
    "a%20@",
)

# `@@` stands for a random token.
TOKEN_CONTEXTS = (
    'API_KEY="@@"',
    'export SERVICE_TOKEN=\\"@@\\"',
    "AWS_SECRET_ACCESS_KEY=@@",
    "aws_secret_access_key = @@",
    "SECRET_KEY_BASE: @@",
    "MAPS_KEY=@@",
    '{"access_token": "@@", "expires_in": 3600}',
    '{\\"client_secret\\":\\"@@\\"}',
    "{'apiKey': '@@'}",
    '  "auth": "@@"',
    "const privateKey: string = `@@`;",
    'headers["X-Api-Key"] = "@@"',
    ":api_token => '@@'",
    'token := "@@"',
    "curl -H 'X-Auth-Token: @@' https://example.invalid",
    "Authorization: Bearer @@",
    "authorization: token @@",
    "Proxy-Authorization: Basic @@",
    'fetch(url, {headers: {Authorization: "Basic @@"}})',
    "sent bearer @@ upstream",
    "Cookie: theme=dark; sessionid=@@",
    "< set-cookie: _app=@@; Path=/; HttpOnly",
    "curl -b 'sid=@@' https://example.invalid",
    "deploy --token @@ --yes",
    "deploy --api-key=@@",
    'run(["deploy", "--token", "@@"])',
    "aws configure set aws_secret_access_key @@",
    "ENV NPM_TOKEN @@",
    "//registry.example.invalid/:_authToken=@@",
    "https://example.invalid/v1?access_token=@@&page=2",
    "https://example.invalid/blob?sv=2024&sig=@@",
    "https://@@@example.invalid/repo.git",
    "https://hooks.slack.com/services/T0AAAAAAA/B0BBBBBBB/@@",
    "https://discord.com/api/webhooks/123456789012345678/@@",
    "https://example.invalid/webhook/@@",
    "DefaultEndpointsProtocol=https;AccountName=a;AccountKey=@@;EndpointSuffix=x",
    "define('AUTH_KEY', '@@');",
    "<apiKey>@@</apiKey>",
    '<add key="ApiSecret" value="@@" />',
    "- name: API_TOKEN\n  value: @@",
    "my API key is @@",
    "**API key:** @@",
    "${DEPLOY_TOKEN:-@@}",
    "    client-key-data: @@",
    "client.setApiKey('@@');",
    "const secret = process.env.JWT_SECRET || '@@';",
    'echo "@@" | gh auth login --with-token',
    "data:\n  DATABASE_URL: @@\nkind: Secret",
)
# `@@` stands for hexadecimal, which only the words around it tell from a hash.
HEX_CONTEXTS = (
    "HASH_SALT=@@",
    "GITHUB_PAT=@@",
    "https://example.invalid/api?key=@@",
    "Your new API key:\n\n    @@\n",
    "$ echo $API_TOKEN\n@@",
    "│ api_key │ @@ │",
    "here's the key: @@",
    "voici ma clé API : @@",
    "api_keys:\n  - @@",
    "tokens:\n  github: @@",
    "<key>APIKey</key>\n<string>@@</string>",
    "tracker login @@",
    'cookies={"sessionid": "@@"}',
)
# `@@` stands for a password, punctuation and all.
PASSWORD_CONTEXTS = (
    "DB_PASS=@@",
    "DB_PASSWORD='@@'",
    "MYSQL_PWD=@@",
    "PGPASSWORD=@@ psql -h db",
    "     3\tSMTP_PASSWORD=@@",
    "+ADMIN_PASSWORD=@@",
    "password: @@",
    "password = @@",
    "spring.datasource.password=@@",
    '{"user": "ana", "password": "@@"}',
    '{\\"passwd\\": \\"@@\\"}',
    'connect(user="ana", password="@@")',
    "auth: { user: 'ana', pass: '@@' }",
    'passphrase = "@@"',
    "Server=db;User Id=sa;Password=@@;Encrypt=true",
    "postgres://ana:@@@db.example.invalid:5432/app",
    "redis://:@@@127.0.0.1",
    "curl -u ana:@@ https://example.invalid",
    "curl -sS --user 'ana:@@' https://example.invalid",
    "mysql -u root -p@@ shop",
    "sshpass -p '@@' ssh -p 2222 host",
    "docker login -u ana -p @@ example.invalid",
    "redis-cli -a @@ ping",
    "tool --password @@",
    "openssl rsa -passin pass:@@ -in key",
    "define('DB_PASSWORD', '@@');",
    "CREATE USER ana IDENTIFIED BY '@@';",
    "ALTER ROLE ana WITH PASSWORD '@@';",
    "machine example.invalid login ana password @@",
    "<password>@@</password>",
    "the password is @@",
    "mot de passe : @@",
    "sqlcmd -S db -U sa -P '@@' -Q 'select 1'",
    "ldapsearch -x -D cn=admin -w @@",
    "smbclient //nas/share -U ana%@@",
    "7z a -p@@ out.7z notes",
    "echo '@@' | sudo -S apt update",
    "sqlplus ana/@@",
    "tool --user ana:@@ get",
    'bind_credentials: "@@"',
    "requirepass @@",
    'getConnection(url, "ana", "@@")',
    "[sudo] password for ana: @@",
    "I changed the password to @@ yesterday",
    "@@ is the root password",
    "| password | @@ |",
    "name,password,shell\nana,@@,sh",
    'variable "db_password" {\n  default = "@@"\n}',
)


class Sample(NamedTuple):
    kind: str
    text: str
    secret: str


def captured(text):
    """What a capture keeps of a prompt, or of `command⇒output`. A command that starts with @ reads a file."""
    origin, arrow, output = text.partition("⇒")
    if not arrow:
        return redact_json({"prompt": text})["prompt"]
    call = {"file_path": origin[1:]} if origin.startswith("@") else {"command": origin}
    clean = redact_json({"tool_input": call, "tool_response": {"stdout": output}})
    return "⇒".join([*clean["tool_input"].values(), clean["tool_response"]["stdout"]])


def planted_list(path, each):
    contexts = path.read_text(encoding="utf-8").splitlines()
    return [Inventor(f"{seed} {context}").planted(context) for seed in range(each) for context in contexts]


def leaks(secret, text, width=5):
    """Whether any run of `width` characters of the secret shows."""
    return any(secret[at : at + width] in text for at in range(max(1, len(secret) - width + 1)))


class Inventor:
    def __init__(self, seed=0):
        self.random = random.Random(seed)

    def run(self, length=32, alphabet=ALNUM):
        return "".join(self.random.choices(alphabet, k=length))

    def token(self, vendor="GitHub p"):
        prefix, alphabet, length = VENDORS[vendor]
        return prefix + self.run(length, alphabet)

    def password(self):
        return self.run(3) + self.run(1, "!#%&*^~+") + self.run(6, ALNUM + "!#$%^*") + "7" + self.run(2)

    def key_lines(self):
        return [self.run(64, BASE64) for _ in range(6)] + [self.run(10) + "=="]

    def keys(self):
        def armoured(label, lines):
            return [f"{DASHES}BEGIN {label}{DASHES}", *lines, f"{DASHES}END {label}{DASHES}"]

        body = self.key_lines()
        pem = armoured("RSA PRIVATE KEY", body)
        texts = {
            "PEM": "\n".join(pem),
            "PEM, CRLF": "\r\n".join(armoured("PRIVATE KEY", body)),
            "OpenSSH": "\n".join(armoured("OPENSSH PRIVATE KEY", body)),
            "PEM, encrypted": "\n".join(armoured("EC PRIVATE KEY", ["Proc-Type: 4,ENCRYPTED", "", *body])),
            "PEM, end cut off": "\n".join(pem[:-1]),
            "PEM, start cut off": "\n".join(pem[1:]),
            "PEM, on one line": " ".join(pem),
            "PEM, in JSON": json.dumps({"pem": "\n".join(pem)}),
            "PEM, numbered": "\n".join(f"{number:6}\t{line}" for number, line in enumerate(pem, 1)),
            "PEM, in a diff": "\n".join(f"-{line}" for line in pem),
            "PEM, from grep": "\n".join(f"keys/id.pem:{number}:{line}" for number, line in enumerate(pem, 1)),
            "PGP": "\n".join(armoured("PGP PRIVATE KEY BLOCK", ["Comment: laptop", "", *body, "=AbC1"])),
            "PuTTY": "\n".join(
                ["PuTTY-User-Key-File-3: ssh-rsa", "Private-Lines: 7", *body, "Private-MAC: 0"]
            ),
        }
        return [Sample(kind, text, "".join(body)) for kind, text in texts.items()]

    def jwt(self):
        parts = [json.dumps(part).encode() for part in ({"alg": "HS256"}, {"sub": self.run(12)})]
        encoded = [base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts]
        return ".".join([*encoded, self.run(43, URLSAFE)])

    def planted(self, context):
        """A context with one secret in it, whose kind it names as in `‹hex›`. `⏎` is a line break."""
        before, kind, after = re.split("[‹›]", context.replace("⏎", "\n"))
        choose = self.random.choice
        typed = choose(("Winter", "Falcon", "m00nlight")) + self.run(4, string.digits) + choose(("", "!"))
        secret = {
            "token": self.run(choose((24, 32, 40))),
            "hex": self.run(choose((32, 40, 64)), HEX),
            "base64": base64.b64encode(self.random.randbytes(choose((24, 32, 48)))).decode(),
            "uuid": "-".join(self.run(length, HEX) for length in (8, 4, 4, 4, 12)),
            "password": choose((self.password(), self.run(11) + "4", typed)),
            "word": choose(("marmalade", "bluegiraffe", "correcthorse")),
            "phrase": "-".join(self.random.sample(("purple", "monkey", "staple", "lantern"), 3)),
        }[kind]
        return Sample(context, before + secret + after, secret)

    def table(self):
        samples = [Sample("JWT", f"got {(jwt := self.jwt())} back", jwt), *self.keys()]
        for vendor, (prefix, _, _) in VENDORS.items():
            token = self.token(vendor)
            samples.append(
                Sample(vendor, self.random.choice(SURROUNDINGS).replace("@", token), token[len(prefix) :])
            )
        inventions = (
            (TOKEN_CONTEXTS, self.run),
            (HEX_CONTEXTS, lambda: self.run(40, HEX)),
            (PASSWORD_CONTEXTS, self.password),
        )
        for contexts, invent in inventions:
            for context in contexts:
                samples.append(Sample(context, context.replace("@@", secret := invent(), 1), secret))
        return samples


def standard_library():
    root = Path(sysconfig.get_path("stdlib"))
    return [path for path in sorted(root.rglob("*.py")) if "site-packages" not in path.parts]


def changed_lines(paths):
    """How many lines the redactor changes, and how many there are."""
    changed = total = 0
    for path in paths:
        text = path.read_text(encoding="utf-8", errors="replace")
        total += text.count("\n")
        if (redacted := redact(text)) != text:
            changed += (Counter(text.split("\n")) - Counter(redacted.split("\n"))).total()
    return changed, total
