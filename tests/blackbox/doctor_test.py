"""`troupe doctor`, on healthy nodes and on nodes with one fault each."""

import os
import socket
import unittest

from harness import SOURCES, Site, free_port

MANAGER = "use ROLE : Personal\n"


class Doctor(unittest.TestCase):
    def finds(self, site: Site, gravity: str, text: str, remedy: str, before: str = "") -> None:
        if before.startswith("faketime") and "TROUPE_SANITIZED" in os.environ:
            print(f"skipped, since a sanitized program hangs under faketime: {text}")
            return
        done = site.attempt(f"{before} troupe doctor")
        self.assertRegex(done.stdout, rf"\n  {gravity} .*{text}.*\n +Fix: .*{remedy}")
        self.assertEqual(done.returncode, int(gravity == "PROBLEM"), done.stdout)

    def test_a_new_machine_is_well_and_stays_untouched(self) -> None:
        site = Site(self)
        self.assertIn("this is a personal pool", site.run("troupe doctor"))
        self.assertEqual(site.run("ls -A"), "")

    def test_every_line_of_the_commented_configuration_is_right(self) -> None:
        lines = (SOURCES / "cmake/package/troupe.conf.example").read_text().splitlines()
        site = Site(self, "\n".join(line.removeprefix("#") for line in lines if line[1:2].isalpha()))
        site.environment |= {
            "_CONDOR_LOCAL_DIR": str(site.local_dir),
            "_CONDOR_CONDOR_HOST": "127.0.0.1",
            "_CONDOR_COLLECTOR_HOST": "127.0.0.1:0",
        }
        self.assertRegex(
            site.attempt("troupe doctor").stdout, r"^Configuration\n  ok .*SCHEDD STARTD.*\nFolders"
        )

    def test_configuration(self) -> None:
        site = Site(self, "if true")
        self.finds(site, "PROBLEM", "troupe.conf, line", "Correct")
        site.configure(MANAGER + "NUM_CPUS = many")
        self.finds(site, "PROBLEM", "line 4: NUM_CPUS", "Correct")
        site.configure(MANAGER + "USER_JOB_WRAPPER = /bin/env")
        self.finds(site, "PROBLEM", "USER_JOB_WRAPPER", "Remove")
        site.configure(MANAGER + "NUM_CUPS = 2")
        self.finds(site, "warning", "Did you mean NUM_CPUS", "Correct")

    def test_folders(self) -> None:
        site = Site(self, MANAGER + "SPOOL = /usr/spool-of-troupe")
        self.finds(site, "PROBLEM", "may not write in /usr", "set SPOOL")
        for knob in ("EXECUTE", "STARTD.EXECUTE"):
            site.configure(f"{MANAGER}{knob} = /dev/null/execute")
            self.finds(site, "PROBLEM", "/dev/null is not a folder", "set EXECUTE")
        site.configure(f"{MANAGER}SPOOL = {site.folder}/old")
        self.finds(site, "PROBLEM", "can be changed by every account", "chmod o-w", "mkdir -m 777 old;")
        self.finds(
            site, "PROBLEM", "belongs to HTCondor", "of its own", "chmod 755 old; touch old/job_queue.log;"
        )

    def test_a_port_that_is_taken(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as holder:
            port = holder.getsockname()[1]
            self.finds(Site(self, f"{MANAGER}GATEWAY_PORT = {port}"), "PROBLEM", str(port), "GATEWAY_PORT")

    def test_limits(self) -> None:
        site = Site(self)
        self.finds(site, "warning", "at most 256 open files", "nofile", "ulimit -n 256;")
        self.finds(site, "warning", "CPU time is limited", "ulimit -t", "ulimit -t 600;")
        self.finds(site, "warning", "offered 999999999 MiB", "Lower MEMORY", "_CONDOR_MEMORY=999999999")

    def test_an_admin_s_own_certificate(self) -> None:
        site = Site(self, MANAGER + "GATEWAY_CERTIFICATE_FILE = $ENV(HOME)/a.pem")
        self.finds(site, "PROBLEM", "go together", "both")
        make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=gate -days 30"
        site.run(f"{make} -keyout a.key -out a.pem; {make} -keyout b.key -out b.pem")
        site.environment["_CONDOR_GATEWAY_KEY_FILE"] = "a.key"
        self.assertRegex(site.run("troupe doctor"), "ok .*a.pem lasts until")
        self.finds(site, "warning", "a.pem lasts until", "new one", "faketime -f +20d")
        self.finds(site, "PROBLEM", "a.pem expired", "new one", "faketime -f +31d")
        self.finds(
            site, "PROBLEM", "b.key is not the key", "GATEWAY_KEY_FILE", "_CONDOR_GATEWAY_KEY_FILE=b.key"
        )

    def test_a_mirror_that_is_away_and_its_password(self) -> None:
        site = Site(
            self, f"{MANAGER}MIRROR_DATABASE_URL = postgresql://ada:sesame@127.0.0.1:{free_port()}/jobs"
        )
        self.finds(site, "PROBLEM", "refused", "Start the database")
        self.assertNotIn("sesame", site.attempt("troupe doctor").stdout)

    def test_a_login(self) -> None:
        port = free_port()
        server = Site(self, f"{MANAGER}COLLECTOR_HOST = 127.0.0.1:{free_port()}\nGATEWAY_PORT = {port}")
        server.start()
        laptop = Site(self, "")
        laptop.run(f"troupe login https://127.0.0.1:{port}", server.run("troupe token --login"))
        del laptop.environment["TROUPE_CONFIG"]
        self.assertIn(f"commands go to https://127.0.0.1:{port}, as ", laptop.run("troupe doctor"))
        server.run("troupe stop")
        self.finds(laptop, "PROBLEM", str(port), "troupe login")

    def test_a_member_of_a_pool(self) -> None:
        self.finds(Site(self, "DAEMON_LIST = STARTD"), "PROBLEM", "joined no pool", "troupe invite")
        manager = Site(self, f"DAEMON_LIST = COLLECTOR NEGOTIATOR\nCOLLECTOR_HOST = 127.0.0.1:{free_port()}")
        manager.start()
        self.assertIn("this is the manager", manager.run("troupe doctor"))
        member = manager.member("STARTD")
        report = member.run("troupe doctor")
        for line in (
            "answers as process",
            "can be reached",
            "certificate lasts until",
            "within five minutes",
        ):
            self.assertIn(line, report)

        self.finds(member, "warning", "s behind the manager's", "NTP", "faketime -f -10m")
        self.finds(member, "warning", "s ahead of the manager's", "NTP", "faketime -f +10m")
        self.finds(member, "PROBLEM", "the clock is behind", "NTP", "faketime -f -2d")
        self.finds(member, "warning", "overdue for renewal", "renews itself", "faketime -f +60d")
        self.finds(member, "PROBLEM", "certificate expired", "troupe invite", "faketime -f +91d")
        self.finds(member, "PROBLEM", "has SCHEDD", "troupe invite", "_CONDOR_DAEMON_LIST=SCHEDD")
        member.run("troupe stop")
        manager.run("troupe stop")
        self.finds(member, "PROBLEM", "COLLECTOR_HOST .* cannot be reached", "firewalls")
        key = member.local_dir / "identity/node.key"
        self.finds(member, "PROBLEM", "node.key is open", "chmod 600", f"chmod 644 {key};")
        self.finds(member, "PROBLEM", "identity", "backup", f"echo damaged > {key};")


if __name__ == "__main__":
    unittest.main()
