"""The dashboard in one real browser, against real nodes."""

import functools
import http.server
import os
import re
import tempfile
import threading
import unittest
from pathlib import Path

from browser import Browser
from nodes import Node, NodeTest, free_port, until
from selenium.webdriver.common.keys import Keys

NEVER_RUNS = "executable = /bin/true\nrequest_cpus = 9999\n"


class Pages(NodeTest):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser(Path(cls.enterClassContext(tempfile.TemporaryDirectory())))
        cls.addClassCleanup(cls.browser.driver.quit)

    def tearDown(self) -> None:
        self.browser.driver.get("about:blank")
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
        self.browser.find("h1", "expired")
        self.browser.review("signed-out")

    def test_a_revoked_session_ends(self) -> None:
        self.sign_in(self.pool)
        self.pool.run("token", "--revoke", self.pool.run("token", "--list").splitlines()[-1].split()[0])
        self.browser.find("h1", "Your session has ended")

    def test_the_browser_makes_no_markup_from_text(self) -> None:
        self.sign_in(self.pool)
        attempt = "try { document.body.innerHTML = '<b>x</b>' } catch (error) { return error.name }"
        self.assertEqual(self.browser.driver.execute_script(attempt), "TypeError")
        self.assertIn("TrustedHTML", "".join(self.browser.complaints()))

    def test_a_page_on_another_port_cannot_act(self) -> None:
        self.pool.submit(f"{NEVER_RUNS}queue")
        self.sign_in(self.pool)
        origin = self.browser.driver.execute_script("return location.origin")
        attempt = """
            const [origin, done] = arguments;
            await fetch(`${origin}/v1/jobs/1/hold`, {method: "POST", mode: "no-cors", credentials: "include"})
                .catch(() => {});
            const socket = new WebSocket(`${origin.replace("http", "ws")}/v1/events`);
            socket.onopen = socket.onerror = (event) => done(event.type);"""
        files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=self.folder)
        other = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), files))
        threading.Thread(target=other.serve_forever).start()
        self.addCleanup(other.shutdown)
        for page, outcome, status in [
            (f"http://127.0.0.1:{other.server_port}", "error", "1"),
            (origin, "open", "5"),
        ]:
            self.browser.driver.get(page)
            self.assertEqual(self.browser.driver.execute_async_script(attempt, origin), outcome)
            self.assertEqual(self.pool.run("q", "-af", "JobStatus"), status)

    def test_a_failed_request_shows_until_it_works(self) -> None:
        self.addCleanup(self.browser.block)
        self.browser.block("*/v1/quotas")
        self.sign_in(self.pool, "shares")
        self.browser.find(".notice.failed", "does not answer")
        self.browser.review("error")
        self.browser.block()
        self.browser.find(".group", "Whole pool")
        until("the notice to go", lambda: not self.browser.all(".notice.failed"))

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

    def test_the_table_follows_submissions_and_edits(self) -> None:
        self.sign_in(self.pool, "jobs")
        self.browser.find(".empty", "No jobs yet")
        self.pool.submit(f"{NEVER_RUNS}arguments = part-$(Process)\nhold = true\nqueue 3")
        self.browser.find(".batch", "3 held")
        self.pool.run("qedit", "1.1", "Cmd", '"/bin/edited"')
        self.browser.find("a.job-row", "edited part-1")
        self.browser.go("jobs/1")
        self.browser.find("button", "Release").click()
        self.browser.find(".progress", "3 idle")
        self.pool.run("rm", "1.2")
        self.browser.find(".choice button", "removed").click()
        self.browser.find(".job-table[aria-rowcount='2']", "part-2")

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
        (self.folder / "data").mkdir()
        (self.folder / "data/fruit #1.txt").write_text("pear\napple\n")
        greeting = r"printf '10%%\r\033[1m<i>sorting</i>\033[0m\n'"
        (self.folder / "sort.sh").write_text(f"#!/bin/sh\n{greeting}\ncat {gate}\nsort data/* > sorted.txt\n")
        lines = ["\ufeffexecutable = sort.sh", "output = out.txt", "transfer_input_files = data", "queue"]
        (self.folder / "sort.sub").write_text("\r\n".join(lines), encoding="utf-8")
        self.sign_in(self.pool, "submit")
        self.browser.find("textarea").send_keys("executable = /bin/true\nthis is no command\nqueue\n")
        self.browser.find(".notice.failed", "Line 2")
        self.browser.review("submit-error")
        self.browser.drop([self.folder / "sort.sub", self.folder / "data"])
        self.browser.find(".files li", "data/fruit #1.txt")
        self.browser.find(".notice.failed", "sort.sh")
        self.browser.find("input[type=file]").send_keys(str(self.folder / "sort.sh"))
        self.browser.find(".notice.done", "Ready to submit 1 job")
        self.browser.review("submit")
        self.browser.find("textarea").send_keys(Keys.CONTROL, Keys.ENTER)
        self.browser.find("a.job-row", "running").click()
        self.assertEqual(self.browser.find(".output", "sorting").text.strip(), "<i>sorting</i>")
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
        downloaded = until("the download", lambda: result.exists() and result.read_text())
        self.assertEqual(downloaded, "apple\npear\n")
        self.browser.go("overview")
        self.browser.find(".figure.done .value", "1")

    def test_the_example_runs_and_a_file_past_the_quota_can_be_left_out(self) -> None:
        self.pool.environment["_CONDOR_SPOOL_QUOTA_BYTES"] = "100000"
        (self.folder / "large").write_bytes(bytes(200_000))
        self.sign_in(self.pool, "submit")
        self.browser.find("button", "example").click()
        self.browser.drop([self.folder / "large"])
        self.browser.find(".notice.failed", "quota")
        self.browser.find("[title='Leave out large']").click()
        self.browser.find(".notice.done", "3 jobs")
        self.browser.find(".heading button", "Submit").click()
        self.browser.find(".progress", "3 done")
        self.browser.find(".files a", "hello.2.txt")

    def start_workflow(self, lines: list[str]) -> None:
        for name, text in [("good", "/bin/true"), ("bad", "/bin/false"), ("stuck", "/bin/true\nhold = true")]:
            (self.pool.folder / f"{name}.sub").write_text(f"executable = {text}\nqueue\n")
        (self.pool.folder / "study.dag").write_text("\n".join(lines))
        self.sign_in(self.pool, "jobs")
        self.pool.run("submit_dag", "study.dag")
        self.browser.find(".batch a", "study.dag").click()

    def test_a_batch_gets_the_advice_that_the_command_gives(self) -> None:
        self.pool.environment |= {"_CONDOR_MEMORY": "16384", "_CONDOR_MACHINE_RESOURCE_GPUs": "2"}
        self.pool.submit(
            "executable = /bin/dd\narguments = if=/dev/zero of=/dev/null bs=150M count=1\n"
            "request_memory = 4GB\nqueue 2"
        )
        self.assertIn("request_memory = 256MB,", self.pool.run("watch", "1"))
        self.sign_in(self.pool, "jobs/1")
        self.browser.find(".meter", "MiB of 4 GiB")
        self.assertEqual([each.text for each in self.browser.all(".notice code")], ["request_memory = 256MB"])
        self.browser.review("batch-usage")
        self.browser.go("machines")
        self.browser.find(".meter", "GPUs\n0 of 2")
        self.browser.review("machine-gpus")

    def test_a_workflow_is_a_graph_of_its_nodes(self) -> None:
        nodes = {"split": "good", "<b>left": "stuck", "right": "bad", "merge": "good"}
        lines = [f"JOB {name} {kind}.sub" for name, kind in nodes.items()]
        self.start_workflow([*lines, "PARENT split CHILD <b>left right", "PARENT <b>left right CHILD merge"])
        looks = [("split", "done"), ("<b>left", "held"), ("right", "failed"), ("merge", "removed")]
        split, left, right, merge = (self.browser.find(f".graph-box.{tone}", name) for name, tone in looks)
        self.assertTrue(split.rect["x"] < left.rect["x"] == right.rect["x"] < merge.rect["x"])
        self.assertEqual(len(self.browser.all(".graph path")), 4)
        self.browser.review("workflow")
        left.send_keys(Keys.ENTER)
        self.browser.find("main", "1 node in <b>left")
        self.browser.find("td a").click()
        self.browser.find("button", "Release").click()
        self.browser.go("jobs")
        self.browser.find(".batch", "2 done")
        self.assertEqual(len(self.browser.all(".batch")), 1)
        self.browser.go("jobs/1.0")
        self.browser.find("h1 .badge", "failed")
        self.browser.find(".graph-box.done", "<b>left")

    def test_a_large_workflow_is_a_few_boxes(self) -> None:
        fits, plots = ([f"{stem}{index}" for index in range(1000)] for stem in ["fit", "plot"])
        lines = ["JOB gate stuck.sub", *(f"JOB {name} good.sub" for name in fits + plots)]
        lines += [f"PARENT gate CHILD {' '.join(fits)}", f"PARENT {' '.join(fits)} CHILD {' '.join(plots)}"]
        self.start_workflow(lines)
        self.browser.find(".graph-box", "plot*").click()
        self.browser.find("main", "1,000 nodes in plot*")
        self.assertEqual(len(self.browser.all(".graph-box")), 3)
        self.browser.review("workflow-large")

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
        manager = self.node(
            "manager",
            f"use ROLE : CentralManager\nCOLLECTOR_HOST = 127.0.0.1:{free_port()}\n"
            "GROUP_NAMES = physics, physics.cms\nGROUP_QUOTA_physics = 3\nGROUP_QUOTA_physics.cms = 2",
        )
        manager.start()
        members = {}
        for name, site in [("submit", "campus"), ("near", "campus"), ("far", "cloud")]:
            role = "SCHEDD" if name == "submit" else "STARTD"
            network = f"PRIVATE_NETWORK_NAME = {site}\nCCB_ADDRESS = $(COLLECTOR_HOST)"
            settings = f"NUM_CPUS = 4\n{role}_NAME = {name}\n{network}"
            members[name] = self.node(name, settings)
            members[name].start("--join", manager.run("invite", "--roles", role))
        self.sign_in(members["submit"], "network")
        self.assertIn("campus and cloud", self.browser.find("tr:has(.badge.held)", "relayed").text)
        self.assertIn("NAME campus", self.browser.find("tr:has(.badge.done)", "direct").text)
        self.browser.find("h2", "cloud")
        self.browser.review("network")
        self.browser.go("machines")
        self.browser.find(".heading", "2 machines, with 0 of 8 CPUs")
        self.browser.find(".disclosure", "near").send_keys(Keys.ENTER)
        self.browser.find("tr", "free")
        self.browser.review("machines")
        self.browser.go("shares")
        self.assertEqual(re.findall(r"\d+", self.browser.find(".group", "physics.cms").text), ["2", "0", "0"])
        self.browser.review("shares")
        self.sign_in(manager, "jobs")
        self.browser.find(".empty", "no queue")
        self.browser.driver.get(members["submit"].run("web").replace("http://", "https://"))
        self.browser.find(".connection", "Live")


if __name__ == "__main__":
    unittest.main(verbosity=2)
