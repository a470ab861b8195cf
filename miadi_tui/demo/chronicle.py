"""A sample chronicle: a bare origin, the clone that the console reads, and another that pushes takes."""

import json
import time
from hashlib import sha256
from pathlib import Path

from miadi_tui.backends.chronicle.bundle import SCHEMA
from miadi_tui.backends.platform import clock, files, jsonl
from miadi_tui.demo.sandbox import Sandbox
from miadi_tui.demo.world import Size, episode_name

MINUTE, HOUR, DAY = 60, 3600, 86_400
SPOKEN = (
    (
        "The river is rising, and I want the next part to start there, at the water line, before anyone "
        "explains anything. Do we need the narrator at all in the first minute?",
        "La rivière monte, et je veux que la suite commence là, au bord de l’eau, avant toute explication. "
        "A-t-on vraiment besoin du narrateur dans la première minute ?",
    ),
    (
        "About yesterday's cut: I think we lost the pause after the heron lifts. Tell me if I am only "
        "attached to it because it was hard to record.",
        "À propos du montage d’hier : je crois qu’on a perdu le silence après l’envol du héron. Dis-moi "
        "si j’y tiens seulement parce qu’il a été dur à enregistrer.",
    ),
    (
        "Mia, one more thing about the seed library. People bring back stories with the seeds, and we have "
        "nowhere to keep them. Could that be the episode?",
        "Mia, encore une chose sur la grainothèque. Les gens rapportent des histoires avec les graines, "
        "et on n’a nulle part où les garder. Et si c’était ça, l’épisode ?",
    ),
    (
        "I am in the kitchen and the windows have fogged over. It feels like the right ending, but I "
        "distrust how easily it came.",
        "Je suis dans la cuisine, les fenêtres sont embuées. Ça ressemble à la bonne fin, mais je me méfie "
        "de la facilité avec laquelle elle est venue.",
    ),
    (
        "The last ferry leaves at eleven. If we record on deck, the engine will cover every word, so maybe "
        "this one has no words.",
        "Le dernier traversier part à onze heures. Sur le pont, le moteur couvrira tout, alors celui-ci sera "
        "peut-être sans paroles.",
    ),
    (
        "I listened to all three openings on the walk home. The second is the only one that sounds like a "
        "person talking.",
        "J’ai écouté les trois ouvertures en rentrant. Seule la deuxième fait entendre quelqu’un.",
    ),
    (
        "Let us leave the title alone for a week and see whether we still call it that.",
        "Laissons le titre tranquille une semaine, et voyons si on l’appelle encore comme ça.",
    ),
    (
        "Someone has labelled a jar 'beans, probably'. I would like the whole episode to be that honest.",
        "Quelqu’un a étiqueté un pot « haricots, sans doute ». Je voudrais un épisode aussi honnête que ça.",
    ),
    (
        "The kettle is louder than the voice, and I have decided that this is fine.",
        "La bouilloire couvre la voix, et j’ai décidé que c’était très bien comme ça.",
    ),
    (
        "Snow since morning. No recording today, only a question: who is this one for?",
        "Il neige depuis ce matin. Pas d’enregistrement aujourd’hui, juste une question : c’est pour qui ?",
    ),
    (
        "You were right about the music. Without it I can hear the gravel, and the gravel is the story.",
        "Tu avais raison pour la musique. Sans elle j’entends le gravier, et l’histoire, c’est le gravier.",
    ),
    (
        "Two minutes shorter and nothing is missing, which stings a little.",
        "Deux minutes de moins et il ne manque rien, ce qui pique un peu.",
    ),
    (
        "Remind me to ask the deckhand before we use his whistling.",
        "Rappelle-moi de demander au matelot avant d’utiliser son sifflement.",
    ),
)
ANSWER = (
    "Keep it as it is for now. You noticed it before you judged it, and that is usually the part worth "
    "keeping. You record the next one; I will hold the thread.\n\n🌸 The rest can wait for the morning."
)
NOTES = "We agreed to open on sound alone, and to let the place speak before anyone does.\n"


def root(sandbox: Sandbox) -> Path:
    return sandbox.home / "miadi/chronicle"


def origin(sandbox: Sandbox) -> Path:
    return sandbox.root / "chronicle-origin.git"


def other_clone(sandbox: Sandbox) -> Path:
    return sandbox.root / "recorder"


def take_id(when: float) -> str:
    return time.strftime("%y%m%d%H%M%S", time.gmtime(when))


def take_files(
    episode: str, take: str, text: str | None, french: str = "", when: float = 0
) -> dict[str, bytes]:
    """A bundle's files, `capture.json` last. Without `text` it has no English translation."""
    spoken = [*([("fr", french)] if french else []), *([] if text is None else [("en", text)])]
    texts = {
        (code, f"transcription_{take}_{code.upper()}.txt"): f"{words}\n".encode() for code, words in spoken
    }
    outputs = [
        {
            "language": code,
            "filename": name,
            "relativePath": f"captures/{take}/{name}",
            "bytes": len(data),
            "sha256": sha256(data).hexdigest(),
        }
        for (code, name), data in texts.items()
    ]
    at = clock.iso(when or None)
    record = {
        "schema": SCHEMA,
        "episode": {"path": episode},
        "storedAt": at,
        "source": {"filename": f"{take}.m4a"},
        "transcription": {"timestamp": at, "sourceFilename": f"{take}.m4a", "outputs": outputs},
    }
    return {name: data for (_, name), data in texts.items()} | {"capture.json": json.dumps(record).encode()}


def write_take(episode: Path, take: str, text: str | None, french: str = "", when: float = 0) -> Path:
    folder = episode / "captures" / take
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in take_files(episode.name, take, text, french, when).items():
        (folder / name).write_bytes(data)
    return folder


def _unused_id(sandbox: Sandbox, episode: str, when: float) -> str:
    folders = (root(sandbox) / episode, other_clone(sandbox) / "chronicle" / episode)
    while any((folder / "captures" / take_id(when)).exists() for folder in folders):
        when += 1
    return take_id(when)


def local_take(
    sandbox: Sandbox, text: str | None = SPOKEN[0][0], episode: int = 0, french: str = "", when: float = 0
) -> str:
    """A take recorded into the work tree. Returns its id."""
    take = _unused_id(sandbox, episode_name(episode), when or time.time())
    write_take(root(sandbox) / episode_name(episode), take, text, french, when)
    return take


def push_take(
    sandbox: Sandbox, text: str | None = SPOKEN[0][0], episode: int = 0, french: str = "", when: float = 0
) -> str:
    """A take recorded in the other clone, and pushed. Returns its id."""
    other, name = other_clone(sandbox), episode_name(episode)
    take = _unused_id(sandbox, name, when or time.time())
    sandbox.git(other, "pull", "--quiet", "--no-rebase")
    folder = write_take(other / "chronicle" / name, take, text, french, when)
    sandbox.git(other, "add", "--sparse", "--", folder)
    sandbox.git(other, "commit", "--quiet", "-m", f"Store {take}")
    sandbox.git(other, "push", "--quiet")
    return take


def _manifest(index: int) -> str:
    name = episode_name(index)
    slug = name.split("-", 5)[5]
    title = slug.replace("-", " ").capitalize()
    return f"episode: {349 + index}\ntitle: {title}\nslug: {slug}\ndate: {name[:10]}\nstatus: active\n"


def _publish(sandbox: Sandbox, tree: dict[str, bytes], sparse: bool) -> None:
    """One import and two clones are much quicker than adding thousands of files."""
    header = (
        f"commit refs/heads/main\ncommitter Sample <sample@example.invalid> {int(time.time()) - HOUR} +0000\n"
    )
    entries = (f"M 644 inline {path}\ndata {len(data)}\n{data.decode()}\n" for path, data in tree.items())
    sandbox.git(sandbox.root, "init", "--quiet", "--bare", origin(sandbox))
    stream = header + "data 19\nOpen the chronicle\n" + "".join(entries)
    sandbox.git(origin(sandbox), "fast-import", "--quiet", input=stream)
    sandbox.git(sandbox.root, "clone", "--quiet", origin(sandbox), root(sandbox).parent)
    thin = ["--sparse"] if sparse else []
    sandbox.git(sandbox.root, "clone", "--quiet", *thin, origin(sandbox), other_clone(sandbox))


def _remember(sandbox: Sandbox, episode: str, past: list[tuple[str, str, float]]) -> None:
    """The oldest take is the baseline, the rest were heard, and the latest was answered."""
    state = Path(sandbox.env["XDG_STATE_HOME"])
    keys = [f"{take}:{sha256((text + chr(10)).encode()).hexdigest()}" for take, text, _ in past]
    content = {"version": 1, "episode": episode, "createdAt": clock.iso(past[0][2] + HOUR)}
    content |= {"baseline": keys[:1], "delivered": keys[1:], "marksHeard": []}
    files.write(
        state / f"miadi-mia-companion/{episode}.json", json.dumps(content, indent=2) + "\n", sync=False
    )
    if past[1:]:
        take, _, when = past[-1]
        reply = {"id": f"sample-{take}", "episode": episode, "take": take, "text": ANSWER}
        reply |= {"seat": "claude-code@studio", "at": clock.iso(when + 2 * MINUTE)}
        jsonl.append(state / f"miadi-phone-capture/replies/{episode}.jsonl", reply)


def _news(size: Size) -> int:
    """With five takes or more, the last three are news: one pushed, one local and one waiting."""
    return 3 if size.takes >= 5 else 0


def build_past(sandbox: Sandbox, size: Size) -> None:
    now = time.time()
    tree = {".gitignore": b"*.m4a\n*.wav\n"}
    for index in range(size.episodes):
        name, past = episode_name(index), []
        tree[f"chronicle/{name}/episode.yaml"] = _manifest(index).encode()
        tree[f"chronicle/{name}/ceremonies/opening/notes.md"] = NOTES.encode()
        numbers = range(index, size.takes - _news(size), size.episodes)
        for left, number in enumerate(numbers, 1 - len(numbers)):
            when = now - 3.5 * HOUR - (size.episodes - 1 - index) * DAY + left * HOUR
            english, french = SPOKEN[2 + number % (len(SPOKEN) - 2)]
            past.append((take := take_id(when), english, when))
            for file, data in take_files(name, take, english, french, when).items():
                tree[f"chronicle/{name}/captures/{take}/{file}"] = data
        if past:
            _remember(sandbox, name, past)
    _publish(sandbox, tree, sparse=size.takes > 100)


def add_news(sandbox: Sandbox, size: Size) -> None:
    sandbox.env["MIADI_CHRONICLE_ROOT"], now = str(root(sandbox)), time.time()
    if _news(size):
        local_take(sandbox, None, min(2, size.episodes - 1), SPOKEN[-1][1], now - 1.5 * HOUR)
        local_take(sandbox, SPOKEN[1][0], 0, SPOKEN[1][1], now - 9.2 * MINUTE)
        push_take(sandbox, SPOKEN[0][0], 0, SPOKEN[0][1], now - 2.2 * MINUTE)
        sandbox.git(root(sandbox), "fetch", "--quiet")


def build(sandbox: Sandbox, size: Size) -> None:
    build_past(sandbox, size)
    add_news(sandbox, size)
