"""Troupe from a clone of the last commit, built and installed with CMake."""

import os
import re
import shlex
import subprocess
import unittest

from harness import BUILD, OWN_MOUNTS, SOURCES, Site, check_installation, has_own_mounts, scratch_folder

# Those of the present build, so that ccache has the objects.
KEPT_OPTIONS = (
    "CMAKE_(?:BUILD_TYPE|CXX_COMPILER|UNITY_BUILD|UNITY_BUILD_BATCH_SIZE|DISABLE_PRECOMPILE_HEADERS"
    "|COMPILE_WARNING_AS_ERROR|PROJECT_INCLUDE)"
)


class Clone(unittest.TestCase):
    @unittest.skipUnless((SOURCES / ".git").exists(), "it needs a git checkout")
    @unittest.skipUnless(has_own_mounts(), "it needs user namespaces")
    def test_an_installed_clone(self) -> None:
        folder = scratch_folder(self.addCleanup)
        subprocess.run(["git", "clone", "-q", "--depth=1", SOURCES.as_uri(), folder / "clone"], check=True)
        kept = re.findall(rf"^{KEPT_OPTIONS}:.*", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
        options = ["-GNinja", "-DTROUPE_TESTS=OFF", *(f"-D{each}" for each in kept)]
        build = BUILD if BUILD.is_relative_to(SOURCES) else SOURCES / "build"
        steps: list[list[object]] = [
            # Unity builds name their sources by absolute paths, so ccache knows them only at this one.
            ["mount", "--bind", folder / "clone", SOURCES],
            ["cmake", "-S", SOURCES, "-B", build, *options],
            ["cmake", "--build", build, "--target", "troupe", "--parallel", len(os.sched_getaffinity(0))],
            ["cmake", "--install", build, "--prefix", folder / "prefix"],
            ["cmake", "--install", build, "--prefix", folder / "prefix", "--component", "condor"],
        ]
        script = "\n".join(shlex.join(map(str, step)) for step in steps)
        unshare = ["unshare", "--mount"] if os.geteuid() == 0 else OWN_MOUNTS
        subprocess.run([*unshare, "sh", "-ec", script], check=True, cwd=folder, umask=0o022)

        site = Site(self, binaries=folder / "prefix/bin")
        check_installation(site, folder / "prefix/share/troupe/examples")
        self.assertEqual(site.run("condor_history -af ExitCode"), "0\n0\n0\n")


if __name__ == "__main__":
    unittest.main()
