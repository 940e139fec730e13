#pragma once

#include "tests/kit/pool.hpp"

namespace troupe::testing {

inline std::int64_t number(const classad::ad& ad, const char* attribute) {
  return ad.integer(attribute).value_or(-1);
}

inline std::string text(const classad::ad& ad, const char* attribute) {
  return ad.string(attribute).value_or("(none)");
}

inline bool mentions(std::string_view whole, std::string_view part) {
  return whole.find(part) != std::string_view::npos;
}

/// The ids of the jobs that have started, in order: "1.0 1.1".
inline std::string launch_order(const pool& site) {
  std::string ids;
  for (const auto& launch : site.host.launches) ids += (ids.empty() ? "" : " ") + to_string(launch.job);
  return ids;
}

/// Why the server refuses what `call` asks, or empty.
template <class Call>
std::string refusal_of(Call call) {
  try {
    call();
  } catch (const refused& answer) {
    return answer.what();
  }
  return {};
}

/// Whether no claim, job actor, slot or keeper is left.
inline bool is_at_rest(pool& site) {
  site.pass(5min);
  return site.actors_named("shadow/") + site.actors_named("job/") + site.actors_named("slot/") +
             site.actors_named("intake/") + site.host.open_keepers() ==
         0;
}

}  // namespace troupe::testing
