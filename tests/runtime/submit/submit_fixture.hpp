#pragma once

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <string>
#include <vector>

#include "runtime/classad/forms.hpp"
#include "runtime/submit/arguments.hpp"
#include "runtime/submit/submission.hpp"
#include "tests/scratch_folder.hpp"

namespace troupe::testing {

using words = std::vector<std::string>;

/// Expands descriptions in a folder of its own, which is the working folder meanwhile and holds `run.sh`.
struct submit_fixture {
  submit_fixture() {
    folder.write("run.sh", "#!/bin/sh\n");
    std::filesystem::current_path(folder.path());
  }
  ~submit_fixture() { std::filesystem::current_path(earlier_folder); }

  submit::submitter ada() {
    return {"ada", folder.path(), 1'000'000'000, [this] { return 41 + ++reservations; }};
  }

  /// `text` follows the line `executable = run.sh`.
  submit::submission expand(const std::string& text) {
    file.bytes = "executable = run.sh\n" + text;
    file.name = "job.sub";
    return submit::expand(file, ada(), config::settings::from_text(configuration));
  }

  /// Whole ads, as the server would see them.
  static std::vector<classad::ad> whole_jobs(const submit::submission& cluster) {
    std::vector<classad::ad> jobs(cluster.jobs.size(), cluster.cluster_ad);
    for (std::size_t proc = 0; proc < jobs.size(); ++proc) jobs[proc].update(cluster.jobs[proc]);
    return jobs;
  }

  /// The first job, of a description that needs no queue statement of its own.
  classad::ad job(const std::string& commands) { return expand(commands + "\nqueue").cluster_ad; }

  /// Each job's arguments, joined by `|`.
  words arguments(const std::string& text) {
    words lines;
    for (const classad::ad& each : whole_jobs(expand(text))) {
      lines.push_back(fmt::to_string(fmt::join(submit::arguments_of(each), "|")));
    }
    return lines;
  }

  /// The value of an expression in an ad, as a literal.
  static std::string value(const classad::ad& job, std::string_view text, std::string_view machine = "[]") {
    const classad::ad target = classad::parse_ad(machine);
    return to_string(evaluate(classad::parse_expr(text), job, &target));
  }

  /// All the warnings, one to a line.
  std::string warnings(const std::string& text) {
    return fmt::to_string(fmt::join(expand(text).warnings, "\n"));
  }

  template <class Action>
  static std::string refusal_of(Action act) {
    try {
      act();
    } catch (const input_error& error) {
      return error.what();
    }
    return "accepted";
  }

  std::string refusal(const std::string& text) {
    return refusal_of([&] { expand(text); });
  }

  static boost::test_tools::predicate_result says(const std::string& message, std::string_view part) {
    boost::test_tools::predicate_result result(message.find(part) != std::string::npos);
    result.message() << "the message is: " << message;
    return result;
  }

  std::filesystem::path earlier_folder = std::filesystem::current_path();
  scratch_folder folder;
  submit::submit_file file;
  std::string configuration;
  int reservations = 0;
};

}  // namespace troupe::testing
