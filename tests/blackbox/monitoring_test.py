"""/healthz and /metrics."""

import re
import subprocess
import unittest

from harness import SOURCES, Site, free_port

MANUAL = (SOURCES / "docs/monitoring.md").read_text()


class Monitoring(unittest.TestCase):
    def scrape(self, site: Site) -> dict[str, float]:
        reply = site.request("GET", "/metrics")
        self.assertEqual((reply.status, reply.headers.get_content_type()), (200, "text/plain"), reply.body)
        subprocess.run(["promtool", "check", "metrics"], input=reply.body, check=True)
        text = reply.body.decode()
        for name in re.findall(r"^# TYPE (\w+)", text, re.MULTILINE):
            self.assertIn(f"`{name}", MANUAL)
        return {name: float(value) for name, value in re.findall(r"^(troupe\S+) (\S+)$", text, re.MULTILINE)}

    def test_health_is_open_and_metrics_are_not(self) -> None:
        site = Site(self)
        self.assertEqual(site.request("GET", "/healthz", headers={}).json(), {"status": "ok"})
        self.assertEqual(site.request("GET", "/metrics", headers={}).status, 401)
        self.assertEqual(site.request("HEAD", "/healthz", headers={}).status, 200)
        self.assertEqual(site.request("HEAD", "/metrics", headers={}).status, 401)

    def test_the_queue_and_a_group_at_its_quota(self) -> None:
        site = Site(self)
        site.environment |= {"_CONDOR_GROUP_NAMES": "lab, idle", "_CONDOR_GROUP_QUOTA_lab": "1"}
        site.run("troupe submit", "executable = /bin/true\nhold = true\nqueue 3")
        site.run("troupe submit", "shell = sleep 600\naccounting_group = lab\nlog = l\nqueue 3")
        site.run("troupe wait -event-id 1 l")
        site.until("troupe status -af State | grep Claimed")
        found = self.scrape(site)
        for name, value in {
            'troupe_jobs{state="held"}': 3,
            'troupe_jobs{state="running"}': 1,
            'troupe_jobs{state="idle"}': 2,
            "troupe_job_events_total": 7,
            'troupe_pool_cpus{state="claimed"}': 1,
            'troupe_pool_cpus{state="unclaimed"}': 3,
            'troupe_group_demand{group="lab"}': 3,
            'troupe_group_usage{group="lab"}': 1,
            'troupe_group_at_quota{group="lab"}': 1,
            'troupe_group_at_quota{group="<none>"}': 0,
            "troupe_matches_total": 1,
            "troupe_preemptions_total": 0,
        }.items():
            self.assertEqual(found[name], value, name)
        cycles = found["troupe_cycle_seconds_count"]
        self.assertGreater(found["troupe_cycle_seconds_sum"], 0)
        visited, skipped = (
            found[f'troupe_cycle_groups_total{{fate="{each}"}}'] for each in ("visited", "skipped")
        )
        self.assertEqual(visited + skipped, 3 * cycles)
        self.assertGreaterEqual(skipped, cycles)
        self.assertGreaterEqual(found["troupe_sync_seconds_count"], 3)
        self.assertGreater(found["troupe_sync_seconds_sum"], 0)

    def test_bytes_between_two_private_networks(self) -> None:
        manager = Site(self, f"DAEMON_LIST = COLLECTOR NEGOTIATOR\nCOLLECTOR_HOST = 127.0.0.1:{free_port()}")
        manager.start()
        server = manager.member("SCHEDD --network campus")
        machine = manager.member("STARTD --network lab")
        self.assertEqual(self.scrape(manager)["troupe_relayed_bytes_total"], 0)
        server.run("head -c 300000 /dev/urandom > data")
        server.run(
            "troupe run -", "shell = true\nshould_transfer_files = yes\ntransfer_input_files = data\nqueue"
        )
        found = self.scrape(manager)
        self.assertGreater(found["troupe_relayed_bytes_total"], 300000)
        self.assertEqual(found['troupe_nodes{health="up"}'], 3)

        manager.run("troupe stop")
        self.assertIn("troupe_job_events_total", self.scrape(server))
        self.assertEqual(len(self.scrape(machine)), 1)
        self.assertEqual(machine.request("GET", "/healthz", headers={}).status, 200)

    def test_a_mirror_whose_database_is_away(self) -> None:
        site = Site(self)
        site.environment["_CONDOR_MIRROR_DATABASE_URL"] = f"postgresql:///troupe?host={site.folder}"
        site.run("troupe submit", "executable = /bin/true\nhold = true\nqueue 2")
        for line in ("troupe_mirror_up 0", "troupe_mirror_lag_events 2"):
            site.until(
                f"curl -s --unix-socket {site.local_dir}/gateway.sock localhost/metrics | grep -x '{line}'"
            )
        self.assertIn("troupe_mirror_lag_seconds", self.scrape(site))
        self.assertEqual(site.request("GET", "/healthz").status, 200)


if __name__ == "__main__":
    unittest.main()
