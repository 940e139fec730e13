#include "actors/gateway/activity.hpp"

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

namespace troupe::actors::gateway {
namespace {

struct happening {
  std::int64_t time;
  int proc;
  event_kind kind;
};

/// Idle, running, held and finished, for each of four steps of ten seconds.
std::string past_of(const std::vector<happening>& events, const job_totals& now) {
  activity past(0, 10, 4);
  for (const auto& [time, proc, kind] : events) past.add({.time = time, .job = {1, proc}, .kind = kind});
  std::string text;
  for (const activity_point& each : past.points(now))
    text += fmt::format("{}{}{}{} ", each.idle, each.running, each.held, each.finished);
  return text;
}

BOOST_AUTO_TEST_CASE(the_past_follows_from_the_events) {
  using enum event_kind;
  BOOST_TEST(past_of({{10, 0, submitted},
                      {10, 1, submitted},
                      {20, 0, started},
                      {25, 1, started},
                      {30, 0, terminated},
                      {39, 1, held}},
                     {.held = 1}) == "0000 2000 0200 0011 ");
}

BOOST_AUTO_TEST_CASE(jobs_from_before_the_first_event_count) {
  BOOST_TEST(past_of({{20, 0, event_kind::terminated}}, {.idle = 5}) == "5100 5100 5001 5000 ");
}

BOOST_AUTO_TEST_CASE(a_job_submitted_on_hold_was_never_idle) {
  using enum event_kind;
  BOOST_TEST(past_of({{10, 0, submitted}}, {.held = 1}) == "0000 0010 0010 0010 ");
  BOOST_TEST(past_of({{10, 0, submitted}, {30, 0, released}}, {.idle = 1}) == "0000 0010 0010 1000 ");
}

}  // namespace
}  // namespace troupe::actors::gateway
