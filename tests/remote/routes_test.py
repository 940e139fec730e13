"""Spools, submit files, output and WebSockets, through stock clients."""

import base64
import json
import os
import pwd
import random
import subprocess
import unittest
from pathlib import Path

import websockets.exceptions
from gateways import (
    ALL_ROLES,
    Caller,
    Gateway,
    converse,
    for_whole_class,
    next_message,
    own_ports,
    until_exists,
)
from harness import PATIENCE_S, Site, free_port

MIB = 1 << 20
HELD = "executable = /bin/true\nhold = true\n"


class Routes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.pool = Gateway(for_whole_class(cls), "SPOOL_QUOTA_BYTES = 32 MB")

    def refused(self, status, words, method, route, **options):
        answer = self.pool.call(method, route, **options)
        self.assertEqual(answer.status_code, status, answer.text)
        self.assertIn(words, answer.json()["error"])
        return answer.json()

    def listing(self, route):
        return {each["name"]: each["result"] for each in self.pool.ok("GET", route).json()["files"]}

    def test_a_large_file_goes_up_and_comes_down_in_pieces(self):
        content = random.Random(1).randbytes(5 * MIB + 3)
        spool = self.pool.spool()
        self.addCleanup(self.pool.ok, "DELETE", f"/v1/spools/{spool}")
        route = f"/v1/spools/{spool}/files/a b/é%25.bin"
        for body in (content, iter([content[:MIB], content[MIB:]])):
            self.assertEqual(self.pool.ok("PUT", route, data=body).json(), {"size": len(content)})
        whole = self.pool.ok("GET", route)
        self.assertTrue(whole.content == content)
        self.assertEqual(whole.headers["Content-Security-Policy"], "sandbox")
        part = self.pool.ok("GET", route, params={"offset": 7, "length": 3 * MIB})
        self.assertTrue(part.content == content[7:][: 3 * MIB])
        self.assertEqual(self.pool.ok("GET", route, params={"offset": 99 * MIB}).content, b"")
        self.assertEqual(self.listing(f"/v1/spools/{spool}/files"), {"a b/é%.bin": False})

    def test_an_upload_resumes_and_appears_only_when_it_is_whole(self):
        files = f"/v1/spools/{self.pool.spool({'f': b'old'})}/files"
        self.pool.ok("PUT", f"{files}/f?more=true", data=b"abc")
        self.assertEqual(self.pool.ok("GET", f"{files}/f").content, b"old")
        self.assertEqual(self.refused(409, "past", "PUT", f"{files}/f?offset=9", data=b"x")["size"], 3)
        for _ in range(2):
            self.pool.ok("PUT", f"{files}/f?offset=3&executable=true", data=b"def")
        self.assertEqual(self.pool.ok("GET", f"{files}/f").content, b"abcdef")
        listed = self.pool.ok("GET", files).json()["files"]
        self.assertEqual(listed, [{"name": "f", "size": 6, "executable": True, "result": False}])

    def test_bad_paths_and_parameters(self):
        made = self.pool.ok("POST", "/v1/spools").json()
        files = f"/v1/spools/{made['spool']}/files"
        for path in ("..%2Fx", "a//b", "a%2F.%2Fb", ".troupe-uploads", "a%00b", "x" * 300):
            self.refused(400, "", "PUT", f"{files}/{path}", data=b"x")
        self.pool.ok("PUT", f"{files}/folder/")
        self.refused(409, "Is a directory", "PUT", f"{files}/folder", data=b"x")
        self.refused(409, "Is a directory", "GET", f"{files}/folder")
        self.refused(404, "No such file", "GET", f"{files}/absent")
        self.refused(400, "true or false", "PUT", f"{files}/f?more=perhaps")
        self.refused(400, "whole number", "GET", f"{files}/f?offset=-1")
        self.refused(404, "no spool", "GET", f"/v1/spools/{'0' * 32}/files")
        self.pool.run(f"cd {made['folder']}; ln -s ~/troupe.conf link; ln -s ~ home; mkfifo fifo")
        self.assertEqual(self.listing(files), {})
        self.refused(404, "link", "GET", f"{files}/link")
        self.refused(409, "home", "GET", f"{files}/home/troupe.conf")
        self.refused(409, "fifo", "GET", f"{files}/fifo")

    def test_a_long_listing_comes_in_pages(self):
        made = self.pool.ok("POST", "/v1/spools").json()
        self.addCleanup(self.pool.ok, "DELETE", f"/v1/spools/{made['spool']}")
        self.pool.run(f"cd {made['folder']}; seq -w 10002 | xargs touch")
        first = self.pool.ok("GET", f"/v1/spools/{made['spool']}/files").json()
        self.assertEqual((len(first["files"]), first["next"]), (10000, "10000"))
        rest = self.listing(f"/v1/spools/{made['spool']}/files?after=10000")
        self.assertEqual(rest, {"10001": True, "10002": True})

    def test_the_quota(self):
        first, second = self.pool.spool({"big": bytes(20 * MIB)}), self.pool.spool()
        self.addCleanup(self.pool.ok, "DELETE", f"/v1/spools/{second}")
        route = f"/v1/spools/{second}/files/big"
        self.refused(413, "SPOOL_QUOTA_BYTES", "PUT", route, data=bytes(20 * MIB))
        self.refused(413, "SPOOL_QUOTA_BYTES", "PUT", route, data=iter([bytes(MIB)] * 20))
        self.assertEqual(self.listing(f"/v1/spools/{second}/files"), {})
        spools = self.pool.ok("GET", "/v1/spools").json()
        self.assertTrue(20 * MIB < spools["used"] <= spools["quota"] == 32 * MIB, spools)
        self.pool.ok("DELETE", f"/v1/spools/{first}")
        self.pool.ok("PUT", route, data=bytes(20 * MIB))

    def test_a_path_and_a_stranger_s_body_have_limits(self):
        files = f"/v1/spools/{self.pool.spool()}/files"
        longest = ("d" * 200 + "/") * 10 + "f" * 38
        self.pool.ok("PUT", f"{files}/{longest}", data=b"x")
        self.refused(400, "at most 2048 bytes", "PUT", f"{files}/{longest}f", data=b"x")
        self.pool.ok("GET", "/healthz", data=bytes(65536))
        self.refused(413, "limit of 65536 bytes", "POST", "/v1/join", data=bytes(65537))

    def test_a_message_past_the_limit_closes_its_websocket(self):
        request = json.dumps({"method": "GET", "path": "/v1/totals"})

        async def talk():
            async with self.pool.socket("/v1/events?owners=nobody") as socket:
                await socket.send(request.ljust(4 * MIB))
                self.assertEqual((await next_message(socket))["status"], 200)
                with self.assertRaises(websockets.exceptions.ConnectionClosedError):
                    await socket.send(request.ljust(4 * MIB + 1))
                    await socket.recv()

        converse(talk)

    def test_a_submit_file_reads_only_so_much_of_its_spool(self):
        made = self.pool.ok("POST", "/v1/spools").json()
        self.addCleanup(self.pool.ok, "DELETE", f"/v1/spools/{made['spool']}")
        self.pool.run(f"cd {made['folder']}; seq 101 | xargs touch; truncate -s {64 * MIB + 1} large")

        def including(names):
            text = "".join(f"include : {name}\n" for name in names) + HELD + "queue"
            return {"text": text, "spool": made["spool"], "dry_run": True}

        self.pool.ok("POST", "/v1/submissions", json=including(range(1, 101)))
        for names in (range(1, 102), ["large"]):
            self.refused(400, "100 files and 64 MiB", "POST", "/v1/submissions", json=including(names))

    def test_costly_file_names_are_refused(self):
        endless = 'regexp("(a+)+b", "' + "a" * 60 + '!b")'
        body = {"text": f"{HELD}+UserLog = {endless}\nqueue 20", "spool": self.pool.spool()}
        self.refused(400, "5000 steps for each job", "POST", "/v1/submissions", json=body)

    def test_a_submit_file_runs_from_its_spool(self):
        inputs = {"up.sh": b"#!/bin/sh\ntr a-z A-Z < $1; echo made > $1.new", "in/a": b"a\n", "in/b": b"b\n"}
        spool = self.pool.spool(inputs | {"common": b"executable = up.sh\r\n"})
        text = (
            "\ufeffinclude : common\r\narguments = $Fnx(f)\r\ntransfer_input_files = $(f)\r\n"
            "output = out/$(Cluster).$(Process)\r\nqueue f matching files in/*"
        )
        body = {"text": text, "spool": spool}
        dry = self.pool.ok("POST", "/v1/submissions", json=body | {"dry_run": True})
        self.assertEqual((dry.status_code, dry.json()), (200, {"count": 2, "warnings": []}))
        first, again = (
            self.pool.ok("POST", "/v1/submissions", json=body, headers={"Idempotency-Key": spool}).json()
            for _ in range(2)
        )
        self.assertEqual(first, again)
        cluster = first["cluster"]
        self.pool.run(f"troupe watch {cluster}")
        results = [name for name, result in self.listing(f"/v1/jobs/{cluster}/files").items() if result]
        self.assertEqual(results, ["a.new", "b.new", f"out/{cluster}.0", f"out/{cluster}.1"])
        self.assertEqual(self.pool.ok("GET", f"/v1/jobs/{cluster}.0/files/out/{cluster}.1").text, "B\n")

    def test_a_submit_file_sees_nothing_else_and_errs_at_its_line(self):
        spool = self.pool.spool({"rows": b"1\n2\n"})
        for line, words in {
            "include : ../../../../troupe.conf": "only its spool",
            "include : absent": "no such file",
            "include command : /bin/true": "cannot run",
            "arguments = $ENV(HOME)": "environment",
            "getenv = true": "environment",
            "queue x from -": "no file",
            "queue x matching /bin/*": "only its spool",
            "transfer_input_files = rows, absent": "no file 'absent'",
            "input = absent": "no file 'absent'",
            "executable = absent": "no file 'absent'",
            "request_memory = (": "request_memory",
        }.items():
            with self.subTest(line):
                body = {"text": f"{HELD}{line}\nqueue", "spool": spool, "name": "a.sub"}
                self.assertEqual(self.refused(400, words, "POST", "/v1/submissions", json=body)["line"], 3)
        self.refused(400, "only its spool", "POST", "/v1/submissions", json={"text": "queue x from rows"})
        self.refused(400, "no job", "POST", "/v1/submissions", json={"text": HELD + "queue 0"})
        self.refused(400, "true or false", "POST", "/v1/submissions", json={"text": HELD, "dry_run": "no"})
        self.refused(404, "no spool", "POST", "/v1/submissions", json={"text": HELD, "spool": "../x"})

        cluster = self.pool.submit(HELD + "queue x from rows", spool=spool)
        self.refused(409, "in the queue", "DELETE", f"/v1/spools/{spool}")
        self.refused(409, "no output file", "GET", f"/v1/jobs/{cluster}.1/output")
        self.refused(409, "no spool", "GET", f"/v1/jobs/{self.pool.submit(HELD + 'queue')}/files")

    def test_a_tail_waits_follows_restarts_and_ends(self):
        steps = [self.pool.folder / name for name in ("tail.1", "tail.2")]
        script = f"#!/bin/sh\nprintf 'a\\303'; {until_exists(steps[0])}\nprintf '\\251\\377'; echo e >&2\n"
        spool = self.pool.spool({"job": (script + until_exists(steps[1]) + "; printf z").encode()})
        text = "executable = job\noutput = o\nerror = e\nhold = true\nqueue"
        job = f"{self.pool.submit(text, spool=spool)}.0"

        async def read_until(socket, wanted):
            text = ""
            while text != wanted:
                text += (await next_message(socket))["text"]
                self.assertTrue(wanted.startswith(text), text)

        async def talk():
            async with self.pool.socket(f"/v1/tail?job={job}&offset=-100") as socket:
                self.pool.ok("POST", f"/v1/jobs/{job}/release")
                await read_until(socket, "a")
                steps[0].touch()
                await read_until(socket, "é\ufffd")
                end = self.pool.ok("GET", f"/v1/jobs/{job}/output?offset=-1")
                told = [end.headers[f"Troupe-{name}"] for name in ("Offset", "Size", "State", "Attempt")]
                self.assertEqual((end.content, told), (b"\xff", ["3", "4", "running", "1"]))
                self.pool.run(f"troupe hold {job} && troupe release {job}")
                self.assertEqual(await next_message(socket), {"event": "restart"})
                steps[1].touch()
                await read_until(socket, "aé\ufffdz")
                self.assertEqual(await next_message(socket), {"event": "end"})
            with self.assertRaises(websockets.exceptions.InvalidStatusCode) as refusal:
                await self.pool.socket("/v1/tail?job=999999.0")
            self.assertEqual(refusal.exception.status_code, 404)

        converse(talk)
        self.assertEqual(self.pool.ok("GET", f"/v1/jobs/{job}/output?stream=error").text, "e\n")

    def test_a_terminal_serves_a_client_that_ignores_the_window(self):
        cluster = self.pool.submit("shell = sleep 100\nqueue", spool=self.pool.spool())
        self.pool.run(f"troupe ssh -auto-retry {cluster} true")

        async def talk():
            async with self.pool.socket(f"/v1/terminal?job={cluster}.0") as socket:
                await socket.send(json.dumps({"action": "open", "command": "wc -c; exit 5"}))
                for _ in range(3):
                    await socket.send(json.dumps({"action": "input", "data": "AAAA" * (MIB // 4)}))
                await socket.send(json.dumps({"action": "eof"}))
                events = {}
                while "exit" not in events:
                    message = await next_message(socket)
                    events[message["event"]] = message
                self.assertEqual(int(base64.b64decode(events["stdout"]["data"])), 9 * MIB // 4)
                self.assertEqual(events["exit"]["status"], 5)

        converse(talk)
        self.pool.run(f"troupe rm {cluster}")

    def test_filtered_events_and_requests_on_one_socket(self):
        cluster = self.pool.submit(HELD + "queue 2")
        token = self.pool.run("troupe token").strip()
        caller = Caller(self.pool.url, token, self.pool.authority)

        async def talk():
            async with caller.socket(f"/v1/events?ids={cluster}.1&events=Removed") as socket:
                events = []

                async def ask(request):
                    await socket.send(request if isinstance(request, str) else json.dumps(request))
                    while (message := await next_message(socket))["event"] != "reply":
                        events.append((message.get("job"), message["event"]))
                    return message

                body = {"submit": {"executable": "/bin/true", "hold": True}}
                request = {
                    "id": "x",
                    "method": "POST",
                    "path": "/v1/jobs",
                    "body": body,
                    "idempotency_key": "k",
                }
                first = await ask(request)
                self.assertEqual((first["id"], first["status"], first), ("x", 201, await ask(request)))
                for bad in ("{", {"method": "POST", "path": "/v1/node/stop"}, {"method": "GET"}):
                    self.assertEqual((await ask(bad))["status"], 400)
                self.assertEqual((await ask({"method": "GET", "path": "/v1/jobs/999999.0"}))["status"], 404)
                await ask(
                    {"method": "PATCH", "path": f"/v1/jobs/{cluster}", "body": {"attributes": {"A": 1}}}
                )
                removed = await ask({"id": 7, "method": "DELETE", "path": f"/v1/jobs/{cluster}"})
                self.assertEqual((removed["id"], removed["body"]["results"][0]["changed"]), (7, 2))
                if not events:
                    message = await next_message(socket)
                    events.append((message["job"], message["event"]))
                self.assertEqual(events, [(f"{cluster}.1", "removed")])

                self.pool.run(f"troupe token --revoke {token}")
                await socket.send(json.dumps({"method": "GET", "path": "/v1/totals"}))
                self.assertIn("revoked", await socket.recv())
            with self.assertRaises(websockets.exceptions.InvalidStatusCode):
                await self.pool.socket("/v1/events?events=finished")

        converse(talk)


class Knobs(unittest.TestCase):
    def test_a_dry_run_leaves_the_site_s_requirements_to_the_submission(self):
        pool = Gateway(self, "SUBMIT_REQUIREMENT_NAMES = Never\nSUBMIT_REQUIREMENT_Never = false")
        body = {"text": HELD + "queue", "spool": pool.spool()}
        self.assertEqual(pool.ok("POST", "/v1/submissions", json=body | {"dry_run": True}).json()["count"], 1)
        self.assertIn("Never", pool.call("POST", "/v1/submissions", json=body).json()["error"])

    def test_requests_past_the_rate_are_refused(self):
        pool = Gateway(self, "GATEWAY_MAX_REQUEST_RATE = 1")
        answers = (pool.call("GET", "/v1/totals") for _ in range(100))
        refusal = next(answer for answer in answers if not answer.ok)
        self.assertEqual((refusal.status_code, refusal.headers["Retry-After"]), (429, "1"))
        self.assertIn("GATEWAY_MAX_REQUEST_RATE", refusal.json()["error"])


class Housekeeping(unittest.TestCase):
    def test_a_spool_expires_once_no_job_uses_it(self):
        pool = Gateway(self, "SPOOL_LIFETIME = 3600")
        used = pool.spool({"in": b"x"})
        cluster = pool.submit(HELD + "queue", spool=used)
        unused = pool.spool({"deep/down/in": b"x"})
        pool.run("echo 'SPOOL_LIFETIME = 1' >> troupe.conf && troupe reconfig")
        pool.until(f"troupe spools > listed && ! grep {unused} listed")
        self.assertEqual(pool.ok("GET", f"/v1/spools/{used}/files/in").text, "x")
        pool.run(f"troupe rm {cluster}")
        pool.until("troupe spools | grep '^0 spool'")

    @unittest.skipUnless(os.geteuid() == 0, "only a node with root has several users")
    def test_files_are_opened_with_their_owners_rights(self):
        port = free_port()
        site = Site(self, ALL_ROLES + own_ports(port))
        troupe = site.run("command -v troupe").strip()
        node = subprocess.Popen([troupe, "node"], env=site.environment)
        self.addCleanup(node.wait, PATIENCE_S)
        self.addCleanup(node.terminate)
        site.until("troupe token")

        def caller(user):
            token = subprocess.check_output([troupe, "token"], env=site.environment, user=user, text=True)
            return Caller(
                f"https://127.0.0.1:{port}", token.strip(), site.local_dir / "identity/authority.pem"
            )

        owner, other, admin = caller("daemon"), caller("bin"), caller("root")
        made = owner.ok("POST", "/v1/spools").json()
        folder = Path(made["folder"])
        owner.ok("PUT", f"/v1/spools/{made['spool']}/files/in", data=b"mine")
        self.assertEqual((folder / "in").stat().st_uid, pwd.getpwnam("daemon").pw_uid)
        cluster = owner.submit("executable = /bin/cat\ninput = in\noutput = out\nqueue", spool=made["spool"])
        site.run(f"troupe watch {cluster}")
        for route in (f"/v1/jobs/{cluster}.0/output", f"/v1/jobs/{cluster}/files/out"):
            self.assertEqual([each.ok("GET", route).text for each in (owner, admin)], ["mine", "mine"])
            self.assertEqual(other.call("GET", route).status_code, 403)
        self.assertEqual(other.call("GET", f"/v1/spools/{made['spool']}/files/in").status_code, 404)
        self.assertEqual(other.ok("GET", "/v1/spools").json()["spools"], [])

        fetch = [troupe, "transfer_data", str(cluster)]
        refused = subprocess.run(fetch, env=site.environment, cwd=site.folder, capture_output=True, text=True)
        self.assertIn("-into", refused.stderr)

        private = site.folder / "private"
        private.touch(0o600)
        (folder / "out").unlink()
        (folder / "out").symlink_to(private)
        self.assertEqual(owner.call("GET", f"/v1/jobs/{cluster}.0/output").status_code, 403)


if __name__ == "__main__":
    unittest.main()
