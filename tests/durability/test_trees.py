"""Op commits edit trees as bytes, and must get what git itself would."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gittrail.errors import GitError
from gittrail.git.commit import tree_with
from gittrail.git.index import stage
from gittrail.git.objects import Entry
from tests.support import Checkout

FOLDERS = st.lists(st.sampled_from(["a", "a-", "é b"]), max_size=2)
FILES = st.sampled_from(["a.x", "a0", "a!", "B", "1 2\t3"])
PATHS = st.sets(st.builds(lambda folders, file: "/".join([*folders, file]), FOLDERS, FILES), max_size=6)


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_the_tree_is_the_one_that_git_writes(tmp_path, object_format):
    checkout = Checkout.create(tmp_path, f"--object-format={object_format}")
    repo = checkout.workspace().repo
    old, new = (
        Entry(mode, checkout.git("hash-object", "-w", "--stdin", stdin=mode)) for mode in ("100755", "100644")
    )

    @settings(max_examples=20)
    @given(PATHS, PATHS.filter(bool))
    def check(committed, added):
        (tmp_path / ".git/index").unlink(missing_ok=True)
        stage(repo, dict.fromkeys(committed, old))
        base = checkout.git("write-tree") if committed else None
        tree, replaced = tree_with(repo, base, dict.fromkeys(added, new))
        stage(repo, dict.fromkeys(added, new))
        assert (tree, replaced) == (checkout.git("write-tree"), dict.fromkeys(committed & added, old))

    check()


@pytest.mark.parametrize("path", ["README.md/x", "kitty-ops"])
def test_a_file_never_takes_a_folders_place_or_a_folder_a_files(repo, path):
    entry = Entry("100644", repo.git("rev-parse", "HEAD:README.md"))
    with pytest.raises(GitError, match="in the way"):
        tree_with(repo.workspace().repo, repo.head(), {path: entry})


@pytest.mark.parametrize("folder", ["", "kitty-ops"])
def test_a_tree_that_cannot_be_read_is_never_taken_for_empty(repo, folder):
    entry = Entry("100644", repo.git("rev-parse", "HEAD:README.md"))
    tree = repo.git("rev-parse", f"HEAD:{folder}")
    (repo.path / ".git/objects" / tree[:2] / tree[2:]).unlink()
    with pytest.raises(GitError, match="cannot be read"):
        tree_with(repo.workspace().repo, repo.head(), {"kitty-ops/x": entry})
