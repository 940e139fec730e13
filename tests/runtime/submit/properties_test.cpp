#include <fmt/format.h>

#include <random>

#include "runtime/classad/words.hpp"
#include "tests/runtime/submit/submit_fixture.hpp"

using namespace troupe;
using testing::submit_fixture;
using testing::words;

BOOST_FIXTURE_TEST_SUITE(submit_properties, submit_fixture)

BOOST_AUTO_TEST_CASE(any_words_come_back_from_an_ad_byte_for_byte) {
  std::mt19937 random(1);
  constexpr std::string_view letters = "a '\"\t\n\\;=\xff";
  for (int round = 0; round < 2000; ++round) {
    words given(random() % 4);
    for (std::string& word : given) {
      for (auto left = random() % 5; left > 0; --left) word += letters[random() % letters.size()];
    }
    BOOST_REQUIRE(submit::arguments_of({{"Arguments", classad::join_words(given)}}) == given);
  }
}

/// Without `undefined`, which only hides, and the sizes, which are measured for the first job.
std::string comparable(const classad::ad& job) {
  classad::ad kept;
  for (const auto& [name, content] : job) {
    if (content != classad::expr()) kept.set(name, content);
  }
  for (const char* size : {"ExecutableSize", "ImageSize", "DiskUsage", "TransferInputSizeMB"})
    kept.erase(size);
  return to_long(kept);
}

// Only the rules that read a change run again. The model builds each job from nothing.
BOOST_AUTO_TEST_CASE(a_later_job_equals_one_built_alone) {
  const std::vector<std::pair<std::string, words>> choices{
      {"a", {"1", "2", "$(b)"}},
      {"b", {"0", "3"}},
      {"pick", {"a", "b"}},
      {"arguments", {"$(a)", "\"'$(b) x'\"", "$($(pick))", ""}},
      {"universe", {"local", "vanilla", ""}},
      {"initialdir", {"/", ""}},
      {"log", {"l$(a)", ""}},
      {"output", {"o", "$Ff(pick)", ""}},
      {"request_cpus", {"$(a)", "undefined", ""}},
      {"request_gpus", {"$(b)", "Level", ""}},
      {"gpus_minimum_memory", {"$(a)G", ""}},
      {"request_tapes", {"$(b)", ""}},
      {"+Level", {"$(b)", ""}},
      {"+RequestDrives", {"$(a)", ""}},
      {"requirements", {"Arch == \"x\"", "Tapes > $(a)", ""}},
      {"should_transfer_files", {"yes", "no", ""}},
      {"max_retries", {"$(a)", ""}},
      {"hold", {"$(b)", ""}}};
  std::mt19937 random(2);
  for (int round = 0; round < 20; ++round) {
    std::string so_far = "a = 1\nb = 0\npick = a\n";
    std::string together = so_far;
    words alone;
    for (int proc = 0; proc < 15; ++proc) {
      for (auto left = random() % 4; left > 0; --left) {
        const auto& [name, values] = choices[random() % choices.size()];
        const std::string line = fmt::format("{} = {}\n", name, values[random() % values.size()]);
        so_far += line;
        together += line;
      }
      together += "queue\n";
      alone.push_back(comparable(job(so_far)));
    }
    words built;
    for (const classad::ad& each : whole_jobs(expand(together))) built.push_back(comparable(each));
    BOOST_TEST(built == alone, boost::test_tools::per_element());
  }
}

BOOST_AUTO_TEST_SUITE_END()
