"""Calls every route of a real pool, and holds the requests and the replies against /v1/openapi.json."""

import base64
import re
import unittest
from typing import Any

import jsonschema
from harness import Reply, Site, free_port

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": base64.b64encode(bytes(16)).decode(),
}


def closed(part: Any) -> Any:
    """The document lets later releases add keys. This release must send none that it leaves out."""
    if isinstance(part, list):
        return [closed(each) for each in part]
    if not isinstance(part, dict):
        return part
    strictness = {"additionalProperties": False} if "properties" in part else {}
    return {key: closed(value) for key, value in part.items()} | strictness


class Api(unittest.TestCase):
    def setUp(self) -> None:
        knobs = (
            "DAEMON_LIST = COLLECTOR NEGOTIATOR SCHEDD STARTD\nUID_DOMAIN = example.org\nSCHEDD_INDEX = 0\n"
        )
        self.site = Site(self, f"{knobs}COLLECTOR_HOST = 127.0.0.1:{free_port()}")
        self.site.start()
        self.document = closed(self.site.request("GET", "/v1/openapi.json", headers={}).json())
        self.answered: set[tuple[str, str]] = set()

    def validate(self, value: Any, described: dict[str, Any]) -> None:
        schema = described["content"]["application/json"]["schema"] | {
            "components": self.document["components"]
        }
        faults = jsonschema.Draft202012Validator(schema).iter_errors(value)
        self.assertEqual([f"{each.json_path}: {each.message}" for each in faults], [], value)

    def hold_against(self, method: str, target: str, body: Any, reply: Reply) -> None:
        def fits(template: str) -> bool:
            pattern = re.sub(r"\{\w+\}", "[^/]+", template.replace("{path}", ".+"))
            return re.fullmatch(pattern, target.partition("?")[0]) is not None

        templates: list[str] = list(self.document["paths"])
        template = min(filter(fits, templates), key=lambda each: each.count("{"))
        operation = self.document["paths"][template][method.lower()]
        if not isinstance(body, bytes | None):
            self.validate(body, operation["requestBody"])
        if reply.status < 400:
            self.answered.add((method.lower(), template))
            described = operation["responses"][str(reply.status)]
        else:
            described = self.document["components"]["responses"]["Error"]
        for header in described.get("headers", {}):
            self.assertIn(header, reply.headers)
        if "content" in described:
            self.assertIn(reply.headers.get_content_type(), described["content"], target)
        if "application/json" in described.get("content", {}):
            self.validate(reply.json(), described)

    def call(self, line: str, body: Any = None, status: int = 200, **options: Any) -> Any:
        method, target = line.split()
        reply = self.site.request(method, target, body, **options)
        self.assertEqual(reply.status, status, f"{line}: {reply.body!r}")
        self.hold_against(method, target, body, reply)
        return reply.json() if reply.body.startswith(b"{") else reply.body

    def jobs(self) -> None:
        form = {"executable": "/bin/echo", "initialdir": str(self.site.folder), "requirements": "false"}
        cluster = self.call("POST /v1/jobs", {"submit": form, "items": [{"n": 1}], "queue": 3}, 201)[
            "cluster"
        ]
        reserved = self.call("POST /v1/clusters", status=201)["cluster"]
        ad = {"Cmd": "/bin/true", "Iwd": str(self.site.folder), "JobUniverse": 5, "Requirements": False}
        self.call("POST /v1/jobs", {"cluster_ad": ad, "jobs": [{}], "cluster": reserved}, 201)
        job = f"/v1/jobs/{cluster}.0"
        self.call(f"GET {job}/why")
        self.call(f"POST {job}/hold", {"reason": "lunch", "subcode": 1})
        self.call(f"POST {job}/hold", status=409)
        self.call(f"PATCH {job}", {"attributes": {"Project": "tides"}})
        self.call(f"POST {job}/release")
        self.call(
            "POST /v1/jobs/actions", {"action": "adjust_priority", "by": 1, "select": [{"id": str(cluster)}]}
        )
        self.call(f"DELETE {job}", {"reason": "done"})
        self.assertIsNotNone(self.call("GET /v1/jobs?limit=1")["next"])
        self.assertTrue(self.call("GET /v1/history")["jobs"])
        self.assertTrue(self.call(f"GET {job}/timeline")["events"])
        for target in (job, "/v1/totals", "/v1/activity"):
            self.call(f"GET {target}")
        self.call("GET /v1/jobs/999.0", status=404)
        self.call("GET /v1/jobs", status=401, headers={})
        self.call("GET /v1/events", status=101, local=True, headers=UPGRADE)

    def workflow(self) -> None:
        self.site.write("node.sub", "executable = /bin/true\nrequirements = false\nqueue")
        self.site.write("flow.dag", "JOB a node.sub\nJOB b node.sub\nPARENT a CHILD b\n")
        self.site.run("troupe submit_dag flow.dag")
        self.site.until("troupe q -af DAGNodeName | grep -x a")
        cluster = self.site.run("troupe q -constraint IsWorkflow -af ClusterId").strip()
        self.assertTrue(self.call(f"GET /v1/workflows/{cluster}")["dependencies"])

    def files(self) -> None:
        spool = self.call("POST /v1/spools", status=201)["spool"]
        self.call(f"PUT /v1/spools/{spool}/files/in/words", b"pear\n")
        self.call(f"PUT /v1/spools/{spool}/files/late?offset=9", b"pear\n", 409)
        text = "executable = /bin/cat\ninput = in/words\noutput = out\nqueue"
        self.call("POST /v1/submissions", {"text": "queue x in (", "spool": spool}, 400)
        self.call("POST /v1/submissions", {"text": text, "spool": spool, "dry_run": True})
        job = f"{self.call('POST /v1/submissions', {'text': text, 'spool': spool}, 201)['cluster']}.0"
        self.site.run(f"troupe watch {job}")
        self.call(f"GET /v1/jobs/{job}/timeline")
        for folder in (f"/v1/spools/{spool}/files", f"/v1/jobs/{job}/files"):
            self.assertTrue(self.call(f"GET {folder}")["files"])
            self.assertEqual(self.call(f"GET {folder}/out"), b"pear\n")
        self.assertEqual(self.call(f"GET /v1/jobs/{job}/output"), b"pear\n")
        self.call(f"GET /v1/tail?job={job}", status=101, local=True, headers=UPGRADE)
        as_owner = {"Authorization": f"Bearer {self.site.token}"}
        self.call(f"GET /v1/terminal?job={job}", status=101, headers=UPGRADE | as_owner)
        self.assertTrue(self.call("GET /v1/spools")["spools"])
        self.call(f"DELETE /v1/spools/{spool}")

    def shares(self) -> None:
        self.call("GET /v1/quotas")
        self.call("POST /v1/quotas/trial", {"knobs": [{"name": "GROUP_NAMES", "value": "lab"}]})
        self.call("POST /v1/priorities", {"action": "set_factor", "submitter": "ada@example.org", "value": 2})
        self.assertTrue(self.call("GET /v1/priorities")["accounts"])

    def pool(self) -> None:
        self.assertTrue(self.call("GET /v1/machines")["machines"])
        self.call("POST /v1/ads", {"update": [{"MyType": "Tide", "Name": "high"}]})
        self.assertTrue(self.call("GET /v1/ads?type=Tide")["machines"])
        self.call("POST /v1/orders", {"order": "describe"})
        code = self.call("POST /v1/invitations", {"roles": "STARTD", "uses": 2}, 201)["code"]
        self.call("POST /v1/invitations/cancel", {"code": code})
        self.call("POST /v1/join", b"{}", 403)
        member = self.site.member("SCHEDD --uid-domain example.org", "SCHEDD_NAME = second\nSCHEDD_INDEX = 1")
        other = member.request("GET", "/v1/node").json()["id"]
        self.assertEqual(len(self.call("GET /v1/nodes")["nodes"]), 2)
        self.call(f"GET /v1/route?from={other}&to={self.call('GET /v1/node')['id']}")
        self.servers(member)
        self.call("POST /v1/nodes/revoke", {"node": other})

    def servers(self, second: Site) -> None:
        self.site.until("troupe status -schedd -af Name | grep second")
        self.assertEqual(len(self.call("GET /v1/servers")["servers"]), 2)
        cluster = self.site.run("troupe submit -terse", "executable = /bin/true\nhold = true\nqueue 2").split(
            "."
        )[0]
        self.call("POST /v1/moves", {"select": [{"id": f"{cluster}.1"}], "to": "second"})
        self.assertRegex(self.call(f"GET /v1/jobs/{cluster}.1/server")["name"], "^second")
        there = {"Troupe-Server": "second", "Troupe-Forward": "no"}
        self.assertTrue(self.call(f"GET /v1/jobs?ids={cluster}", local=True, headers=there)["shared"])
        second.run("troupe stop")
        self.assertTrue(self.call(f"GET /v1/jobs?ids={cluster}")["missing"])
        self.call(f"GET /v1/jobs/{cluster}.1", status=502)
        elsewhere = self.site.member("STARTD").request("GET", "/v1/totals")
        self.assertEqual(elsewhere.status, 421)
        self.hold_against("GET", "/v1/totals", None, elsewhere)

    def access(self) -> None:
        token = self.call("POST /v1/tokens", {"lifetime": 60}, 201, local=True)
        self.assertTrue(self.call("GET /v1/tokens")["tokens"])
        self.call("POST /v1/tokens/revoke", {"token": token["id"]}, local=True)
        link = self.call("POST /v1/sign-in-links", status=201)["url"]
        self.call(f"GET /{link.split('/', 3)[3]}", status=303, headers={})
        self.call("POST /v1/sign-out")
        for target in ("/", "/app.js", "/app.css", "/icon.svg", "/healthz", "/v1/openapi.json"):
            self.call(f"GET {target}", headers={})
        self.call("GET /metrics", local=True)
        self.call("POST /v1/node/stop", status=202, local=True)

    def test_every_route(self) -> None:
        for area in (self.jobs, self.workflow, self.files, self.shares, self.pool, self.access):
            area()
        described = {(method, path) for path, methods in self.document["paths"].items() for method in methods}
        # Only `troupe node` can read the secret in an invitation's code.
        self.assertEqual(described - self.answered, {("post", "/v1/join")})


if __name__ == "__main__":
    unittest.main()
