"""Throw-away nodes of the program that $TROUPE names."""

import os
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
PATIENCE_SECONDS = 120


def until(what: str, probe: Callable[[], T | None]) -> T:
    """Returns the probe's first true result."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        if found := probe():
            return found
        time.sleep(0.1)
    raise AssertionError(f"gave up waiting for {what}")


class Node:
    """A personal pool, or with `settings` a configured node."""

    def __init__(self, folder: Path, settings: str | None = None) -> None:
        folder.mkdir()
        self.folder = folder
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "XDG_STATE_HOME": str(folder)}
        self.process: subprocess.Popen[bytes] | None = None
        if settings is not None:
            path = folder / "troupe.conf"
            path.write_text(f"LOCAL_DIR = {folder}/local\nNETWORK_INTERFACE = 127.0.0.1\n{settings}\n")
            self.environment["TROUPE_CONFIG"] = str(path)

    def attempt(self, *words: str) -> subprocess.CompletedProcess[str]:
        command = [os.environ["TROUPE"], *words]
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )

    def run(self, *words: str) -> str:
        done = self.attempt(*words)
        assert done.returncode == 0, f"troupe {' '.join(words)}: {done.stderr}"
        return done.stdout.strip()

    def submit(self, text: str) -> str:
        """Returns the cluster."""
        (self.folder / "job.sub").write_text(text)
        return self.run("submit", "-terse", "job.sub").split(".")[0]

    def start(self, *words: str) -> None:
        self.process = subprocess.Popen(
            [os.environ["TROUPE"], "node", *words],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
        until(f"{self.folder.name} to start", lambda: self.attempt("nodes").returncode == 0)

    def stop(self) -> None:
        self.attempt("stop")
        if self.process:
            self.process.wait(PATIENCE_SECONDS)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class NodeTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.pool = self.node("pool")

    def node(self, name: str, settings: str | None = None) -> Node:
        node = Node(self.folder / name, settings)
        self.addCleanup(node.stop)
        return node
