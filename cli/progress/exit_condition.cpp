#include "cli/progress/exit_condition.hpp"

#include <fmt/format.h>

#include <set>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli::progress {

exit_condition::exit_condition(std::string_view text) {
  const std::set<std::string_view> groupers{"all", "any", "none"};
  const std::set<std::string_view> states{"active", "done", "idle", "held"};
  std::vector<std::string> parts = split_list(to_lower(text), ",");
  if (parts.size() == 2) parts.emplace_back("0");
  const std::int64_t status = parts.size() == 3 ? to_integer(parts[2]).value_or(-1) : -1;
  if (status < 0 || status > 255 || !groupers.contains(parts[0]) || !states.contains(parts[1])) {
    throw input_error(fmt::format(
        "-exit needs all, any or none, then active, done, idle or held, and then perhaps a status up to 255, "
        "as in any,held,1; not '{}'",
        text));
  }
  grouper_ = parts[0];
  state_ = parts[1];
  status_ = static_cast<int>(status);
}

bool exit_condition::holds(const counts& jobs) const {
  const std::int64_t count = state_ == "active" ? jobs.active()
                             : state_ == "done" ? jobs.succeeded + jobs.failed
                             : state_ == "idle" ? jobs.idle
                                                : jobs.held;
  if (grouper_ == "all") return count == jobs.total();
  return grouper_ == "any" ? count > 0 : count == 0;
}

}  // namespace troupe::cli::progress
