#include <fmt/format.h>

#include "runtime/classad/forms.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/submit/arguments.hpp"
#include "runtime/submit/container_request.hpp"
#include "runtime/submit/file_shelf.hpp"
#include "runtime/submit/job_paths.hpp"
#include "runtime/submit/job_urls.hpp"
#include "runtime/submit/match_macros.hpp"
#include "runtime/submit/memory_request.hpp"
#include "runtime/submit/rules.hpp"
#include "runtime/submit/signals.hpp"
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
  static const classad::ad machine{
      {"Name", "slot1@here"},
      {"Memory", 2048},
      {"HasSingularity", true},
      {"FileSystemDomain", "here"},
      {"UidDomain", "here"},
      {"AvailableGPUs", classad::parse_expr("{[Capability = 8.0; GlobalMemoryMb = 16000]}")}};
  require(classad::parse_json_ad(to_json(job)) == job, "a job reaches its server unchanged", to_string(job));
  submit::unsupported(job);
  is_accepted([&] { submit::arguments_of(job); });
  is_accepted([&] { submit::environment_of(job, "/scratch"); });
  is_accepted([&] { submit::url_schemes_of(job); });
  is_accepted([&] { submit::output_folders({job, {classad::ad()}}); });
  submit::names_its_memory(job);
  submit::signal_of(job, "KillSig");
  classad::ad fitted = job;
  submit::fit_container_to_slot(fitted, machine);
  submit::expand_match_macros(job, machine, 0);
  matches(job, machine, 0);
}

}  // namespace

/// The pages are the submit file, every file that it reads, and lines for `-append`.
void try_submit(std::string_view input) {
  static const auto configured = config::settings::from_text(
      "MAX_JOBS_PER_SUBMISSION = 50\nFILESYSTEM_DOMAIN = here\nSUBMIT_REQUEST_MISSING_UNITS = warn\n"
      "SUBMIT_ATTRS = Site, +Forced\nSite = 1\nForced = 2\nAPPEND_RANK = Mips\nAPPEND_REQUIREMENTS = "
      "Healthy\n"
      "SUBMIT_TEMPLATE_NAMES = t\nSUBMIT_TEMPLATE_t = arguments = $(0#) $(1:a) $(2?) $(2+)\n");
  const classad::work_allowance allowance(steps_for_an_input);
  uniform_shelf shelf;
  submit::submit_file file;
  file.bytes = take_page(input);
  file.name = "job.sub";
  file.shelf = &shelf;
  shelf.text = take_page(input);
  if (!input.empty()) file.appended.emplace_back(input);
  const submit::submitter who{"ada", "/shelf", 1'000'000'000, [] { return 7; }};
  submit::submission cluster;
  if (!is_accepted([&] { cluster = submit::expand(file, who, configured); }) || cluster.jobs.empty()) return;
  require(cluster.jobs.size() <= 50, "MAX_JOBS_PER_SUBMISSION holds");
  cluster.cluster_ad.update(cluster.jobs.back());
  check_job(cluster.cluster_ad);
}

/// Commands are found by a hash of their names, which a fuzzer cannot guess.
std::vector<std::string> submit_seeds() {
  std::vector<std::string> seeds;
  for (const submit::plain_command& each : submit::plain_commands())
    seeds.push_back(fmt::format("executable = x\n{} = 1\nqueue\n", each.name));
  return seeds;
}

}  // namespace troupe::fuzz
