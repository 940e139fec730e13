#include <boost/test/unit_test.hpp>
#include <filesystem>

#include "runtime/system/file.hpp"
#include "tests/fuzz/targets.hpp"

BOOST_AUTO_TEST_CASE(every_seed_and_finding_passes_its_target) {
  for (const auto& target : troupe::fuzz::targets) {
    int files = 0;
    for (const auto& file :
         std::filesystem::directory_iterator(std::filesystem::path(TROUPE_SEEDS) / target.name)) {
      BOOST_TEST_CONTEXT(file.path()) {
        target.run(troupe::read_file(file.path()));
      }
      ++files;
    }
    BOOST_TEST(files > 0, target.name << " has no seed");
    if (target.made_seeds == nullptr) continue;
    for (const std::string& seed : target.made_seeds()) target.run(seed);
  }
}
