"""What workflow tools rely on while their jobs run. tests/system/clients_test.cpp has their submissions."""

import re
import unittest

from harness import Site

# A job that says when it runs, and ends when it is told to.
PACED = "#!/bin/sh\necho up > $HOME/said; read line < $HOME/told\n"


class Tools(unittest.TestCase):
    def setUp(self) -> None:
        self.site = Site(self)
        self.site.use_condor_names()
        self.site.run("mkfifo said told")
        self.site.write("paced", PACED)
        self.shell = self.site.run

    def test_law_finds_each_job_in_the_queue_or_in_history_and_never_in_state_6(self) -> None:
        one = "shell = head -c 2000000 /dev/zero > made$(Process)\nshould_transfer_files = YES\nqueue\n"
        self.assertIn("\n25 job(s) submitted to cluster 1.\n", self.shell("condor_submit", one * 25))
        ids = {f"1.{proc}" for proc in range(25)}
        flags = "-long -limit 25 -attributes ClusterId,ProcId,JobStatus,ExitCode,ExitStatus,HoldReason"

        def ask(command: str, wanted: set[str]) -> dict[str, dict[str, str]]:
            blocks = self.shell(f"{command} {' '.join(wanted)} {flags}").split("\n\n") if wanted else []
            ads = [dict(re.findall(r"(\w+) = (.*)", block)) for block in blocks if block]
            return {f"{ad['ClusterId']}.{ad['ProcId']}": ad for ad in ads}

        states: set[str] = set()
        while states != {"4"}:
            found = ask("condor_q", ids)
            found |= ask("condor_history", ids - found.keys())
            self.assertEqual(found.keys(), ids)
            states = {ad["JobStatus"] for ad in found.values()}
            self.assertLessEqual(states, {"1", "2", "4"})
        self.assertEqual({ad["ExitCode"] for ad in found.values()}, {"0"})

    def test_makeflow_finds_the_outputs_when_it_reads_the_end(self) -> None:
        self.site.write("condor.sh", '#!/bin/sh\neval "$@"\n')
        rule = "executable = condor.sh\nshould_transfer_files = yes\ntransfer_input_files = condor.sh, \n"
        rule += "log = log\n"
        self.shell("condor_submit", rule + 'arguments = "head -c 50000000 /dev/zero > big "\nqueue')
        self.assertEqual(self.shell("condor_wait log > /dev/null; stat -c %s big"), "50000000\n")
        self.shell("condor_submit", rule + 'arguments = "kill -9 $$ "\nqueue')
        log = self.shell("condor_wait log > /dev/null; cat log")
        stamp = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"
        self.assertEqual(
            re.findall(rf"\n005 \((\d+)\.000\.000\) {stamp} .*\n\t(.*)\n", log),
            [
                ("001", "(1) Normal termination (return value 0)"),
                ("002", "(0) Abnormal termination (signal 9)"),
            ],
        )

    def test_makeflow_removes_a_job_at_the_server_that_its_log_names(self) -> None:
        self.shell("condor_submit && cat said", "executable = paced\ngetenv = true\nlog = log\nqueue")
        alias = re.search(r"alias=([^&>]+)", self.shell("head -n 1 log"))
        self.shell(f"condor_rm -name {alias[1]} 1" if alias else "condor_rm 1")
        self.assertIn("\n009 (001.000.000) ", self.shell("condor_wait log > /dev/null; cat log"))

    def test_makeflow_runs_itself_in_the_scheduler_universe_and_submits_from_there(self) -> None:
        self.site.write("flow", "#!/bin/sh\ncondor_submit 'shell = echo hi > made' log=inner -queue 1\n")
        self.shell(
            "condor_submit", "universe = scheduler\ncmd = flow\ngetenv = true\nlog = log.$(CLUSTER)\nqueue"
        )
        self.shell("condor_wait log.1 && condor_wait inner")
        self.assertEqual(self.shell("cat made"), "hi\n")

    def test_galaxy_reads_each_change_from_the_log(self) -> None:
        job = "getenv = true\nnotification = NEVER\nexecutable = paced\nlog = log\nqueue"
        self.site.write("job", job)
        self.assertIn(
            "submitted to cluster 1.", self.shell("condor_submit job && rm job && test -e log && cat said")
        )
        self.shell(
            "condor_hold 1 && condor_wait -event-id 12 log && condor_release 1 && cat said && echo > told"
        )
        events = re.findall(r"^(00[14579]) \(001\.", self.shell("condor_wait log; cat log"), re.MULTILINE)
        self.assertEqual(events, ["001", "004", "001", "005"])

    def test_parsl_s_block_runs_again_after_an_eviction_and_stays_until_forced(self) -> None:
        self.site.write("block", PACED)
        self.shell(
            "condor_submit",
            "executable = /bin/bash\nTransfer_Executable = false\narguments = block\n"
            "transfer_input_files = block\nshould_transfer_files = YES\n"
            "when_to_transfer_output = ON_EXIT_OR_EVICT\nleave_in_queue = TRUE\n"
            f"environment = \"HOME='{self.site.folder}'\"\nlog = log\nqueue",
        )
        self.assertEqual(self.shell("cat said"), "up\n")
        self.assertEqual(self.shell("condor_vacate > /dev/null && cat said"), "up\n")
        self.shell("condor_rm 1.0 && condor_wait log")
        self.assertEqual(self.shell("condor_q 1.0 -af:jr JobStatus"), "1.0 3\n")
        self.shell("condor_rm -forcex 1.0")
        self.assertEqual(self.shell("condor_q 1.0 -af:jr JobStatus"), "")

    def test_nextflow_runs_in_its_folder_and_is_removed_at_its_time_limit(self) -> None:
        self.site.environment["_CONDOR_PERIODIC_EXPR_INTERVAL"] = "1"
        self.shell("mkdir task")
        self.site.write("task/.command.run", "#!/bin/sh\npwd > $HOME/said; read line < $HOME/told\n")
        self.site.write(
            "task/.command.condor",
            "universe = vanilla\nexecutable = .command.run\nlog = .command.log\ngetenv = true\n"
            "request_cpus = 2\nmachine_count = 1\nrequest_memory = 1 GB\nrequest_disk = 1 MB\n"
            "periodic_remove = (RemoteWallClockTime - CumulativeSuspensionTime) > 2\nqueue",
        )
        shown = self.shell("cd task; condor_submit --terse .command.condor 2>&1 && cat ../said")
        self.assertEqual(shown, f"1.0 - 1.0\n{self.site.folder}/task\n")
        self.assertEqual(
            self.shell("condor_wait task/.command.log > /dev/null; condor_history -af JobStatus"), "3\n"
        )
        self.assertRegex(self.shell("condor_q -nobatch 2>&1"), r"\n ID .*\n\n")

    def test_cromwell_sees_its_finished_job_until_it_removes_it(self) -> None:
        job = "executable=/bin/true\nIwd=.\nrequirements=\nleave_in_queue=true\nlog=log\nlog_xml=true\nqueue"
        self.assertIn("cluster 1.", self.shell("condor_submit && condor_wait log", job))
        self.assertIn("1 completed", self.shell("condor_q 1"))
        self.shell("condor_rm 1")


if __name__ == "__main__":
    unittest.main()
