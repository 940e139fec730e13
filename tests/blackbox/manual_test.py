"""The commands on these pages run as they are written, and every page's links lead somewhere."""

import re
import shutil
import unittest
from pathlib import Path

from harness import SOURCES, Site


def prose(page: Path) -> str:
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


class Manual(unittest.TestCase):
    def follow(self, page: str, before: str = "", after: str = "") -> str:
        blocks = re.findall(
            r"^```sh\n(.*?)^```", (SOURCES / "docs" / page).read_text(), re.MULTILINE | re.DOTALL
        )
        site = Site(self)
        shutil.copytree(SOURCES / "examples/shares", site.folder / "examples/shares")
        return site.run("\n".join(["set -eo pipefail", before, *blocks, after]))

    def test_the_guide(self) -> None:
        self.assertEqual(self.follow("guide.md").count("\n6\n3\n"), 2)

    def test_coming_from_htcondor(self) -> None:
        self.assertIn(" hostname\n", self.follow("from-htcondor.md"))

    def test_backups(self) -> None:
        self.assertIn("Restored 3 jobs in the queue", self.follow("backup.md"))

    def test_commands(self) -> None:
        edited = self.follow("commands.md", after='troupe q "$ID.0" -af JobPrio RequestCpus JobBatchName')
        self.assertIn("\n5 2 second try\n", edited)

    def test_configuration(self) -> None:
        self.assertIn("SCHEDD", self.follow("configuration.md"))

    def test_operations(self) -> None:
        self.assertIn("new disks", self.follow("operations.md", before="troupe q"))

    def test_priorities(self) -> None:
        self.assertIn("ada@example.org", self.follow("priorities.md", before='eval "$(troupe env)"'))

    def test_submit_files(self) -> None:
        ran = self.follow("submit-files.md", after="troupe wait sweep.log; cat out.0")
        self.assertIn("--site old town --rate 0.1\n", ran)

    def test_links(self) -> None:
        broken = []
        for page in (SOURCES / "README.md", *SOURCES.glob("docs/*.md"), *SOURCES.glob("examples/**/*.md")):
            text = re.sub(r"`[^`\n]*`", "", prose(page))
            for name, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", text):
                target = page.parent / (name or page.name)
                if not target.exists() or (anchor and anchor not in anchors(target)):
                    broken.append(f"{page.name}: {name}#{anchor}")
        self.assertEqual(broken, [], "\n".join(broken))

    def test_monitoring(self) -> None:
        self.assertIn('troupe_jobs{state="idle"} 0', self.follow("monitoring.md"))


if __name__ == "__main__":
    unittest.main()
