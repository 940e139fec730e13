#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/client/job_selection.hpp"

namespace troupe::cli {

/// HTCondor's words for one action on jobs.
struct action_words {
  /// As the gateway knows it.
  std::string_view verb;
  /// "Permission denied to ... job 1.0"
  std::string_view infinitive;
  /// "Job 1.0 ..."
  std::string_view done;
  std::string_view in_wrong_state;
};

inline constexpr action_words hold_words{"hold", "hold", "held", "already held, or has ended"};
inline constexpr action_words release_words{"release", "release", "released", "not held to be released"};
inline constexpr action_words remove_words{"remove", "remove", "marked for removal",
                                           "already marked for removal"};
inline constexpr action_words force_remove_words{"force_remove", "force removal of",
                                                 "removed locally (remote state unknown)",
                                                 "not in `X' state to be forcibly removed"};

inline constexpr action_words vacate_words{"vacate", "vacate", "vacated", "not running to be vacated"};
inline constexpr action_words vacate_fast_words{"vacate_fast", "fast-vacate", "fast-vacated",
                                                "not running to be fast-vacated"};

struct action_report {
  std::string out;
  std::string errors;
  /// The single jobs, or the groups, that were named had no job changed.
  bool failed = false;
};

/// A line for each single job, and one for all the rest. `results` belong to `jobs.selectors()`. No job is
/// called "not found" if the command `lacks_servers`.
action_report report_action(const action_words& words, const job_selection& jobs,
                            std::span<const action_result> results, bool lacks_servers = false);

/// The line of `-totals`.
std::string action_totals(const job_selection& jobs, std::span<const action_result> results);

action_result sum_of(std::span<const action_result> results);

}  // namespace troupe::cli
