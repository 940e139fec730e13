"""Troupe from each package, unpacked into a folder of the test's."""

import functools
import http.server
import re
import shutil
import subprocess
import threading
import unittest
from pathlib import Path

from harness import BUILD, OWN_MOUNTS, SOURCES, Site, check_installation, has_own_mounts, scratch_folder

HELP_HEADINGS = {"Usage:", "Positionals:", "Options:", "Example:", "REQUIRED"}

# Run by BusyBox, in a root file system that holds only that, a list of users and the tarball.
BARE_SESSION = r"""
set -e
export PATH=/opt/troupe/bin:/bin HOME=/tmp
cd /tmp
trap 'troupe stop' EXIT
cp -r /opt/troupe/share/troupe/examples/hello .
troupe run hello/hello.sub
eval "$(troupe env)"

mkfifo told
printf '%s\n' 'shell = cat greeting; env; read line < /tmp/told' 'output = out' 'log = log' \
  'should_transfer_files = yes' "transfer_input_files = $1/greeting" 'getenv = true' queue | condor_submit
exec 3> told
condor_restart
echo > told
condor_wait log
condor_history -limit 1 -af:l ExitCode NumJobStarts
cat out
wget -qO- "$(troupe web | sed 's/sign-in.*//')"
"""


def tool(*words: str | Path) -> str:
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{words}\n{done.stdout}{done.stderr[-2000:]}"
    return done.stdout


class Packages(unittest.TestCase):
    troupe_deb: Path
    condor_deb: Path
    tarball: Path

    @classmethod
    def setUpClass(cls) -> None:
        made = tool(SOURCES / "cmake/package.sh", BUILD, scratch_folder(cls.addClassCleanup))
        cls.troupe_deb, cls.condor_deb, cls.tarball = map(Path, made.splitlines())

    def dpkg(self, root: Path, *words: str | Path) -> str:
        forces = "--force-not-root,script-chrootless,bad-path"
        return tool("dpkg", f"--root={root}", "--log=/dev/null", "--no-triggers", forces, *words)

    def unpack(self, *packages: Path) -> Path:
        """Installs into a root that has this machine's list of packages, so dpkg checks the dependencies."""
        root = scratch_folder(self.addCleanup)
        for folder in ("info", "updates"):
            (root / "var/lib/dpkg" / folder).mkdir(parents=True)
        shutil.copy("/var/lib/dpkg/status", root / "var/lib/dpkg")
        shutil.copy("/var/lib/dpkg/info/format", root / "var/lib/dpkg/info")
        self.dpkg(root, "--install", *packages)
        return root

    def unpack_tarball(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        tool("tar", "-xf", self.tarball, "--strip-components=1", "-C", folder)

    def test_the_debian_package(self) -> None:
        root = self.unpack(self.troupe_deb)
        self.assertEqual([each.name for each in (root / "usr/bin").iterdir()], ["troupe"])
        unit = (root / "lib/systemd/system/troupe.service").read_text()
        self.assertIn('ExecStart="/usr/bin/troupe" node', unit)
        self.assertEqual(self.dpkg(root, "--verify", "troupe"), "")
        site = Site(self, binaries=root / "usr/bin")
        check_installation(site, root / "usr/share/troupe/examples")
        site.run("troupe stop")
        self.dpkg(root, "--purge", "troupe")
        self.assertEqual(list(root.glob("[elu]*/**/*troupe*")), [])

    def test_it_depends_on_every_library_that_the_program_names(self) -> None:
        depends = {
            each.split()[0] for each in tool("dpkg-deb", "--field", self.troupe_deb, "Depends").split(",")
        }
        named = set(re.findall(rb"\0(lib[\w+-]+\.so\.[\w.]+)(?=\0)", (BUILD / "troupe").read_bytes()))
        self.assertLessEqual({b"libcurl.so.4", b"libcrypto.so.3"}, named)
        # NVIDIA's library comes with the driver, and a machine without it has no GPUs to find.
        for library in named - {b"libnvidia-ml.so.1"}:
            owners = re.findall(r"^[^:]+", tool("dpkg-query", "-S", f"*/{library.decode()}"), re.MULTILINE)
            names = tool("dpkg-query", "-Wf", "${Package} ${Provides} ", *owners).replace(",", " ").split()
            self.assertTrue(depends.intersection(names), library)

    def test_the_package_of_htcondor_s_names(self) -> None:
        site = Site(self, binaries=self.unpack(self.troupe_deb, self.condor_deb) / "usr/bin")
        site.run("condor_submit && condor_wait log", "shell = echo hi\noutput = o\nlog = log\nqueue")
        self.assertEqual(site.run("cat o; condor_history -af ExitCode"), "hi\n0\n")

    def test_man_pages_and_completions(self) -> None:
        root = self.unpack(self.troupe_deb, self.condor_deb)
        site = Site(self, binaries=root / "usr/bin")
        for name in re.findall(r"^  ([a-z_]+)  ", site.run("troupe --help"), re.MULTILINE):
            source = tool("zcat", root / f"usr/share/man/man1/troupe-{name}.1.gz")
            page = re.sub(".\b", "", site.run("mandoc -W warning -T ascii -O width=500", source))
            words = set(site.run(f"troupe {name} --help").split())
            self.assertEqual(words - set(page.split()) - HELP_HEADINGS, set(), name)

        def completions(*words: str) -> str:
            return site.run(
                f"source {root}/usr/share/bash-completion/completions/{words[0]};"
                f"COMP_WORDS=({' '.join(words)}); COMP_CWORD={len(words) - 1};"
                f'_troupe {words[0]} {words[-1]}; printf %s "${{COMPREPLY[*]}}"'
            )

        self.assertEqual(completions("troupe", "doc"), "doctor")
        self.assertEqual(completions("troupe", "run", "--fi"), "--fit")
        self.assertEqual(completions("condor_q", "-nob"), "-nobatch")
        self.assertEqual(completions("troupe", "run", "job"), "")
        fish = f"source {root}/usr/share/fish/vendor_completions.d/troupe.fish; complete -C 'troupe q -nob'"
        self.assertRegex(site.run("fish -N", fish), r"^-nobatch\t\w")
        zsh = "_describe() { print -l -- $choices }; words=(troupe q -); CURRENT=3; PREFIX=-; source $1"
        self.assertIn(
            "\n-nobatch:", site.run(f"zsh -fs {root}/usr/share/zsh/vendor-completions/_troupe", zsh)
        )

    def test_the_tarball_through_a_link_and_against_a_user_s_libraries(self) -> None:
        root = scratch_folder(self.addCleanup)
        self.unpack_tarball(root / "any folder")
        (root / "troupe").symlink_to("any folder/bin/troupe")
        (root / "libcrypto.so.3").write_text("another project's")
        site = Site(self, binaries=root)
        site.environment["LD_LIBRARY_PATH"] = str(root)
        check_installation(site, root / "any folder/share/troupe/examples")

    @unittest.skipUnless(has_own_mounts(), "it needs user namespaces")
    def test_the_tarball_in_a_root_without_libraries(self) -> None:
        site = Site(self)
        root = site.folder / "root"
        site.run("mkdir -p root/{bin,dev,etc,proc,tmp} && cp /etc/passwd root/etc")
        site.write("greeting", "from a URL\n")
        self.unpack_tarball(root / "opt/troupe")
        shutil.copy("/bin/busybox", root / "bin")
        files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=str(site.folder))
        with http.server.HTTPServer(("127.0.0.1", 0), files) as server:
            threading.Thread(target=server.serve_forever).start()
            self.addCleanup(server.shutdown)
            site.write("root/tmp/session", BARE_SESSION)
            shown = site.run(
                f"{' '.join(OWN_MOUNTS)} sh -ec 'mount --rbind /dev root/dev; mount --rbind /proc root/proc;"
                "busybox chroot root /bin/busybox --install -s /bin;"
                f"busybox chroot root /bin/sh /tmp/session http://127.0.0.1:{server.server_port}'"
            )
        for part in ("ExitCode = 0 NumJobStarts = 1", "from a URL", "_CONDOR_SCRATCH_DIR=", "/app.js"):
            self.assertIn(part, shown)
        self.assertNotIn("LD_", shown)


if __name__ == "__main__":
    unittest.main()
