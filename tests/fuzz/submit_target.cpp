#include "runtime/classad/forms.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/submit/arguments.hpp"
#include "runtime/submit/file_shelf.hpp"
#include "runtime/submit/match_macros.hpp"
#include "runtime/submit/submission.hpp"
#include "runtime/submit/support.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {

namespace {

/// With a shelf, an expansion reads no other file and runs no command. Every file here has the same text.
struct uniform_shelf : submit::file_shelf {
  std::optional<std::string> file(const std::string& path) const override {
    return lacks(path) ? std::nullopt : std::optional(text);
  }
  std::vector<std::string> matching(const std::string&) const override { return {"a.dat", "b c.dat", "d/"}; }
  bool lacks(const std::string& path) const override { return path.ends_with('0'); }

  std::string text;
};

void check_job(const classad::ad& job) {
  static const classad::ad machine{{"Name", "slot1@here"}, {"Memory", 2048}};
  require(classad::parse_json_ad(to_json(job)) == job, "a job reaches its server unchanged", to_string(job));
  submit::unsupported(job);
  is_accepted([&] { submit::arguments_of(job); });
  is_accepted([&] { submit::environment_of(job, "/scratch"); });
  submit::expand_match_macros(job, machine, 0);
  matches(job, machine, 0);
}

}  // namespace

void try_submit(std::string_view input) {
  static const auto configured = config::settings::from_text("MAX_JOBS_PER_SUBMISSION = 50");
  const classad::work_allowance allowance(steps_for_an_input);
  uniform_shelf shelf;
  submit::submit_file file;
  file.bytes = take_page(input);
  file.name = "job.sub";
  file.shelf = &shelf;
  shelf.text = input;
  const submit::submitter who{"ada", "/shelf", 1'000'000'000, [] { return 7; }};
  submit::submission cluster;
  if (!is_accepted([&] { cluster = submit::expand(file, who, configured); }) || cluster.jobs.empty()) return;
  require(cluster.jobs.size() <= 50, "MAX_JOBS_PER_SUBMISSION holds");
  cluster.cluster_ad.update(cluster.jobs.back());
  check_job(cluster.cluster_ad);
}

}  // namespace troupe::fuzz
