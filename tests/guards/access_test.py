"""Each route as nobody, as another user, as the owner and as an admin. A new route needs a row here."""

import json
import os
import re
import subprocess
import unittest

from harness import PATIENCE_S, SOURCES, Site, free_port

CALLERS = {"nobody": None, "other": "bin", "owner": "daemon", "admin": "sys"}
HELD = {"submit": {"executable": "/bin/true", "initialdir": "/", "hold": True}}
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def anyone(status=200):
    return (status,) * 4


def users(status=200):
    return (401, status, status, status)


def owner_and_admins(status=200):
    return (401, 403, status, status)


def admins(status=200):
    return (401, 403, 403, status)


# A spool is found only among its caller's own.
OWNER_ALONE = (401, 404, 200, 404)

# The route, the statuses in the order of CALLERS, and a body. Names in braces stand for the owner's things.
ROUTES = [
    ("GET /", anyone()),
    ("GET /app.css", anyone()),
    ("GET /app.js", anyone()),
    ("GET /icon.svg", anyone()),
    ("GET /healthz", anyone()),
    ("GET /v1/openapi.json", anyone()),
    ("GET /sign-in?code=none", anyone(403)),
    ("POST /v1/join", (401, 403, 403, 403), {}),
    ("GET /metrics", users()),
    ("GET /v1/activity", users()),
    ("GET /v1/ads", users()),
    ("GET /v1/events", users(101)),
    ("GET /v1/history", users()),
    ("GET /v1/jobs", users()),
    ("GET /v1/jobs/{id}", users()),
    ("GET /v1/jobs/{id}/server", users()),
    ("GET /v1/jobs/{id}/timeline", users()),
    ("GET /v1/jobs/{id}/why", users()),
    ("GET /v1/machines", users()),
    ("GET /v1/node", users()),
    ("GET /v1/nodes", users()),
    ("GET /v1/priorities", users()),
    ("GET /v1/quotas", users()),
    ("GET /v1/route?from={node}&to={member}", users()),
    ("GET /v1/servers", users()),
    ("GET /v1/spools", users()),
    ("GET /v1/tokens", users()),
    ("GET /v1/totals", users()),
    ("GET /v1/workflows/{cluster}", users()),
    ("POST /v1/clusters", users(201)),
    ("POST /v1/jobs", users(201), HELD),
    ("POST /v1/quotas/trial", users(), {"knobs": []}),
    ("POST /v1/sign-in-links", users(201)),
    ("POST /v1/spools", users(201)),
    ("POST /v1/submissions", users(201), {"text": "executable = /bin/true\ninitialdir = /\nhold = true"}),
    ("POST /v1/tokens", users(403)),
    ("GET /v1/spools/{spool}/files", OWNER_ALONE),
    ("GET /v1/spools/{spool}/files/{path}", OWNER_ALONE),
    ("PUT /v1/spools/{spool}/files/{path}", OWNER_ALONE, b"pear"),
    ("DELETE /v1/spools/{spool}", OWNER_ALONE),
    ("GET /v1/jobs/{id}/files", owner_and_admins()),
    ("GET /v1/jobs/{id}/files/{path}", owner_and_admins()),
    ("GET /v1/jobs/{id}/output", owner_and_admins()),
    ("GET /v1/tail?job={id}", owner_and_admins(101)),
    ("GET /v1/terminal?job={id}", (401, 403, 101, 403)),
    ("POST /v1/jobs/{id}/hold", owner_and_admins()),
    ("POST /v1/jobs/{id}/release", owner_and_admins()),
    ("PATCH /v1/jobs/{id}", owner_and_admins(), {"attributes": {"A": 1}}),
    ("DELETE /v1/jobs/{id}", owner_and_admins()),
    ("POST /v1/jobs/actions", owner_and_admins(), {"action": "remove", "select": [{"id": "{id}"}]}),
    ("POST /v1/moves", owner_and_admins(), {"to": "{member}", "select": [{"id": "{id}"}]}),
    ("POST /v1/tokens/revoke", (401, 404, 200, 200), {"token": "{token}"}),
    ("POST /v1/ads", admins(), {"update": [{"MyType": "Note", "Name": "a"}]}),
    ("POST /v1/invitations", admins(201), {"roles": "STARTD"}),
    ("POST /v1/invitations/cancel", admins(), {"code": "{code}"}),
    ("POST /v1/nodes/revoke", admins(), {"node": "{member}"}),
    ("POST /v1/orders", admins(), {"order": "describe"}),
    ("POST /v1/priorities", admins(), {"action": "reset_all_usage"}),
    ("POST /v1/sign-out", users()),
    ("POST /v1/node/stop", admins(202)),
]


class Table(unittest.TestCase):
    def test_every_route_has_a_row(self):
        paths = json.loads((SOURCES / "actors/gateway/openapi.json").read_text())["paths"]
        described = [f"{method.upper()} {path}" for path in paths for method in paths[path]]
        described = [route for route in described if not route.startswith("PARAMETERS")]
        self.assertCountEqual([row[0].partition("?")[0] for row in ROUTES], described)


@unittest.skipUnless(os.geteuid() == 0, "only a node with root serves several users")
class Callers(unittest.TestCase):
    def setUp(self):
        knobs = "DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD\nSTART = false\nSCHEDD_INDEX = 1\n"
        knobs += f"COLLECTOR_HOST = 127.0.0.1:{free_port()}\nALLOW_ADMINISTRATOR = root@*, sys@*\n"
        self.site = Site(self, knobs)
        node = subprocess.Popen(["troupe", "node"], cwd=self.site.folder, env=self.site.environment)
        self.addCleanup(node.wait, PATIENCE_S)
        self.addCleanup(node.terminate)
        self.site.until("troupe token")
        self.member = None
        self.node = self.site.request("GET", "/v1/node").json()["id"]
        self.tokens = {caller: self.token_of(account) for caller, account in CALLERS.items() if account}

    def token_of(self, account):
        line = ["setpriv", f"--reuid={account}", "troupe", "token"]
        return subprocess.check_output(line, cwd="/", env=self.site.environment, text=True).strip()

    def invite(self, role):
        return self.site.request("POST", "/v1/invitations", {"roles": role}, local=True).json()["code"]

    def as_owner(self, method, target, body=None):
        answer = self.site.request(method, target, body)
        self.assertLess(answer.status, 300, answer.body)
        return answer.json()

    def make(self, name, route):
        """Something new for each call, so that no caller finds what the one before has changed."""
        if name in ("spool", "id"):
            spool = self.as_owner("POST", "/v1/spools")["spool"]
            self.as_owner("PUT", f"/v1/spools/{spool}/files/fruit", b"apple")
            if name == "spool":
                return spool
            text = f"executable = /bin/true\noutput = out\nhold = {route.endswith('release')}"
            return f"{self.as_owner('POST', '/v1/submissions', {'text': text, 'spool': spool})['cluster']}.0"
        if name == "cluster":
            self.site.write("w.dag", "JOB a {\nexecutable = /bin/true\n}\n")
            self.site.run("troupe q -af DAGNodeName | grep -x a || troupe submit_dag w.dag")
            self.site.until("troupe q -af DAGNodeName | grep -x a")
            return self.site.run("troupe q -constraint 'DAGNodeName == \"a\"' -af DAGManJobId").strip()
        if name == "code":
            return self.invite("STARTD")
        if name == "token":
            return self.token_of("daemon")
        return {"node": self.node, "member": self.member, "path": "fruit"}[name]

    def status(self, caller, route, upgrades, body=None):
        def fill(text):
            return re.sub(r"\{(\w+)\}", lambda found: self.make(found[1], route), text)

        method, target = fill(route).split()
        headers = UPGRADE.copy() if upgrades else {}
        if CALLERS[caller]:
            token = self.token_of(CALLERS[caller]) if route == "POST /v1/sign-out" else self.tokens[caller]
            headers["Authorization"] = f"Bearer {token}"
        sent = fill(json.dumps(body)).encode() if isinstance(body, dict) else body
        answer = self.site.request(method, target, sent, headers=headers)
        # A command on many jobs counts its refusals.
        return 403 if b'"changed":0,"denied":1' in answer.body else answer.status

    def test_each_route_as_each_caller(self):
        second = Site(self, f"JOIN_CODE = {self.invite('SCHEDD')}\nSCHEDD_NAME = second\nSCHEDD_INDEX = 2")
        second.start()
        self.member = second.request("GET", "/v1/node").json()["id"]
        self.site.until("troupe status -schedd -af Name | grep second")
        for route, expected, *body in ROUTES:
            with self.subTest(route):
                found = tuple(self.status(caller, route, 101 in expected, *body) for caller in CALLERS)
                self.assertEqual(found, expected)

    def test_no_way_of_reading_shows_another_user_s_environment(self):
        job = {"submit": HELD["submit"] | {"environment": "SECRET=tangerine"}}
        cluster = self.as_owner("POST", "/v1/jobs", job)["cluster"]
        targets = (
            f"/v1/jobs/{cluster}.0",
            "/v1/jobs?projection=Environment,Env",
            "/v1/jobs?constraint=regexp(%22tangerine%22,Environment)",
        )
        for caller in ("other", "owner", "admin"):
            headers = {"Authorization": f"Bearer {self.tokens[caller]}"}
            for target in targets:
                answer = self.site.request("GET", target, headers=headers)
                self.assertEqual(answer.status, 200)
                self.assertEqual(b"tangerine" in answer.body, caller != "other", target)


if __name__ == "__main__":
    unittest.main()
