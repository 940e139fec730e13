"""What a service manager hears of a node that it starts."""

import socket
import unittest

from harness import PATIENCE_S, Site

POOL = "use ROLE : Personal\n"


class Service(unittest.TestCase):
    def manager(self, site: Site, abstract: bool = False) -> socket.socket:
        listener = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        listener.settimeout(PATIENCE_S)
        path = site.folder / "notify"
        listener.bind(f"\0{path}" if abstract else str(path))
        if not abstract:
            path.chmod(0o666)
        site.environment["NOTIFY_SOCKET"] = f"@{path}" if abstract else str(path)
        return listener

    def test_a_node_that_is_ready_takes_a_job_at_once(self) -> None:
        for abstract in (False, True):
            with self.subTest(abstract=abstract):
                site = Site(self, POOL)
                listener = self.manager(site, abstract)
                site.launch()
                self.assertEqual(listener.recv(100), b"READY=1\n")
                self.assertEqual(site.request("GET", "/v1/jobs", local=True).status, 200)
                site.run("troupe submit", "executable = /bin/true\nqueue")

    def test_a_node_that_cannot_start_is_never_ready(self) -> None:
        taken = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        site = Site(self, POOL + f"GATEWAY_PORT = {taken.getsockname()[1]}")
        listener = self.manager(site)
        self.assertIn("another process listens", site.attempt("troupe node").stderr)
        listener.setblocking(False)
        self.assertRaises(BlockingIOError, listener.recv, 100)

    def test_a_manager_that_has_gone_costs_only_a_warning(self) -> None:
        site = Site(self, POOL)
        self.manager(site).close()
        site.start()
        site.until(f"grep 'cannot reach the service manager' {site.local_dir}/log/MasterLog")


if __name__ == "__main__":
    unittest.main()
