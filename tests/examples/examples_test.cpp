#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <set>

#include "runtime/system/text.hpp"
#include "tests/system/checks.hpp"
#include "tests/system/pool.hpp"

namespace troupe::testing {

BOOST_AUTO_TEST_SUITE(examples)

namespace fs = std::filesystem;

void check_hello(const pool& here, const fs::path& results) {
  for (const std::string job : {"0", "1", "2"}) {
    BOOST_TEST(holds(here.read(results / ("hello." + job + ".out")), "Hello, world, from job " + job));
  }
}

void check_sweep(const pool& here, const fs::path& results) {
  const auto rows = split_list(here.read(results.parent_path() / "rates.csv"), "\n");
  BOOST_TEST(rows.size() == 20U);
  for (const std::string& row : rows) {
    const std::string name = split_list(row).at(0);
    const double rate = std::stod(name);
    const double exponent = std::stod(split_list(here.read(results / ("rate-" + name + ".csv"))).at(1));
    if (rate < 3.44) {
      const double exact = rate < 3 ? std::log(rate - 2) : std::log(std::abs(4 + 2 * rate - rate * rate)) / 2;
      BOOST_TEST(std::abs(exponent - exact) < 0.001);
    }
    BOOST_TEST((exponent > 0) == (rate > 3.57 && name != "3.83"));
  }
  BOOST_TEST(here.read(results / "rate-4.00.csv") == "4.00,0.693,chaotic\n");
  BOOST_TEST(!here.exists(results.parent_path() / "exponent.csv"));
}

void check_retries(const pool& here, const fs::path& results) {
  BOOST_TEST(here.read(results / "primes.1000.out") == "168 primes below 1000, on try 1\n");
  BOOST_TEST(here.read(results / "primes.10000.out") == "1229 primes below 10000, on try 2\n");
  BOOST_TEST(here.read(results / "primes.100000.out") == "9592 primes below 100000, on try 3\n");
}

void check_checkpoints(const pool& here, const fs::path& results) {
  BOOST_TEST(here.read(results / "count.out") ==
             "2762 primes up to 25000\n5133 primes up to 50000\n7393 primes up to 75000\n9592 primes up to "
             "100000\n");
}

void check_urls(const pool& here, const fs::path& results) {
  BOOST_TEST(here.read(results / "primes.txt") == "2\n3\n5\n7\n11\n13\n17\n19\n23\n29\n");
}

/// The examples lie in a folder with a space in its name, without the results of anybody's earlier run.
struct example_pool {
  example_pool() {
    here.copy_in(TROUPE_EXAMPLES);
    here.output("rm -rf */results && all=$(ls) && mkdir 'my examples' && mv $all 'my examples'");
  }

  pool here{{.personal = true}};
  const fs::path copy = "my examples";
};

BOOST_FIXTURE_TEST_CASE(each_gives_its_results_from_any_folder, example_pool) {
  const std::map<std::string, void (*)(const pool&, const fs::path&)> checks{
      {"hello", check_hello},
      {"sweep", check_sweep},
      {"retries", check_retries},
      {"checkpoints", check_checkpoints},
      {"urls", check_urls}};
  // These need nodes, Slurm or a client: see tests/members, tests/bridge and tests/remote.
  const std::set<fs::path> tested_elsewhere{"policy",  "pool",    "gpus",        "requests", "bridge",
                                            "glidein", "clients", "interactive", "memory",   "container"};
  std::size_t found = 0;
  for (const auto& entry : fs::recursive_directory_iterator(TROUPE_EXAMPLES)) {
    if (entry.path().extension() != ".sub" ||
        tested_elsewhere.contains(entry.path().parent_path().filename()))
      continue;
    ++found;
    const fs::path file = copy / entry.path().lexically_relative(TROUPE_EXAMPLES);
    const fs::path results = file.parent_path() / "results";
    BOOST_TEST_REQUIRE(checks.contains(file.stem()), file << " needs a check of its results");
    BOOST_TEST(here.exists(file.parent_path() / "README.md"));
    for (const std::string& line :
         {fmt::format("troupe run '{}'", file.native()),
          fmt::format("cd '{}' && troupe run {}", file.parent_path().native(), file.filename().native())}) {
      const outcome ran = here.run(line);
      BOOST_TEST_REQUIRE(ran.status == 0, line << ":\n" << ran.out << ran.err);
      BOOST_TEST(!holds(ran.err, "WARNING"));
      checks.at(file.stem())(here, results);
      fs::remove_all(here / results);
    }
  }
  BOOST_TEST(found == checks.size());
  here.stop_node();
  BOOST_TEST(!here.answers());
}

BOOST_FIXTURE_TEST_CASE(a_job_out_of_tries_is_held_until_it_is_released, example_pool) {
  const outcome ran = here.run("troupe run 'my examples/retries/retries.sub' tries=2");
  BOOST_TEST(ran.status == 1);
  BOOST_TEST(holds(ran.out, "Held 1.2: it failed 2 times"));
  BOOST_TEST(holds(ran.out, "try 2: pretending"));
  BOOST_TEST(holds(here.output("troupe release 1 && troupe watch 1"), "All 3 jobs succeeded"));
  check_retries(here, copy / "retries/results");
  here.stop_node();
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace troupe::testing
