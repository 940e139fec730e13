"""All that other people's tools ask of the commands, by area. tools_test.py has each tool's own sequence."""

import re
import unittest

from harness import Site

HELD = "executable = /bin/true\nhold = true\n"


class Contract(unittest.TestCase):
    def setUp(self) -> None:
        self.site = Site(self)
        self.site.use_condor_names()
        self.shell = self.site.run

    def place(self) -> str:
        return f"-pool 127.0.0.1 -name {self.shell('condor_status -schedd -af Name').strip()}"

    def attributes(self, description: str, names: str) -> str:
        job = self.shell("condor_submit -terse", f"{HELD}{description}\nqueue").split()[0]
        return self.shell(f"condor_q {job} -af {names}").strip()

    def finish(self, description: str) -> None:
        self.shell("rm -f log; condor_submit && condor_wait log", f"log = log\n{description}\nqueue")

    def test_what_submit_prints(self) -> None:
        self.site.write("job", HELD + "log = log\nqueue 3")
        usual = "Submitting job(s)...\n3 job(s) submitted to cluster {}.\n"
        for cluster, words in enumerate(("job", "< job", f"{self.place()} job"), 1):
            self.assertEqual(
                self.shell(f"condor_submit {words} && test -s log && rm log"), usual.format(cluster)
            )
        self.assertEqual(self.shell("condor_submit -terse job"), "4.0 - 4.2\n")
        self.assertEqual(self.shell("condor_submit --terse job"), "5.0 - 5.2\n")

    def test_submit_with_spool(self) -> None:
        self.site.write("in", "pear\n")
        job = "shell = cp in made\ntransfer_input_files = in\nshould_transfer_files = YES\nqueue"
        shown = self.shell(f"condor_submit {self.place()} -spool && rm in", job)
        self.assertEqual(shown, "Submitting job(s).\n1 job(s) submitted to cluster 1.\n")
        self.shell("troupe watch 1 && condor_transfer_data 1")
        self.assertEqual(self.shell("cat made"), "pear\n")

    def test_advice_stays_out_of_what_tools_parse(self) -> None:
        job = "executable = /bin/true\nrequest_cpus = 999\nlog_xml = true\nreqest_memory = 1\nqueue"
        done = self.site.attempt("condor_submit", job)
        self.assertEqual(done.stdout, "Submitting job(s).\n1 job(s) submitted to cluster 1.\n")
        self.assertIn("log_xml", done.stderr)
        self.assertRegex(self.shell("condor_submit -terse 2>&1", job), r"^2\.0 - 2\.0\n")
        rows = self.shell("condor_q -nobatch 2>&1").partition("\n ID ")[2].partition("\n\n")[0]
        self.assertEqual([row.split()[0:6:5] for row in rows.splitlines()[1:]], [["1.0", "I"], ["2.0", "I"]])

    def test_descriptions(self) -> None:
        for description, names, expected in (
            (
                "REQUEST_CPUS = 2\nRequestMemory=300\nIwd = /tmp",
                "RequestCpus RequestMemory Iwd",
                "2 300 /tmp",
            ),
            ("ShouldTransferFiles = YES", "ShouldTransferFiles", "YES"),
            ('+A = 1\nMY.B = "two"\n+C =\nrequirements =\nno_such_key = 1', "A B C", "1 two undefined"),
            ("+A = $(late)\nlate = 1\nlate = $(late)2", "A", "12"),
            ('MY.A = "x$F(MY.B)y"\nMY.B = "$(ProcId)"', "A", "x0y"),
        ):
            self.assertEqual(self.attributes(description, names), expected, description)
        self.shell("condor_rm -all")
        self.shell(
            "condor_submit", "cmd = /bin/echo\nhold = true\narguments = a\nqueue\narguments = b\nqueue"
        )
        self.shell("condor_submit", HELD + "queue tag, arguments from (\n  c, $(tag)1\n  d, $(tag)2\n)")
        self.assertEqual(
            self.shell("condor_q -constraint 'JobStatus == 5' -af Cmd Args"),
            "/bin/echo a\n/bin/echo b\n/bin/true c1\n/bin/true d2\n",
        )

    def test_values(self) -> None:
        for description, names, expected in (
            ("request_memory = 2 GB\nrequest_disk = 1 GB", "RequestMemory RequestDisk", "2048 1048576"),
            ("request_memory = 512.0\nrequest_disk = 256000.0", "RequestMemory RequestDisk", "512 256000"),
            ("MY.Bytes = 5368709120\nRequestMemory = floor(MY.Bytes / 1048576)", "RequestMemory", "5120"),
            ("should_transfer_files = True", "ShouldTransferFiles", "YES"),
            ("should_transfer_files = False", "ShouldTransferFiles", "NO"),
            ("", "ShouldTransferFiles", "IF_NEEDED"),
        ):
            self.assertEqual(self.attributes(description, names), expected, description)
        self.site.write("show", '#!/bin/sh\nprintf "[%s]" "$@" "$A" "$OMP_NUM_THREADS" $(cat a b)\n')
        self.finish(
            "executable = show\noutput = out\nshould_transfer_files = yes\n"
            "request_cpus = ifThenElse(9 > TotalSlotCpus, TotalSlotCpus, 9)\n"
            'arguments = "\'it\'\'s one\' ""two"""\nenvironment = "A=\'x y\' B=z"\n'
            f"transfer_input_files = {self.shell('echo 1 > a; echo 2 > b; printf a,b')}, "
        )
        self.assertEqual(self.shell("cat out"), '[it\'s one]["two"][x y][4][1][2]')

    def test_where_a_job_runs_and_what_comes_back(self) -> None:
        self.shell("mkdir home store")
        self.site.environment["TIDE"] = "high"
        self.finish("shell = echo $PWD $TIDE > seen\ngetenv = True\nRemote_Initialdir = $ENV(HOME)/home")
        self.assertEqual(self.shell("cat home/seen"), f"{self.site.folder}/home high\n")
        self.finish(
            "shell = touch new moved; mkdir deep; touch deep/lost\nshould_transfer_files = YES\n"
            "initialdir = store\nlog = ../log\n"
            'transfer_output_remaps = "moved = $ENV(HOME)/home/there ; x = y"'
        )
        self.assertEqual(self.shell("ls store home"), "home:\nseen\nthere\n\nstore:\nnew\n")

    def test_streamed_output_is_on_disk_when_the_job_is_removed(self) -> None:
        job = "shell = echo one; echo two >&2; exec sleep 600\nshould_transfer_files = YES\n"
        job += "output = o\nerror = e\n"
        self.shell("condor_submit", job + "Stream_Output = True\nStream_Error = True\nlog = log\nqueue")
        self.site.until("grep one o && grep two e")
        self.assertEqual(self.shell("(condor_rm 1.0 && condor_wait log) > /dev/null; cat o e"), "one\ntwo\n")

    def test_a_job_can_name_a_temporary_folder_that_fits_python_s_sockets(self) -> None:
        self.site.write("job", "#!/usr/bin/python3\nimport multiprocessing\nmultiprocessing.Manager()\n")
        self.finish("executable = job\nshould_transfer_files = YES\nerror = err\nenvironment = TMPDIR=/tmp")
        self.assertEqual(self.shell("cat err; condor_history -af ExitCode"), "0\n")

    def test_commands_that_are_accepted(self) -> None:
        self.finish(
            "executable = /bin/true\nmachine_count = 1\ncopy_to_spool = true\nkeep_claim_idle = 30\n"
            "notification = Never\nlog_xml = true\nbatch_name = tides"
        )
        self.assertEqual(self.shell("condor_history -af JobBatchName ExitCode"), "tides 0\n")

    def check_listings(self, command: str, state: int) -> None:
        def lines(words: str) -> list[str]:
            return sorted(self.shell(f"{command} {words}").splitlines())

        for words in ("1.0 1.2 9.0 -af:jr JobStatus", "-af:j JobStatus -limit 9 1.0 1.2"):
            self.assertEqual(lines(words), [f"1.0 {state}", f"1.2 {state}"], words)
        self.assertEqual(lines(f"1.1 2 {self.place()} -af ClusterId ProcId"), ["1 1", "2 0"])
        self.assertEqual(len(lines("1 -limit 2 -af ProcId")), 2)
        self.assertEqual(
            self.shell(f"{command} 1.1 -long -limit 1 -attributes ProcId,JobStatus,ExitCode"),
            f"JobStatus = {state}\nProcId = 1\n\n",
        )
        self.assertEqual(lines("1.1 -af:lng ProcId ExitCode"), ["", "ExitCode = undefined", "ProcId = 1"])
        formats = "-format '%s, ' JobStatus -format %s RemoteHost -format '\n' True"
        self.assertEqual(self.shell(f"{command} 2 {formats}"), f"{state}, \n")
        for words in ("9.0 -long", f"9 {self.place()} -af ProcId"):
            self.assertEqual(lines(words), [])

    def test_listings(self) -> None:
        self.shell("condor_submit", HELD + "queue 3")
        self.shell("condor_submit", HELD + "queue")
        self.check_listings("condor_q", 5)
        self.assertIn("4 held", self.shell("condor_q -submitter $(id -un)"))
        self.shell("condor_rm 1 2")
        self.check_listings("condor_history", 3)

    def test_rm(self) -> None:
        self.shell("condor_submit", HELD + "leave_in_queue = true\nqueue 4")
        self.shell(f"condor_rm 1.0 1.1 && condor_rm {self.place()} 1.2")
        self.assertEqual(self.shell("condor_q -af JobStatus"), "3\n3\n3\n5\n")
        self.shell("condor_rm 1 && condor_rm -forcex 1.0 1.1 1.2 1.3")
        self.assertEqual(self.shell("condor_q -af JobStatus"), "")
        for words in ("1", "1.0 1.1", "-forcex 1.0"):
            self.assertEqual(self.site.attempt(f"condor_rm {words}").returncode, 1, words)

    def test_the_largest_id_fits_an_int(self) -> None:
        self.site.environment["_CONDOR_SCHEDD_CLUSTER_INITIAL_VALUE"] = str(2**31 - 2)
        tries = [self.site.attempt("condor_submit -terse", HELD + "queue") for _ in range(3)]
        self.assertEqual(tries[0].stdout, f"{2**31 - 2}.0 - {2**31 - 2}.0\n")
        self.assertEqual((tries[2].returncode, tries[2].stdout), (1, ""))
        self.assertRegex(self.shell("condor_q -nobatch"), rf"\n ID .*\n(.*\n)* *{2**31 - 2}\.0 ")

    def test_version(self) -> None:
        self.assertRegex(self.shell("condor_version"), r"^\$CondorVersion: \d+\.\d+\.\d+ \S")

    def test_a_workflow_as_pycondor_writes_it(self) -> None:
        self.site.write("note", '#!/bin/sh\necho "$1" >> order\n')
        self.site.write(
            "node.submit", "executable = note\narguments = $(ARGS)\njob_name = $(job_name)\nqueue"
        )
        nodes = (f'JOB {n} node.submit\nVARS {n} ARGS="{n}"\nVARS {n} job_name="{n}"\n' for n in "ab")
        self.site.write("flow.submit", "".join(nodes) + "Retry b 1\n\n#Dependencies\nParent a Child b")
        self.shell("condor_submit_dag flow.submit")
        self.site.until('grep b order && test -z "$(condor_q -af ProcId)"')
        self.assertEqual(self.shell("cat order"), "a\nb\n")
        lines = self.shell("cat flow.submit.dagman.out").splitlines()
        stamp = r"^\d\d/\d\d/\d\d \d\d:\d\d:\d\d "
        self.assertRegex(lines[0], stamp)
        self.assertRegex(lines[-1], stamp)
        heading = "Done     Pre   Queued    Post   Ready   Un-Ready   Failed"
        last = max(number for number, line in enumerate(lines) if heading in line)
        self.assertEqual(re.sub(stamp, "", lines[last + 2]).split(), list("2000000"))


if __name__ == "__main__":
    unittest.main()
