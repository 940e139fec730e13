#include "runtime/system/platform.hpp"

#include <unistd.h>

#include <boost/test/unit_test.hpp>

#include "tests/scratch_folder.hpp"

using namespace troupe;

BOOST_AUTO_TEST_SUITE(platform)

BOOST_AUTO_TEST_CASE(distributions_have_htcondors_names) {
  const auto ubuntu =
      parse_os_release("NAME=\"Ubuntu\"\nVERSION_ID=\"22.04\"\nPRETTY_NAME=\"Ubuntu 22.04.3 LTS\"\n");
  BOOST_TEST(ubuntu.name_and_version == "Ubuntu22");
  BOOST_TEST(ubuntu.version == 2204);
  BOOST_TEST(ubuntu.long_name == "Ubuntu 22.04.3 LTS");
  const auto red_hat = parse_os_release("PRETTY_NAME='Red Hat Enterprise Linux 9.3 (Plow)'\nVERSION_ID=9.3");
  BOOST_TEST(red_hat.name == "RedHat");
  BOOST_TEST(red_hat.version == 903);
  BOOST_TEST(parse_os_release("").name_and_version == "LINUX0");
}

BOOST_AUTO_TEST_CASE(a_microarchitecture_needs_every_level_below_it) {
  const auto facts = parse_cpuinfo(
      "cpu family\t: 6\nmodel name\t: Old\nmodel\t\t: 42\ncache size\t: 8192 KB\n"
      "flags\t\t: lm cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3 avx avx512bw avx512cd avx512dq avx512f "
      "avx512vl\n");
  BOOST_TEST(facts.microarch == "x86_64-v2");
  BOOST_TEST(facts.flags ==
             (std::vector<std::string>{"avx", "avx512dq", "avx512f", "sse4_1", "sse4_2", "ssse3"}));
  BOOST_TEST(facts.family == 6);
  BOOST_TEST(facts.model == 42);
  BOOST_TEST(facts.cache_kib == 8192);
  BOOST_TEST(parse_cpuinfo("Features\t: fp asimd\n").microarch.empty());
}

BOOST_AUTO_TEST_CASE(a_host_gets_its_domain_from_the_hosts_file) {
  const char* hosts = "# 10.0.0.1 node.old.example\n10.0.0.2 node2.example\n10.0.0.3\tnode.example node\n";
  BOOST_TEST(qualify_host("node", hosts).full_name == "node.example");
  BOOST_TEST(qualify_host("other", hosts).full_name == "other");
  BOOST_TEST(qualify_host("node.site.example", hosts).short_name == "node");
}

BOOST_AUTO_TEST_CASE(the_tightest_cgroup_counts) {
  const testing::scratch_folder mount;
  mount.write("a/cpu.max", "250000 100000\n");
  mount.write("a/memory.max", "max\n");
  mount.write("a/b/cpu.max", "max 100000\n");
  mount.write("a/b/memory.max", "1073741824\n");
  BOOST_TEST(read_cgroup_limits("0::/a/b\n", mount.path()).cpus == 3);
  BOOST_TEST(read_cgroup_limits("0::/a/b\n", mount.path()).memory_mib == 1024);

  mount.write("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  mount.write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  mount.write("cpu,cpuacct/x/cpu.cfs_quota_us", "200000\n");
  mount.write("cpu,cpuacct/x/cpu.cfs_period_us", "100000\n");
  mount.write("memory/memory.limit_in_bytes", "9223372036854771712\n");
  const auto first_version = read_cgroup_limits("4:memory:/x\n3:cpu,cpuacct:/x\n", mount.path());
  BOOST_TEST(first_version.cpus == 2);
  BOOST_TEST(first_version.memory_mib == 0);
}

BOOST_AUTO_TEST_CASE(this_machine) {
  BOOST_TEST(this_kernel().opsys == "LINUX");
  BOOST_TEST((detected_cpus() >= 1 && detected_cpus() <= ::sysconf(_SC_NPROCESSORS_CONF)));
  BOOST_TEST(detected_memory_mib() > 0);
  BOOST_TEST(free_disk_kib(std::filesystem::temp_directory_path()) > 0);
  BOOST_CHECK_THROW(free_disk_kib("/no/such/folder"), std::system_error);
}

BOOST_AUTO_TEST_SUITE_END()
