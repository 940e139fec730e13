"""A pool whose gateway speaks TLS, and the clients that reach it from elsewhere."""

import asyncio
import json
import shlex
import ssl
import unittest
from urllib.parse import quote

import requests
import websockets.client
from harness import PATIENCE_S, Site, free_port

ALL_ROLES = "DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD\nNUM_CPUS = 4\nMEMORY = 1024\n"


def own_ports(gateway):
    return f"COLLECTOR_HOST = 127.0.0.1:{free_port()}\nGATEWAY_PORT = {gateway}\n"


def until_exists(path):
    """For a job's script. It gives up in the end, so that no job outlives a failed test."""
    return f"for i in `seq 2400`; do test -e {shlex.quote(str(path))} && break; sleep 0.05; done"


class Caller:
    def __init__(self, url, token, authority):
        self.url, self.authority = url, str(authority)
        self.headers = {"Authorization": f"Bearer {token}"}

    def call(self, method, route, headers=None, **options):
        with requests.Session() as session:
            session.trust_env = False
            headers = self.headers | (headers or {})
            return session.request(
                method,
                self.url + route,
                headers=headers,
                verify=self.authority,
                timeout=PATIENCE_S,
                **options,
            )

    def ok(self, method, route, **options):
        answer = self.call(method, route, **options)
        assert answer.ok, f"{method} {route}: {answer.status_code} {answer.text}"
        return answer

    def spool(self, files=None):
        name = self.ok("POST", "/v1/spools").json()["spool"]
        for path, content in (files or {}).items():
            self.ok("PUT", f"/v1/spools/{name}/files/{quote(path)}", data=content)
        return name

    def submit(self, text, **more):
        return self.ok("POST", "/v1/submissions", json={"text": text, **more}).json()["cluster"]

    def socket(self, route):
        tls = ssl.create_default_context(cafile=self.authority)
        address = self.url.replace("https", "wss") + route
        return websockets.client.connect(
            address, extra_headers=self.headers, ssl=tls, max_size=None, open_timeout=PATIENCE_S
        )


def converse(talk):
    return asyncio.run(asyncio.wait_for(talk(), PATIENCE_S))


async def next_message(socket):
    return json.loads(await socket.recv())


class Gateway(Site, Caller):
    def __init__(self, case, knobs="", roles=ALL_ROLES):
        port = free_port()
        Site.__init__(self, case, roles + own_ports(port) + knobs)
        self.start()
        token = self.run("troupe token").strip()
        Caller.__init__(self, f"https://127.0.0.1:{port}", token, self.local_dir / "identity/authority.pem")

    def laptop(self, case):
        machine = Site(case)
        machine.run(f"troupe login {self.url}", self.run("troupe token --login"))
        return machine


def for_whole_class(tests):
    """A case whose clean-ups run after the last test of the class."""
    case = unittest.TestCase()
    tests.addClassCleanup(case.doCleanups)
    return case
