#pragma once

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

#include "runtime/eventlog/reader.hpp"
#include "runtime/system/text.hpp"
#include "tests/system/pool.hpp"

namespace troupe::testing {

inline boost::test_tools::assertion_result holds(std::string_view text, std::string_view part) {
  boost::test_tools::assertion_result result(text.find(part) != std::string_view::npos);
  result.message() << "\nthere is no '" << part << "' in:\n" << text;
  return result;
}

inline boost::test_tools::assertion_result refused(const outcome& result, std::string_view cause) {
  if (result.status == 1) return holds(result.err, cause);
  boost::test_tools::assertion_result wrong(false);
  wrong.message() << "\nthe status is " << result.status << " after:\n" << result.out << result.err;
  return wrong;
}

/// Submits one job and waits until it has exited with 0. Returns its id.
inline std::string run_job(pool& site, const std::string& description, std::string_view script = "") {
  std::string job = site.submit(description, script);
  const job_event end = site.await_end(job);
  BOOST_TEST_REQUIRE(end.event + end.reason == "terminated");
  BOOST_TEST_REQUIRE(end.exit_code.value_or(-1) == 0);
  return job;
}

/// Each job's events as their numbers, such as "0 1 5". Image sizes depend on timing and are left out.
inline std::map<std::string, std::string> logged_events(const pool& site, const std::string& log) {
  eventlog::reader events(log);
  events.feed(site.read(log));
  std::map<std::string, std::string> codes;
  while (const auto found = events.next()) {
    if (found->code == eventlog::image_size::code) continue;
    std::string& line = codes[to_string(found->job)];
    line += fmt::format("{}{}", line.empty() ? "" : " ", found->code);
  }
  return codes;
}

/// Lets a test pace a job that has `getenv = HOME`: its script writes to $HOME/said and reads $HOME/told.
struct intercom {
  explicit intercom(const pool& site) : said(site / "said"), told(site / "told") {}

  /// The process whose id the job says next.
  process_handle said_process() { return process_handle(std::stoi(said.read_line())); }

  fifo said;
  fifo told;
};

/// A script that says its process id and then waits to be told a line.
inline constexpr std::string_view report_and_wait = "echo $$ > $HOME/said; read line < $HOME/told";

}  // namespace troupe::testing
