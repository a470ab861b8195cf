"""What a name says about the value it is given."""

from functools import lru_cache

from miadi_tui.backends.platform.redact.scan import pattern, words

NOTHING = 0
GENERIC = 1  # `key`: only a random value of mixed case
HINT = 2  # `auth`, `MAPS_KEY`: any random value
SECRET = 3  # any value of eight characters
PASS = 4  # `pass`, `pwd`: a password, unless it reads as a test result or a folder
PASSWORD = 5  # any value at all

# A name that ends in one of these describes a secret, and does not hold it.
_DESCRIBING = words(
    "file files filename path dir folder url uri endpoint name names type types kind id ids arn ref env var "
    "count counts length len size limit budget usage index start end offset pos list map set class cls "
    "min max ttl timeout expiry expires expiration lifetime at time date field label prompt hint message "
    "msg error errors text header prefix suffix pattern re regex format policy required enabled stdin "
    "mgr manager provider source store method mode command cmd helper callback func fn handler parser "
    "input placeholder description title reset strength authentication algorithm version fd "
    "chars ends range number"
)
_ASKING = words("is has no use ask show hide require requires need needs with max min num get check allow")
_OTHER_TOKENS = words("page next continuation sync cancel cancellation eos bos pad unk sep mask cls stop end")
_OTHER_PASSES = words(
    "first second third last next single multi one two render compiler low high band by must"
)
_SECRET_KEYS = (
    *("api", "access", "private", "priv", "secret", "signing", "encryption", "master", "license", "licence"),
    *("account", "auth", "app", "client", "subscription", "shared", "admin", "service", "deploy", "hmac"),
)
_SHORT_PASSWORDS = words(
    "pass pwd pw mdp psk passe sshpass dbpass storepass keypass requirepass masterauth bindpw rootpw"
)
_PASS_OWNERS = words("remote admin user root auth smtp imap mail ftp sql mysql pg bind proxy wifi app sudo")
_OTHER_KEYS = words("public pub publishable primary foreign cache sort partition idempotency gpg host object")


@lru_cache(1024)
def strength(name: str) -> int:
    parts = [part.lower() for part in pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(name)]
    if not parts or parts[-1] in _DESCRIBING or (parts[0] in _ASKING and len(parts) > 1):
        return NOTHING
    last, before = parts[-1], parts[-2] if len(parts) > 1 else ""
    if any(part.endswith(("password", "passwd", "passphrase", "passcode")) for part in parts):
        return NOTHING if last in ("nopasswd", "htpasswd", "chpasswd") else PASSWORD
    if last in _SHORT_PASSWORDS or (last.endswith("pass") and last[:-4] in _PASS_OWNERS):
        return NOTHING if before in _OTHER_PASSES else PASSWORD if before or len(last) > 4 else PASS
    if any(part.endswith("token") for part in parts):
        return NOTHING if before in _OTHER_TOKENS else SECRET
    if any(part.endswith(("secret", "authorization")) for part in parts):
        return SECRET
    joined = "".join(parts)
    if "key" in joined and "keys" not in joined and any(f"{use}key" in joined for use in _SECRET_KEYS):
        return SECRET
    if last == "key":
        return NOTHING if before in _OTHER_KEYS else HINT if before and name.isupper() else GENERIC
    if last in ("auth", "credential", "credentials"):
        return SECRET if name.isupper() and before and last != "auth" else HINT
    return GENERIC if last in ("tokens", "secrets", "keys", "passwords") else NOTHING
