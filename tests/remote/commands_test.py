"""The commands on a machine that has only a login."""

import os
import pty
import subprocess
import unittest

from gateways import ALL_ROLES, Gateway, converse, for_whole_class, next_message, own_ports, until_exists
from harness import AS_ACCOUNT, Site, free_port

SWEEP = """\
executable = count.sh
initialdir = run$(Process)
input = numbers
transfer_input_files = ../../shared/table, ../tree, ../flat/
output = out/count
error = {home}/errors/$(Process)
log = ../sweep.log
transfer_output_remaps = "sum = ../../sums/$(Process)"
queue 2
"""
COUNT = "#!/bin/sh\nwc -l; cat table tree/a/leaf lone > sum; echo oops >&2; cp big copy; test -d tree/empty\n"


class Laptop(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        case = for_whole_class(cls)
        roles = "DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD\nSCHEDD_NAME = main\n"
        cls.pool = Gateway(case, "SPOOL_QUOTA_BYTES = 32 MB", roles)
        cls.pool.member("STARTD", "NUM_CPUS = 4\nMEMORY = 1024")

    def setUp(self):
        self.laptop = self.pool.laptop(self)

    def fails(self, line, words, given=""):
        done = self.laptop.attempt(line, given)
        self.assertEqual(done.returncode, 1, done.stdout + done.stderr)
        self.assertIn(words, done.stdout + done.stderr)

    def spools(self):
        return {each["spool"] for each in self.pool.ok("GET", "/v1/spools").json()["spools"]}

    def prepare_sweep(self):
        self.laptop.run(
            "mkdir -p shared work/{run0,run1,tree/a,tree/empty,flat} && echo T > shared/table && cd work && "
            "seq 3 > run0/numbers && seq 5 > run1/numbers && echo L > tree/a/leaf && echo F > flat/lone && "
            "head -c 5000000 /dev/urandom > flat/big && echo earlier > sweep.log"
        )
        self.laptop.write("work/count.sh", COUNT)
        self.laptop.write("work/sweep.sub", SWEEP.format(home=self.laptop.folder))

    def check_sweep(self):
        results = self.laptop.run("cat work/run?/out/count sums/0 errors/1; cmp work/flat/big work/run1/copy")
        self.assertEqual(results, "3\n5\nT\nL\nF\noops\n")
        self.assertEqual(
            self.laptop.run("head -1 work/sweep.log; grep -c '^005' work/sweep.log"), "earlier\n2\n"
        )

    def test_run_brings_the_results_home(self):
        self.prepare_sweep()
        before = self.spools()
        summary = self.laptop.run("cd work && troupe run sweep.sub")
        self.assertRegex(summary, r"Fetched 9 files \(9.54 MB\) into .*/work\.\n")
        self.assertIn("output   */out/count", summary)
        self.check_sweep()
        self.assertEqual(self.spools(), before)
        self.assertFalse(self.laptop.local_dir.exists(), "a personal pool was started")

    def test_run_shows_why_a_job_failed(self):
        self.fails(
            "troupe run -", "e ends with:\n    no luck", "shell = echo no luck >&2; false\nerror = e\nqueue"
        )

    def test_submit_now_and_fetch_later(self):
        self.prepare_sweep()
        said = self.laptop.run("cd work && troupe submit -terse -remote main hold=true sweep.sub 2>&1")
        cluster = said.partition(".")[0]
        self.assertEqual(said, f"{cluster}.0 - {cluster}.1\n")
        self.assertIn("have not ended", self.laptop.run(f"troupe transfer_data {cluster}"))
        self.laptop.run("rm -r shared work/tree; echo edited > work/run0/numbers")
        self.assertIn(
            f"transfer_data {cluster}", self.laptop.run(f"troupe release {cluster}; troupe watch {cluster}")
        )
        self.assertEqual(self.laptop.run(f"troupe q {cluster} -af JobStatus"), "4\n4\n")
        self.laptop.run(
            f"troupe transfer_data {cluster}.1 && troupe transfer_data -keep -into copy {cluster}"
        )
        self.check_sweep()
        self.laptop.run(f"test -f copy/run0/out/count -a -f copy/_elsewhere/{self.laptop.folder}/sums/1")
        self.assertEqual(self.laptop.run(f"troupe q {cluster} -af ProcId; test ! -e work/_elsewhere"), "0\n")
        self.assertRegex(self.laptop.run("troupe spools"), rf"MB .* {cluster}\n")
        self.laptop.run(f"troupe transfer_data {cluster}")
        self.check_sweep()
        self.assertEqual(self.laptop.run("cat work/run0/numbers; test ! -e shared"), "edited\n")
        self.assertEqual(self.laptop.run(f"troupe history {cluster} -af JobStatus"), "4\n4\n")
        self.fails(f"troupe transfer_data {cluster}", "is gone")
        self.fails("troupe transfer_data 999999", "no spooled job 999999")

    def test_a_job_cannot_choose_a_place_outside_its_own_folders(self):
        made = f"_elsewhere{self.laptop.folder}"
        text = f"shell = mkdir -p all/{made}; touch all/{made}/stray\ntransfer_output_files = all/\nqueue"
        self.laptop.run(f"mkdir w && cd w && troupe run - && test -f {made}/stray -a ! -e ~/stray", text)

    def test_many_small_files(self):
        self.laptop.run("mkdir in && cd in && for i in $(seq 40); do echo $i > $i; done")
        self.laptop.run(
            "troupe run -",
            "shell = cp -r in out\ntransfer_input_files = in\ntransfer_output_files = out\nqueue",
        )
        self.laptop.run("diff -r in out")

    def test_a_refused_submission_leaves_nothing(self):
        before = self.spools(), self.laptop.run("troupe q -af ClusterId")
        self.laptop.run("truncate -s 33M huge")
        for line, words in {
            "transfer_input_files = absent": "absent: No such file",
            "transfer_input_files = huge": "SPOOL_QUOTA_BYTES",
            "transfer_input_files = $$(Arch).so": "depends on the machine",
            "should_transfer_files = NO": "cannot be spooled",
            "+JobStatus = 4": "JobStatus",
        }.items():
            self.fails("troupe submit -spool", words, f"executable = /bin/true\n{line}\nqueue")
        self.fails("troupe submit -remote absent", "absent", "executable = /bin/true\nqueue")
        self.assertEqual((self.spools(), self.laptop.run("troupe q -af ClusterId")), before)

    def test_tail_reads_from_another_node(self):
        script = f"#!/bin/sh\nseq 100000; echo bad >&2\n{until_exists(self.laptop.folder / 'go')}; echo end\n"
        self.laptop.write("job", script)
        text = "executable = job\noutput = o\nerror = e\nhold = true\nqueue"
        job = self.laptop.run("troupe submit -terse", text).split()[0]
        self.fails(f"troupe tail {job}", "has not started")
        self.laptop.run(f"troupe release {job}; troupe tail -auto-retry {job}")
        self.laptop.until(f"troupe tail -stderr {job} | grep bad")
        self.assertEqual(self.laptop.run(f"troupe tail -maxbytes 7 {job.partition('.')[0]}"), "100000\n")
        self.laptop.run(f"troupe tail -maxbytes 1000000 {job} | cmp - <(seq 100000)")
        followed = self.laptop.run(f"troupe tail -f -m 7 {job} | {{ read -r first; touch go; cat; }}")
        self.assertEqual(followed, "end\n")
        self.assertEqual(len(self.laptop.run(f"troupe tail {job}")), 1024)
        self.fails(f"troupe tail {job} other.txt", "only standard output and error")

    def test_the_other_commands(self):
        job = self.laptop.run("troupe submit -terse", "executable = /bin/true\nhold = true\nqueue").split()[0]
        self.laptop.run(f"troupe qedit {job} Project 7 && troupe prio -p 3 {job}")
        self.assertEqual(self.laptop.run(f"troupe q {job} -af Project JobPrio"), "7 3\n")
        self.laptop.run(
            f"troupe why {job}; troupe rm {job} && troupe status && troupe nodes && troupe userprio"
        )
        self.laptop.until(f"troupe history {job} -af JobStatus | grep 3")
        self.assertTrue(self.laptop.run("troupe web").startswith(self.pool.url))
        self.assertIn("No node is running", self.laptop.run("troupe stop"))

    def test_logging_in_and_out(self):
        self.assertIn(self.pool.url, self.laptop.run("troupe login"))
        self.assertEqual(self.laptop.run("stat -c %a .config/troupe/login.json"), "600\n")
        self.laptop.run("cp .config/troupe/login.json kept && troupe logout")
        self.fails("troupe login", "no login")
        self.fails("cp kept .config/troupe/login.json && troupe q", "refuses the token")
        self.fails("echo '{' > .config/troupe/login.json && troupe q", "is damaged")
        self.laptop.run("troupe logout")

        fingerprint, token = self.pool.run("troupe token --login").strip().split(":")
        login = f"troupe login {self.pool.url}"
        self.fails(login, "nothing vouches", token)
        self.fails(login, "was not sent", f"{'0' * 64}:{token}")
        self.fails(login, "cannot log in", f"{fingerprint}:{token}x")
        self.fails(login, "standard input must hold", "")
        self.laptop.run("test ! -e .config/troupe/login.json")
        self.laptop.run(login, f"\ufeff{fingerprint.upper()}:{token}\r\n\r\n")
        self.laptop.run(f"{login} --authority {self.pool.authority} && troupe q", token)

    def test_a_terminal_asks_for_the_code_and_for_trust(self):
        token = self.pool.run("troupe token").strip()
        for answer, outcome in (("n", "nothing vouches"), ("y", "Logged in")):
            with self.subTest(answer):
                outer, inner = pty.openpty()
                self.addCleanup(os.close, outer)
                login = subprocess.Popen(
                    ["setsid", "--ctty", "--wait", *AS_ACCOUNT, "troupe", "login", self.pool.url],
                    env=self.laptop.environment,
                    **dict.fromkeys(("stdin", "stdout", "stderr"), inner),
                )
                self.addCleanup(login.wait)
                self.addCleanup(login.kill)
                os.close(inner)
                shown = ""
                for prompt, typed in (("submit node: ", token), ("[y/N] ", answer), (outcome, None)):
                    while prompt not in shown:
                        shown += os.read(outer, 1000).decode()
                    if typed:
                        os.write(outer, f"{typed}\n".encode())
                self.assertNotIn(token, shown)

    def test_a_machine_whose_node_has_stopped_does_not_turn_to_the_login(self):
        node = Gateway(self)
        node.run(f"troupe login {self.pool.url}", self.pool.run("troupe token --login"))
        self.assertIn("no Troupe node listens", node.attempt("troupe stop && troupe q").stderr)

    def test_on_the_servers_machine_the_log_is_written_in_place(self):
        text = "shell = echo hello\noutput = here.out\nlog = here.log\nqueue"
        said = self.pool.run("troupe submit -spool -name main -pool 127.0.0.1 && test -s here.log", text)
        self.assertRegex(said, r"^Submitting job\(s\)\.\n1 job\(s\) submitted to cluster \d+\.\n$")
        self.pool.run("troupe wait here.log && test ! -e here.out")
        self.pool.run(f"troupe transfer_data {said.split()[-1][:-1]} && grep hello here.out")


class TwoServers(unittest.TestCase):
    def test_spools_reach_another_server_and_follow_a_move(self):
        pool = Gateway(self, "SCHEDD_NAME = first\nSCHEDD_INDEX = 1")
        pool.member("SCHEDD", "SCHEDD_NAME = second\nSCHEDD_INDEX = 2")
        laptop = pool.laptop(self)
        laptop.until("troupe q -name second")
        laptop.run("mkdir d && head -c 3000000 /dev/urandom > d/in && cp d/in sent")
        text = "shell = cp in out$(Process); echo done\ninitialdir = d\ntransfer_input_files = in\n"
        text += "output = o$(Process)\nlog = log\nhold = true\nqueue 2"
        cluster = laptop.run("troupe submit -terse -remote second", text).partition(".")[0]
        laptop.run(f"echo edited > d/in; troupe move --to first {cluster}.1 && troupe release {cluster}")
        self.assertEqual(laptop.run(f"troupe tail -follow {cluster}.0"), "done\n")
        self.assertIn("All 2 jobs succeeded", laptop.run(f"troupe watch {cluster}"))
        laptop.run(f"troupe transfer_data {cluster} && cmp sent d/out0 && cmp sent d/out1")
        self.assertEqual(laptop.run("cat d/in; grep -c '^005' d/log; grep -c '^000' d/log"), "edited\n2\n2\n")
        for server in ("first", "second"):
            self.assertIn("0 spool(s)", laptop.run(f"troupe spools --name {server}"))

        async def tail():
            job = laptop.run(
                "troupe submit -terse -remote second", "shell = echo far\noutput = o\nqueue"
            ).split()[0]
            async with pool.socket(f"/v1/tail?job={job}") as socket:
                return [(await next_message(socket)).get("text") for _ in range(2)]

        self.assertEqual(converse(tail), ["far\n", None])


class OwnCertificate(unittest.TestCase):
    def test_it_is_shown_by_name_and_the_pools_by_address(self):
        laptop = Site(self)
        new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        laptop.run(
            f"{new} -subj /CN=campus -keyout ca.key -out ca.pem && {new} -subj /CN=gate -keyout key.pem "
            "-out chain.pem -CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:localhost"
        )
        files = f"GATEWAY_CERTIFICATE_FILE = {laptop.folder}/chain.pem\nGATEWAY_KEY_FILE = {laptop.folder}/"
        self.assertIn(
            "is not the key of",
            Site(self, ALL_ROLES + own_ports(free_port()) + files + "ca.key").attempt("troupe node").stderr,
        )

        pool = Gateway(self, files + "key.pem")
        pool.ok("GET", "/v1/totals")
        url = pool.url.replace("127.0.0.1", "localhost")
        self.assertTrue(pool.run("troupe web").startswith(url))
        code = pool.run("troupe token --login")
        self.assertIn("not trusted", laptop.attempt(f"troupe login {url}", code).stderr)
        laptop.run(f"troupe login {url} --authority ca.pem && troupe q", code)
        laptop.run(f"export SSL_CERT_FILE=ca.pem; troupe login {url} && troupe q", code)
        pool.member("STARTD")

        laptop.run("cp ca.key key.pem")
        self.assertIn("is not the key of", pool.attempt("troupe reconfig").stderr)
        pool.ok("GET", "/v1/totals")


if __name__ == "__main__":
    unittest.main()
