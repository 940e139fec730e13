"""`troupe env`."""

import unittest

from harness import Site


class Env(unittest.TestCase):
    def test_the_names_come_before_a_real_htcondor_and_leave_it_alone(self) -> None:
        site = Site(self)
        site.run("mkdir real")
        site.write("real/condor_version", "#!/bin/sh\necho real\n")
        shown = site.run('PATH=$PWD/real:$PATH; eval "$(troupe env)"; eval "$(troupe env)"; condor_version')
        self.assertRegex(shown, r"^\$CondorVersion: \d+\.\d+\.\d+ ")

        refused = site.attempt("troupe env --folder real")
        self.assertEqual((refused.returncode, refused.stdout), (1, ""))
        self.assertIn("real/condor_version is not this program", refused.stderr)
        self.assertEqual(site.run("ls real; real/condor_version"), "condor_version\nreal\n")

    def test_a_folder_s_name_stays_text(self) -> None:
        site = Site(self)
        site.environment["ODD"] = "it's $(touch ran) a\\b!"
        found = site.run('eval "$(troupe env --folder "$ODD")"; command -v condor_q; test ! -e ran')
        self.assertEqual(found, f"{site.folder}/{site.environment['ODD']}/condor_q\n")
        self.assertIn("colon", site.attempt("troupe env --folder a:b").stderr)

    def test_other_shells(self) -> None:
        site = Site(self)
        data = site.environment["XDG_DATA_HOME"] = f"{site.folder}/it's $(touch ran) a\\b!c"
        for shell, line in (
            ("zsh -f", 'eval "$(troupe env)"; whence condor_q'),
            ("tcsh -f", 'eval "`troupe env --shell csh`"\nsh -c "command -v condor_q"'),
            ("fish -N", "troupe env --shell fish | source; command -v condor_q"),
        ):
            self.assertTrue(site.run(shell, line + "\n").startswith(f"{data}/troupe/commands/"), shell)
        self.assertEqual(site.attempt("troupe env --shell cmd").returncode, 1)


if __name__ == "__main__":
    unittest.main()
