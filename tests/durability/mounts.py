"""A checkout on a small file system of its own, which a test can fill or make read-only even as root."""

import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import Checkout

_NAMESPACE = ("unshare", "--map-root-user", "--mount")


class Mounted(Checkout):
    """Commands run inside the mount namespace, and `path` shows its files from outside."""

    def __init__(self, pid, inside):
        super().__init__(f"/proc/{pid}/root{inside}")
        self.inside = inside
        self._enter = ("nsenter", f"--target={pid}", "--user", "--mount", "--preserve-credentials")

    def run(self, *command, **options):
        return Checkout("/").run(*self._enter, "env", "-C", self.inside, *command, **options)

    @contextmanager
    def read_only(self, folder):
        self.run("mount", "--bind", "-o", "ro", folder, folder)
        yield
        self.run("umount", folder)

    @contextmanager
    def nearly_full(self, free_pages):
        ballast = self.path.parent / "ballast"
        ballast.write_bytes(bytes(shutil.disk_usage(self.path).free - free_pages * 4096))
        yield
        ballast.unlink()


@contextmanager
def mounted(checkout, folder: Path):
    folder.mkdir()
    script = f"mount -t tmpfs -o size=8m none '{folder}' && echo ready && exec cat"
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("needs Linux's unshare and nsenter")
    command = [*_NAMESPACE, "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system allows no mount namespace")
        copy = Mounted(holder.pid, folder / "shop")
        shutil.copytree(checkout.path, copy.path)
        copy.git("update-index", "-q", "--refresh")
        yield copy
