#include <fmt/format.h>

#include "runtime/eventlog/event_ad.hpp"
#include "runtime/eventlog/reader.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {

namespace {

/// All that a reader makes of a log which arrives in pieces of that size.
std::vector<std::string> findings_in(std::string_view log, std::size_t piece) {
  std::vector<std::string> found;
  const auto note = [&](const eventlog::record& event) {
    host_of(event);
    exit_status_of(event);
    to_ad(event, true);
    found.push_back(fmt::format("{} {}.{} {} {}", event.code, event.job.cluster, event.job.proc,
                                event.end_offset, event.text));
  };
  const bool is_log = is_accepted([&] {
    eventlog::reader events("log");
    for (std::size_t start = 0; start < log.size(); start += piece) {
      events.feed(log.substr(start, piece));
      while (const auto event = events.next()) note(*event);
    }
    if (const auto event = events.finish()) note(*event);
  });
  if (!is_log) found.emplace_back("refused");
  return found;
}

void check_written(const std::string& text) {
  const eventlog::event events[] = {eventlog::held{text}, eventlog::submitted{text, text, text},
                                    eventlog::executing{text, text, text},
                                    eventlog::terminated{{true, 9}, text, {}, {}, {{text}}}};
  for (const eventlog::event& each : events) {
    std::string log;
    append_event(log, {12, 3}, 1'000'000'000, each);
    const auto found = findings_in(log, log.size());
    const int code = std::visit([](const auto& event) { return event.code; }, each);
    require(found.size() == 1 && found[0].starts_with(fmt::format("{} 12.3 {} ", code, log.size())),
            "no text ends an event or forges another", log);
  }
}

}  // namespace

void try_eventlog(std::string_view input) {
  require(findings_in(input, input.size()) == findings_in(input, 1 + input.size() % 7),
          "the size of the pieces does not matter");
  check_written(std::string(input));
}

}  // namespace troupe::fuzz
