"""A user's name with its domain, as `condor_userprio` and the attribute User show it."""

import unittest

from harness import Site


class Users(unittest.TestCase):
    def test_a_name_may_have_the_server_s_domain(self) -> None:
        site = Site(self)
        site.run("troupe submit", "executable = /bin/true\nrequirements = false\nqueue")
        owner, user = site.run("troupe q -af Owner User").split()
        stranger = f"{owner}@elsewhere.example"
        domain = user.removeprefix(owner)
        namesake = owner.upper()
        # Beside an id, -dag has the command test the names itself.
        for flags in ("", "-dag", "-dag 99"):
            for name in (user, owner + domain.upper()):
                self.assertEqual(site.run(f"troupe q {flags} {name} -af Owner").split(), [owner])
            for name in (stranger, namesake, namesake + domain):
                self.assertEqual(site.run(f"troupe q {flags} {name} -af Owner"), "")
        self.assertEqual(site.attempt(f"troupe rm {stranger}").returncode, 1)
        site.run(f"troupe hold {user}")
        self.assertEqual(site.run("troupe q -af JobStatus"), "5\n")
        site.run(f"troupe rm {user}")
        site.until(f"troupe history {user} -af JobStatus | grep -x 3")
        self.assertEqual(site.run(f"troupe history {user} -scanlimit 5 -af Owner").split(), [owner])
        self.assertEqual(site.run(f"troupe history {stranger} -af Owner"), "")
        for name in (stranger, namesake, namesake + domain):
            self.assertEqual(site.run(f"troupe history {name} -scanlimit 5 -af Owner"), "")


if __name__ == "__main__":
    unittest.main()
