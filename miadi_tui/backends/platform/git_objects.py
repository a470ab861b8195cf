"""git's object store, read with pygit2. Importing this is slow, so do it on first use."""

import os
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode

from miadi_tui.backends.platform.git import Missing, Repo, run
from miadi_tui.backends.platform.problem import Problem

_FILES = (FileMode.BLOB, FileMode.BLOB_EXECUTABLE)
_SHA256_DIGITS = 64  # libgit2 cannot read such a repository, so git is asked for each object
pygit2.settings.enable_caching(False)  # each object is read once


class Tree(NamedTuple):
    """Object ids by name. Links and submodules are in neither."""

    folders: dict[str, str]
    files: dict[str, str]


class Objects:
    """For one thread. It holds packs open and objects in memory, so drop it after use."""

    def __init__(self, repo: Repo) -> None:
        # The store alone: libgit2 refuses a whole repository over any extension that it does not know.
        self._store = pygit2.Odb(os.path.join(repo.common_dir, "objects"))
        self._root = repo.root
        self._repository = pygit2.Repository()
        self._repository.set_odb(self._store)

    def _get(self, object_id: str) -> pygit2.Object:
        try:
            found = self._repository.git_object_lookup_prefix(object_id)
        except (pygit2.GitError, ValueError, OSError) as error:
            raise Problem(
                f"git object {object_id[:12]} cannot be read ({error})", "Run `git fsck`."
            ) from None
        if found is None:
            raise Missing(object_id)
        return found

    def tree(self, object_id: str) -> Tree:
        """A tree, or the tree of a commit."""
        if len(object_id) == _SHA256_DIGITS:
            return self._tree_from_git(object_id)
        found = self._get(object_id)
        if isinstance(found, pygit2.Commit):
            found = self._get(str(found.tree_id))
        assert isinstance(found, pygit2.Tree)
        listing = Tree({}, {})
        for entry in found:
            if (mode := entry.filemode) in _FILES:
                listing.files[os.fsdecode(entry.raw_name or b"")] = str(entry.id)
            elif mode == FileMode.TREE:
                listing.folders[os.fsdecode(entry.raw_name or b"")] = str(entry.id)
        return listing

    def _tree_from_git(self, object_id: str) -> Tree:
        listing = Tree({}, {})
        for entry in os.fsdecode(run(self._root, "ls-tree", "-z", object_id)).split("\0")[:-1]:
            facts, _, name = entry.partition("\t")
            mode, kind, found = facts.split()
            if int(mode, 8) in _FILES:
                listing.files[name] = found
            elif kind == "tree":
                listing.folders[name] = found
        return listing

    def below(self, tree: Tree, folders: list[str]) -> Tree:
        """Empty if there is no such folder."""
        for name in folders:
            tree = self.tree(tree.folders[name]) if name in tree.folders else Tree({}, {})
        return tree

    def blob(self, object_id: str, limit: int) -> bytes | None:
        """None if it is over `limit` bytes."""
        if len(object_id) == _SHA256_DIGITS:
            size = int(run(self._root, "cat-file", "-s", object_id))
            return run(self._root, "cat-file", "blob", object_id) if size <= limit else None
        found = self._get(object_id)
        assert isinstance(found, pygit2.Blob)
        return found.data if found.size <= limit else None
