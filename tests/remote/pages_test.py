"""The commands of the pages on remote use run as they are written, and so do the example clients."""

import re
import unittest

from gateways import Gateway
from harness import SOURCES, Site


def commands_of(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", (SOURCES / page).read_text(), re.MULTILINE | re.DOTALL)
    return "set -eo pipefail\n" + "".join(blocks)


def copy_clients(site):
    for file in (SOURCES / "examples/clients").glob("*.*"):
        site.write(file.name, file.read_text())


class Pages(unittest.TestCase):
    def test_the_api_guide(self):
        self.assertEqual(Site(self).run(commands_of("docs/api.md")).count("apple\npear\n"), 2)

    def test_remote_use_and_the_clients_on_a_personal_pool(self):
        site = Site(self)
        self.assertEqual(site.run(commands_of("docs/remote.md")).count("apple\npear\n"), 2)
        copy_clients(site)
        self.assertTrue(site.run(commands_of("examples/clients/README.md")).endswith("apple\npear\nquince\n"))
        self.assertIn("0 spool(s)", site.run("troupe spools"))

    def test_both_over_tls(self):
        pool = Gateway(self)
        laptop = pool.laptop(self)
        self.assertEqual(laptop.run(commands_of("docs/remote.md")).count("apple\npear\n"), 2)
        copy_clients(laptop)
        laptop.write("bad.sub", "executable = /bin/true\ninput = absent\nqueue\n")
        token = pool.run("troupe token").strip()
        laptop.environment |= {
            "TROUPE_URL": pool.url,
            "TROUPE_TOKEN": token,
            "TROUPE_AUTHORITY": pool.authority,
        }
        for client, shown in (("./submit.sh", 1), ("python3 submit.py", 2)):
            said = laptop.run(f"{client} sort.sub fruit.txt && cat results/sorted.txt && rm -r results")
            self.assertEqual(said.count("apple\npear\nquince\n"), shown)
            refused = laptop.attempt(f"{client} bad.sub")
            self.assertNotEqual(refused.returncode, 0)
            self.assertIn("bad.sub, line 2", refused.stderr)


if __name__ == "__main__":
    unittest.main()
