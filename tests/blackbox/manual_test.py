"""The commands on these pages run as they are written."""

import re
import unittest

from harness import SOURCES, Site


class Manual(unittest.TestCase):
    def follow(self, page: str) -> str:
        blocks = re.findall(
            r"^```sh\n(.*?)^```", (SOURCES / "docs" / page).read_text(), re.MULTILINE | re.DOTALL
        )
        return Site(self).run("set -eo pipefail\n" + "".join(blocks))

    def test_the_guide(self) -> None:
        self.assertIn("\n6\n3\n", self.follow("guide.md"))

    def test_coming_from_htcondor(self) -> None:
        self.assertIn(" hostname\n", self.follow("from-htcondor.md"))

    def test_monitoring(self) -> None:
        self.assertIn('troupe_jobs{state="idle"} 0', self.follow("monitoring.md"))


if __name__ == "__main__":
    unittest.main()
