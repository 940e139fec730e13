"""Other people's tools themselves. TROUPE_TOOLS lists the folders of their programs, as PATH does."""

import os
import shutil
import unittest
from pathlib import Path

from harness import Site

FLOW = "upper: words\n\ttr a-z A-Z < words > upper\n\nboth: words upper\n\tcat words upper > both\n"

DASK = """
import dask.bag, distributed
from dask_jobqueue import HTCondorCluster

nowhere = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
with HTCondorCluster(n_workers=2, cores=1, memory="400MB", disk="10MB", interface="lo", nanny=False,
                     log_directory="logs", worker_extra_args=nowhere,
                     scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"}) as cluster:
    with distributed.Client(cluster) as client:
        client.wait_for_workers(2)
        print(dask.bag.range(12, npartitions=4).map(lambda n: n**3).sum().compute())
"""

PARSL = """
import os, parsl
from parsl.providers import CondorProvider

@parsl.python_app
def is_a_job():
    import os
    return "_CONDOR_JOB_AD" in os.environ

blocks = CondorProvider(environment={"TMPDIR": "/tmp"},
                          worker_init=f"export PATH={os.environ['PATH']}")
workers = parsl.HighThroughputExecutor(provider=blocks, address="127.0.0.1", max_workers_per_node=1)
with parsl.load(parsl.Config(executors=[workers], usage_tracking=0)):
    print(is_a_job().result())
"""

PYCONDOR = """
import pycondor

flow = pycondor.Dagman("flow", submit=".")
early = pycondor.Job("early", "note", arguments=["1", "1"], submit=".", dag=flow)
early.add_child(pycondor.Job("late", "note", arguments="2", retry=2, submit=".", dag=flow))
flow.build_submit(fancyname=False)
"""

LAW = """
import os, law

law.contrib.load("htcondor")

class Cubes(law.htcondor.HTCondorWorkflow):
    def create_branch_map(self):
        return {n: n for n in range(3)}

    def output(self):
        return law.LocalFileTarget(f"$HOME/cube{self.branch}")

    def run(self):
        self.output().dump(f"{self.branch ** 3}\\n", formatter="text")

    def htcondor_output_directory(self):
        return law.LocalDirectoryTarget("$HOME/jobs")

    def htcondor_use_local_scheduler(self):
        return True

    def htcondor_job_config(self, config, number, branches):
        config.custom_content.append(("getenv", "true"))
        return config
"""


class RealTools(unittest.TestCase):
    def site_with(self, program: str) -> Site:
        found = shutil.which(program, path=os.environ.get("TROUPE_TOOLS", ""))
        if found is None:
            self.skipTest(f"TROUPE_TOOLS has no {program}")
        site = Site(self)
        site.environment["PATH"] = f"{Path(found).parent}:{site.environment['PATH']}"
        site.use_condor_names()
        return site

    def await_empty_queue(self, site: Site) -> None:
        site.until("condor_q -totals | grep ' 0 jobs'")

    def test_makeflow(self) -> None:
        site = self.site_with("makeflow")
        site.write("flow", FLOW)
        self.assertTrue(site.run("echo a > words; makeflow -T condor flow; cat both").endswith("\na\nA\n"))
        site.run("rm both upper; echo b > words; condor_submit_makeflow flow")
        self.await_empty_queue(site)
        self.assertEqual(site.run("cat both"), "b\nB\n")
        self.assertEqual(site.run("condor_history -af ExitCode"), "0\n" * 5)

    def test_dask_jobqueue(self) -> None:
        site = self.site_with("dask")
        self.assertEqual(site.run("python -", DASK), "4356\n")
        self.await_empty_queue(site)
        self.assertEqual(site.run("grep -l 'Registered to' logs/*.err | wc -l"), "2\n")

    def test_parsl(self) -> None:
        site = self.site_with("process_worker_pool.py")
        site.write("script.py", PARSL)
        self.assertEqual(site.run("python script.py"), "True\n")
        self.await_empty_queue(site)

    def test_pycondor(self) -> None:
        site = self.site_with("pycondor")
        site.write("note", '#!/bin/sh\necho "$1" >> order\n')
        site.run("python -", PYCONDOR)
        self.await_empty_queue(site)
        self.assertEqual(site.run("cat order"), "1\n1\n2\n")
        self.assertIn("100% Done", site.run("pycondor monitor --time 1 flow.submit"))

    def test_law(self) -> None:
        site = self.site_with("law")
        site.write("cubes.py", LAW)
        site.environment["PYTHONPATH"] = str(site.folder)
        site.run("law run cubes.Cubes --local-scheduler --poll-interval 1s --retries 0")
        self.assertEqual(site.run("cat cube?; condor_history -af ExitCode"), "0\n1\n8\n0\n0\n0\n")


if __name__ == "__main__":
    unittest.main()
