"""Input past each limit of docs/limits.md, given to programs whose memory and CPU time are capped."""

import contextlib
import os
import resource
import socket
import unittest
from urllib.parse import quote

from harness import Site, free_port

MEMORY_BYTES = 2 << 30
CPU_SECONDS = 60
JOB = "executable = /bin/true\nhold = true\n"
WIDE = "".join(f"+A{number} = 1\n" for number in range(2000))
ENDLESS = 'regexp("(a+)+b", "' + "a" * 60 + '!b")'


def doubling(first, levels):
    return f"m0 = {first}\n" + "".join(f"m{n + 1} = $(m{n})$(m{n})\n" for n in range(levels))


def eight_mib_in(name):
    return f"{name} = {'x' * 1024}\n" + f"{name} = $({name})$({name})\n" * 13


def setUpModule():
    """Every process that a test starts inherits these."""
    # A sanitizer reserves terabytes of addresses.
    if "TROUPE_SANITIZED" not in os.environ:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


@unittest.skipIf("TROUPE_SANITIZED" in os.environ, "a sanitized program takes minutes to reach these limits")
class Files(unittest.TestCase):
    def setUp(self):
        self.site = Site(self, "DAEMON_LIST = MASTER SCHEDD")

    def check(self, line, cases):
        for text, cause in cases:
            with self.subTest(cause):
                done = self.site.attempt(f"cat > given; {line}", text)
                self.assertEqual(done.returncode, 1, done.stderr[:1000])
                self.assertIn(cause, done.stderr)
                self.assertLess(len(done.stderr), 2000)

    def test_ads(self):
        self.check(
            "troupe classad_eval -file given a",
            [
                ("a = " + "(" * 100_000, "nested more than 500"),
                ('{"a":' * 100_000, "nested more than 500"),
            ],
        )

    def test_evaluation(self):
        for step, levels in (("strcat(a{0}, a{0})", 80), ("a{0} + a{0}", 80), ("a{0}", 2000)):
            ladder = "a0 = 1\n" + "".join(f"a{n + 1} = {step.format(n)}\n" for n in range(levels))
            shown = self.site.run(f"cat > given; troupe classad_eval -quiet -file given a{levels}", ladder)
            self.assertEqual(shown, "error\n", step)

    def test_patterns(self):
        groups = "^(a|b)*$" + "()" * 500
        for pattern, letters, result in (
            ("a" * 7000, 7000, "true"),
            ("a" * 9000, 9000, "error"),
            (groups, 100, "true"),
            (groups, 5000, "error"),
            ("(a+)+b|c", 60, "error"),
        ):
            ad = f'a = regexp("{pattern}", "{"a" * letters}")'
            shown = self.site.run("cat > given; troupe classad_eval -quiet -file given a", ad)
            self.assertEqual(shown, result + "\n", (len(pattern), letters))

    def test_configuration(self):
        self.check(
            "TROUPE_CONFIG=given troupe config_val A",
            [
                ("A = $(B)\nB = $(A)", "more than 200 macros deep"),
                ("A = " + "$(" * 100_000, "nest deeper than the limit of 200"),
                (doubling("x" * 10_000, 40) + "A = $(m40)", "limit of 16 MiB"),
                (doubling("$(none)", 40) + "A = $(m40)", "limit of 1000000 references"),
                ("A = x\n" + "A = $(A)$(A)\n" * 40, "limit of 16 MiB"),
                (doubling("$EVAL(1)", 14) + "A = $(m14)", "limit of 1000000 references"),
                ("".join(eight_mib_in(f"A{n}") for n in range(33)), "grow by more than the limit of 256 MiB"),
                ("include : given", "deeper than the limit of 20"),
                ("include : /dev/null\n" * 10_002, "more includes than the limit of 10000"),
                ("include : /dev/zero", "limit of 268435456 bytes"),
            ],
        )

    def test_submit_files(self):
        self.check(
            "troupe submit -dry-run /dev/null given",
            [
                (JOB + "queue 2000000000", "MAX_JOBS_PER_SUBMISSION allows 1000000"),
                (JOB + "queue 600000 in (a, b)", "MAX_JOBS_PER_SUBMISSION allows 1000000"),
                (JOB + doubling("x" * 10_000, 40) + "arguments = $(m40)\nqueue", "limit of 16 MiB"),
                (JOB + "queue\n" + WIDE + "queue 999999", "limit of 40000000 attributes"),
                (JOB + "requirements = " + "!" * 100_000 + "true\nqueue", "nested more than 500"),
                (JOB + eight_mib_in("A") + "description = $(A)$(Step)\nqueue 70", "more than 512 MiB"),
                (JOB + eight_mib_in("A") + "A = $(A)\n" * 100_000, "limit of 100000000 steps"),
                (JOB + "queue from /dev/zero", "limit of 268435456 bytes"),
                (JOB + "queue from cat /dev/zero |", "limit of 268435456 bytes"),
                (JOB + "queue from seq 10000001 |", "more items than the limit of 10000000"),
                (JOB + "transfer_plugins = " + "a," * 100_000 + "b = p\nqueue", "at most 100 schemes"),
                (JOB + "initialdir = " + "d/" * 2048 + "\nqueue", "shorter than 4096 bytes"),
            ],
        )
        self.check("troupe submit -dry-run /dev/null /dev/zero", [("", "limit of 268435456 bytes")])

    def test_workflows(self):
        node = "JOB a {\n" + JOB + "}\n"
        self.site.run("for n in $(seq 40); do echo \"SPLICE s d$((n + 1))\" > d$n; done")
        self.site.run("seq -f 'JOB n%g s NOOP' 10000 > wide; : > e0")
        self.site.run("printf '#%08388608d' 0 > long")
        self.site.run("for n in $(seq 18); do printf 'INCLUDE e%d\\n' $((n - 1)) $((n - 1)) > e$n; done")
        self.check(
            "troupe submit_dag -no_submit -force given",
            [
                ("INCLUDE given", "includes itself"),
                ("SPLICE s d1", "nest more than 32 deep"),
                (node + "VARS a " + " ".join(f'v{n}="1"' for n in range(1001)), "1000"),
                ("".join(f"SPLICE s{n} wide\n" for n in range(201)), "more than 2000000 nodes"),
                ("INCLUDE wide\n" + "RETRY ALL_NODES 1\n" * 3001, "more than 30000000 times"),
                ("INCLUDE e18", "more than 200000 files"),
                ("INCLUDE long\n" * 65, "or 512 MiB"),
                (f"JOB {'a' * 10**6} s\nDONE {'b' * 10**6}", "there is no node"),
            ],
        )

    def test_event_logs(self):
        start = "000 (001.000.000) 2026-01-31 12:00:00 Job submitted from host: <>\n"
        self.check("troupe wait given", [(start + "x" * (2 << 20), "longer than the limit of 1048576 bytes")])


class Node(unittest.TestCase):
    def setUp(self):
        self.node_port = free_port()
        self.site = Site(
            self,
            "DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD\nNUM_CPUS = 2\nMEMORY = 1024\n"
            f"COLLECTOR_HOST = 127.0.0.1:{self.node_port}\nMAX_NODE_LINKS = 20\n"
            "GATEWAY_MAX_CONNECTIONS = 20\nNEGOTIATOR_MAX_STEPS_PER_SUBMITTER = 100000\n",
        )
        self.site.start()

    def test_requests(self):
        self.site.request("POST", "/v1/ads", {"update": [{"MyType": "Machine", "Name": n} for n in "ab"]})
        form = {"executable": "/bin/true", "initialdir": "/"}
        for method, target, body, status, cause in (
            ("POST", "/v1/jobs", b"[" * 100_000, 400, "nested more than 500"),
            ("POST", "/v1/jobs", {"submit": form, "queue": 2_000_000_000}, 400, "MAX_JOBS_PER_SUBMISSION"),
            ("POST", "/v1/jobs/1/hold", {"reason": "x" * 5000}, 400, "longer than 4096 bytes"),
            ("GET", "/v1/jobs?limit=50001", None, 400, "50000"),
            ("GET", "/v1/jobs?ids=" + "1," * 600_000, None, 431, "1048576 bytes"),
            ("GET", f"/v1/machines?constraint={quote(ENDLESS)}", None, 400, "5000 steps for each ad"),
        ):
            with self.subTest(cause):
                answer = self.site.request(method, target, body)
                self.assertEqual(answer.status, status, answer.body[:1000])
                self.assertIn(cause, answer.json()["error"])
        promise = {"Content-Length": str(257 << 20)}
        huge = self.site.request("POST", "/v1/jobs", b"", local=True, headers=promise)
        self.assertEqual((huge.status, huge.json()["error"][-24:]), (413, "limit of 268435456 bytes"))

    def test_accounting_groups(self):
        names = " ".join(".".join("g" * depth) for depth in range(1, 34))
        done = self.site.attempt("cat > given; troupe quotas --config given", f"GROUP_NAMES = {names}")
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertIn("more than 32 groups deep", done.stderr)

    def test_a_costly_constraint_ends_its_page_early(self):
        self.site.run("troupe submit", JOB + "queue 50")
        queue = self.site.request("GET", f"/v1/jobs?constraint={quote(ENDLESS)}").json()
        self.assertEqual(queue["jobs"], [])
        rest = self.site.request("GET", f"/v1/jobs?projection=ProcId&after={queue['next']}").json()
        self.assertEqual(len(rest["jobs"]), 49)
        self.site.run("troupe rm 1")
        self.site.until("troupe history -af ProcId | wc -l | grep -x 50")
        self.assertTrue(self.site.request("GET", f"/v1/history?constraint={quote(ENDLESS)}").json()["next"])

    def test_jobs_run_beside_costly_requests(self):
        costly = f"executable = /bin/true\nrequirements = {ENDLESS} || $(Process) < 0\nqueue 200"
        self.site.run("troupe submit", costly)
        self.site.run("cat > job; troupe run job", "executable = /bin/true\nqueue 3")
        self.site.until("grep NEGOTIATOR_MAX_STEPS_PER_SUBMITTER $(troupe config_val LOG)/NegotiatorLog")
        self.assertIn("steps to hold against the pool", self.site.run("troupe why 1.0"))

    def test_a_node_joins_and_a_user_is_served_among_silent_callers(self):
        self.site.request("GET", "/v1/node")
        with contextlib.ExitStack() as callers:
            for port in (self.node_port, self.site.port):
                for number in range(100):
                    caller = callers.enter_context(socket.create_connection(("127.0.0.1", port)))
                    # Every other one begins a TLS handshake.
                    caller.send(b"\x16\x03\x01" * (number % 2))
            self.assertEqual(self.site.request("GET", "/v1/totals").status, 200)
            self.site.member("STARTD")
        self.site.run("grep 'no certificate when MAX_NODE_LINKS' $(troupe config_val LOG)/*")


if __name__ == "__main__":
    unittest.main()
