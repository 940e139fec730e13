"""Throw-away pools for the tests in this folder. TROUPE_BUILD names the folder of the built program."""

import atexit
import functools
import http.client
import json
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCES = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TROUPE_BUILD", SOURCES / "build")).resolve()
PATIENCE_S = 120
# Under root, nodes and commands run as an account without rights.
ACCOUNT = pwd.getpwnam("daemon") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
SWITCH = ["setpriv", f"--reuid={ACCOUNT.pw_uid}", f"--regid={ACCOUNT.pw_gid}", "--clear-groups"]
AS_ACCOUNT = SWITCH if os.geteuid() == 0 else []
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def has_own_mounts() -> bool:
    return (
        subprocess.run([*AS_ACCOUNT, *OWN_MOUNTS, "true"], capture_output=True, check=False).returncode == 0
    )


def scratch_folder(at_end: Callable[..., object]) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="troupe-"))
    at_end(shutil.rmtree, folder)
    folder.chmod(0o755)
    os.chown(folder, ACCOUNT.pw_uid, ACCOUNT.pw_gid)
    return folder


@functools.cache
def readable_build() -> Path:
    """The build may lie where only its owner can read."""
    folder = scratch_folder(atexit.register)
    shutil.copy(BUILD / "troupe", folder)
    return folder


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


class Site:
    """A user's folder and shell, with a personal pool or, given knobs, a node that `start` starts."""

    def __init__(
        self, case: unittest.TestCase, knobs: str | None = None, binaries: Path | None = None
    ) -> None:
        self.case = case
        self.folder = scratch_folder(case.addCleanup)
        binaries = binaries or readable_build()
        self.environment = {"PATH": f"{binaries}:/usr/bin:/bin", "HOME": str(self.folder), "TZ": "UTC"}
        self.local_dir = self.folder / ".local/state/troupe"
        self.token = ""
        self.port = 0
        if knobs is None:
            assert not Path("/etc/troupe/troupe.conf").exists(), "a configured machine has no personal pool"
            self.environment |= {"_CONDOR_NUM_CPUS": "4", "_CONDOR_MEMORY": "1024"}
            case.addCleanup(self.attempt, "troupe stop")
        else:
            self.configure(knobs)

    def configure(self, knobs: str) -> None:
        self.write("troupe.conf", f"LOCAL_DIR = {self.local_dir}\nNETWORK_INTERFACE = 127.0.0.1\n{knobs}\n")
        self.environment["TROUPE_CONFIG"] = str(self.folder / "troupe.conf")

    def write(self, name: str, text: str) -> None:
        self.run(f"cat > '{name}'" + (f" && chmod +x '{name}'" if text.startswith("#!") else ""), text)

    def attempt(self, line: str, given: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*AS_ACCOUNT, "bash", "-c", line],
            input=given,
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
            check=False,
        )

    def run(self, line: str, given: str = "") -> str:
        done = self.attempt(line, given)
        self.case.assertEqual(done.returncode, 0, f"{line}\n{done.stdout}{done.stderr}")
        return done.stdout

    def until(self, line: str) -> None:
        """Repeats a command until it succeeds, for what raises no event."""
        deadline = time.monotonic() + PATIENCE_S
        while self.attempt(line).returncode != 0:
            self.case.assertLess(time.monotonic(), deadline, f"never succeeded: {line}")
            time.sleep(0.05)

    def use_condor_names(self) -> None:
        self.environment["PATH"] = self.run('eval "$(troupe env)"; printf %s "$PATH"')

    def launch(self) -> None:
        node = subprocess.Popen([*AS_ACCOUNT, "troupe", "node"], cwd=self.folder, env=self.environment)
        self.case.addCleanup(node.wait, PATIENCE_S)
        self.case.addCleanup(node.terminate)

    def start(self) -> None:
        self.launch()
        self.until("troupe token")

    def member(self, roles: str, knobs: str = "") -> "Site":
        """Another node of the pool that this one manages, once it is up."""
        code = self.run(f"troupe invite --roles {roles}").strip()
        joined = Site(self.case, f"JOIN_CODE = {code}\n{knobs}")
        joined.start()
        name = joined.request("GET", "/v1/node").json()["id"][:8]
        joined.until(f"troupe nodes | grep {name} | grep -w up")
        return joined

    def request(self, method: str, target: str, body: Any = None, **options: Any) -> Reply:
        """On the port with the user's token, unless the options give `headers` or `local=True`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port or None, timeout=PATIENCE_S)
        if options.get("local"):
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.connect(str(self.local_dir / "gateway.sock"))
        elif not self.token:
            self.token = self.run("troupe token").strip()
            self.port = connection.port = self.request("GET", "/v1/node", local=True).json()["gateway_port"]
        usual = {} if options.get("local") else {"Authorization": f"Bearer {self.token}"}
        sent = body if isinstance(body, bytes | None) else json.dumps(body)
        try:
            connection.request(method, target, sent, options.get("headers", usual))
            answer = connection.getresponse()
            return Reply(answer.status, answer.headers, answer.read())
        finally:
            connection.close()


def check_installation(site: Site, examples: Path) -> None:
    """The `troupe` on the site's PATH runs an example and serves the dashboard."""
    site.run(f"cp -r '{examples}/hello' . && troupe run hello/hello.sub")
    site.case.assertIn("Hello, world, from job 2", site.run("cat hello/results/hello.2.out"))
    link = site.run("troupe web").strip()
    page = site.request("GET", "/", headers={})
    site.case.assertEqual((page.status, page.headers.get_content_type()), (200, "text/html"))
    site.case.assertIn(b"/app.js", page.body)
    site.case.assertEqual(site.request("GET", "/app.js", headers={}).status, 200)
    cookie = site.request("GET", "/" + link.split("/", 3)[3], headers={}).headers["Set-Cookie"]
    ended = site.request("GET", "/v1/history", headers={"Cookie": cookie.partition(";")[0]})
    site.case.assertEqual([job["ExitCode"] for job in ended.json()["jobs"]], [0, 0, 0])
