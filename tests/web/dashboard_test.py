"""The dashboard in one real browser, against real nodes."""

import http.client
import os
import re
import socket
import tempfile
import unittest
from pathlib import Path
from urllib.parse import urlsplit

from browser import Browser
from nodes import Node, until
from selenium.webdriver.common.keys import Keys

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
NEVER_RUNS = "executable = /bin/true\nrequest_cpus = 9999\n"


def fetch(url: str, headers: dict[str, str] | None = None, method: str = "GET") -> http.client.HTTPResponse:
    """Returns the head of the answer, and follows no redirection."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    try:
        connection.request(method, url.removeprefix(f"http://{parts.netloc}"), headers=headers or {})
        return connection.getresponse()
    finally:
        connection.close()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class NodeTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.pool = self.node("pool")

    def node(self, name: str, settings: str | None = None) -> Node:
        node = Node(self.folder / name, settings)
        self.addCleanup(node.stop)
        return node


class Sessions(NodeTest):
    def setUp(self) -> None:
        super().setUp()
        self.link = self.pool.run("web")
        self.origin = self.link.split("/sign-in")[0]
        self.set_cookie = fetch(self.link).headers["Set-Cookie"]
        self.cookie = {"Cookie": self.set_cookie.split(";")[0]}

    def test_a_link_works_once(self) -> None:
        self.assertIn("HttpOnly; SameSite=Strict", self.set_cookie)
        self.assertEqual(fetch(f"{self.origin}/v1/totals", self.cookie).status, 200)
        self.assertEqual(fetch(f"{self.origin}/v1/totals").status, 401)
        again = fetch(self.link)
        self.assertEqual((again.status, again.headers["Set-Cookie"]), (403, None))

    def test_the_page_may_load_only_its_own_files(self) -> None:
        policy = fetch(f"{self.origin}/").headers["Content-Security-Policy"]
        self.assertIn("default-src 'none'; script-src 'self';", policy)
        self.assertNotIn("unsafe", policy)

    def test_a_session_counts_only_from_its_own_page(self) -> None:
        for method, path, extra, accepted in [("POST", "/v1/clusters", {}, 201), ("GET", "/v1/events", UPGRADE, 101)]:
            for origin in [None, "null", "http://example.org", "http://127.0.0.1:1", self.origin]:
                headers = self.cookie | extra | ({"Origin": origin} if origin else {})
                status = fetch(self.origin + path, headers, method).status
                self.assertEqual(status, accepted if origin == self.origin else 403, f"{path} from {origin}")
        self.assertEqual(fetch(f"{self.origin}/v1/totals", self.cookie | {"Sec-Fetch-Site": "same-site"}).status, 403)

    def test_another_name_for_this_machine_is_refused(self) -> None:
        host = {"Host": f"example.org:{urlsplit(self.origin).port}"}
        for path in ["/", "/v1/totals", "/sign-in?code=0"]:
            self.assertEqual(fetch(self.origin + path, self.cookie | host).status, 403, path)

    def test_tokens_need_no_origin(self) -> None:
        bearer = {"Authorization": f"Bearer {self.pool.run('token')}"}
        self.assertEqual(fetch(f"{self.origin}/v1/clusters", bearer | {"Host": "proxy"}, "POST").status, 201)
        self.assertEqual(fetch(f"{self.origin}/v1/events", bearer | UPGRADE).status, 101)
        self.assertEqual(fetch(f"{self.origin}/v1/totals", bearer | {"Origin": "http://example.org"}).status, 403)


class Pages(NodeTest):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser(Path(cls.enterClassContext(tempfile.TemporaryDirectory())))
        cls.addClassCleanup(cls.browser.driver.quit)

    def tearDown(self) -> None:
        self.assertEqual(self.browser.complaints(), [])

    def sign_in(self, node: Node, page: str = "") -> None:
        self.browser.driver.get(node.run("web"))
        self.browser.find(".connection", "Live")
        self.browser.go(page)

    def test_signing_in_and_out(self) -> None:
        link = self.pool.run("web")
        self.browser.driver.get(link.split("sign-in")[0])
        self.browser.find("h1", "Sign in")
        self.browser.driver.get(link)
        self.browser.find(".empty", "No jobs yet")
        self.browser.review("empty")
        self.browser.find("[title='Sign out']").click()
        self.browser.find("h1", "Sign in")
        self.assertEqual(self.pool.run("token", "--list").count("\n"), 0)
        self.browser.driver.get(link)
        self.browser.find("h1", "used up")
        self.browser.review("signed-out")

    def test_the_page_comes_back_with_its_node(self) -> None:
        self.pool.environment["_CONDOR_GATEWAY_PORT"] = str(free_port())
        self.sign_in(self.pool)
        self.pool.stop()
        self.browser.find(".banner", "Reconnecting")
        self.browser.review("reconnecting")
        self.pool.submit(f"{NEVER_RUNS}batch_name = meanwhile\nqueue 3")
        self.browser.find(".connection", "Live")
        self.browser.find(".batch", "meanwhile")
        self.assertEqual(self.browser.find(".figure.idle .value", "3").text, "3")

    def test_a_job_from_waiting_to_removed(self) -> None:
        markup = "<img src=x onerror=alert(1)>"
        self.sign_in(self.pool, "jobs")
        job = self.pool.submit(f"{NEVER_RUNS}batch_name = {markup}\narguments = <b>bold</b>\nqueue") + ".0"
        self.browser.find(".batch", markup)
        self.browser.find("a.job-row", "<b>bold</b>").click()
        self.browser.find(".notice", "9999")
        self.browser.review("job-waiting")
        self.pool.run("hold", "-reason", markup, job)
        self.browser.find(".timeline", markup)
        self.assertEqual(self.browser.all("main img, main b"), [])
        self.browser.find("button", "Release").click()
        self.browser.find(".timeline", "Released")
        self.browser.find("button", "Hold").click()
        self.browser.find("h1 .badge", "held")
        self.assertEqual(self.pool.run("q", "-af", "JobStatus"), "5")
        self.browser.find("button", "Remove").click()
        self.browser.find("dialog button", "Remove").click()
        self.browser.find("h1 .badge", "removed")
        self.browser.go("jobs/77.0")
        self.browser.find(".empty", "No such job")

    def test_submitting_following_and_downloading(self) -> None:
        gate = self.folder / "gate"
        os.mkfifo(gate)
        (self.folder / "fruit.txt").write_text("pear\napple\n")
        (self.folder / "sort.sh").write_text(f"#!/bin/sh\necho '<i>sorting</i>'\ncat {gate}\nsort fruit.txt > sorted.txt\n")
        lines = ["executable = sort.sh", "output = out.txt", "transfer_input_files = fruit.txt", "queue"]
        (self.folder / "sort.sub").write_text("\r\n".join(lines))
        self.sign_in(self.pool, "submit")
        self.browser.find("textarea").send_keys("executable = /bin/true\nthis is no command\nqueue\n")
        self.browser.find(".notice.failed", "Line 2")
        self.browser.review("submit-error")
        files = [str(self.folder / name) for name in ["sort.sub", "sort.sh", "fruit.txt"]]
        self.browser.find("input[type=file]").send_keys("\n".join(files))
        self.browser.find(".notice.done", "Ready to submit 1 job")
        self.browser.review("submit")
        self.browser.find("textarea").send_keys(Keys.CONTROL, Keys.ENTER)
        self.browser.find("a.job-row", "running").click()
        self.browser.find(".output", "<i>sorting</i>")
        self.browser.review("job-running")
        self.browser.go("machines")
        self.browser.find("td a", "1.0").click()
        self.browser.find(".output", "sorting")
        gate.write_text("go on\n")
        self.browser.find(".output", "go on")
        self.browser.find(".timeline", "Finished")
        self.browser.go("jobs/1")
        self.browser.find(".files a", "sorted.txt").click()
        self.browser.review("batch")
        result = self.browser.downloads / "sorted.txt"
        self.assertEqual(until("the download", lambda: result.exists() and result.read_text()), "apple\npear\n")
        self.browser.go("overview")
        self.browser.find(".figure.done .value", "1")

    def test_a_hundred_thousand_jobs_by_keyboard(self) -> None:
        self.pool.submit(f"{NEVER_RUNS}arguments = part-$(Process)\nqueue 100000")
        self.sign_in(self.pool)
        self.browser.press("2")
        self.browser.find(".job-table[aria-rowcount='100001']")
        self.assertLess(len(self.browser.all(".job-row")), 50)
        self.browser.press("/")
        self.browser.press(Keys.ARROW_DOWN)
        self.browser.press(Keys.END)
        self.browser.find(".job-row.current", "1.99999")
        self.browser.review("jobs")
        self.browser.press("/")
        self.browser.press("part-7654")
        self.browser.find(".job-table[aria-rowcount='12']")
        self.browser.press(Keys.ENTER)
        self.browser.press(Keys.ARROW_DOWN, Keys.ENTER)
        self.browser.find("h1", "Job 1.76540")

    def test_a_pool_of_several_sites(self) -> None:
        groups = "GROUP_NAMES = physics, physics.cms\nGROUP_QUOTA_physics = 3\nGROUP_QUOTA_physics.cms = 2"
        manager = self.node("manager", f"use ROLE : CentralManager\nCOLLECTOR_HOST = 127.0.0.1:{free_port()}\n{groups}")
        manager.start()
        members = {}
        for name, role, site in [("submit", "SCHEDD", "campus"), ("near", "STARTD", "campus"), ("far", "STARTD", "cloud")]:
            settings = f"NUM_CPUS = 4\n{role}_NAME = {name}\nPRIVATE_NETWORK_NAME = {site}\nCCB_ADDRESS = $(COLLECTOR_HOST)"
            members[name] = self.node(name, settings)
            members[name].start("--join", manager.run("invite", "--roles", role))
        self.sign_in(members["submit"], "network")
        self.assertIn("far", self.browser.find("tr:has(.badge.held)", "relayed").text)
        self.assertIn("near", self.browser.find("tr:has(.badge.done)", "direct").text)
        self.browser.find("h2", "cloud")
        self.browser.review("network")
        self.browser.go("machines")
        self.browser.find(".heading", "2 machines, with 0 of 8 CPUs")
        self.browser.review("machines")
        self.browser.go("shares")
        self.assertEqual(re.findall(r"\d+", self.browser.find(".group", "physics.cms").text), ["2", "0", "0"])
        self.browser.review("shares")
        self.sign_in(manager, "jobs")
        self.browser.find(".empty", "no queue")


if __name__ == "__main__":
    unittest.main(verbosity=2)
