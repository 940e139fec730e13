#include "actors/shares/limits.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <map>
#include <tuple>

#include "runtime/classad/work.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::shares {

std::vector<limit_use> parse_limits(std::string_view text) {
  std::map<std::string, double> amounts;
  for (const std::string& item : split_list(to_lower(text))) {
    const auto colon = item.find(':');
    double amount = 1;
    if (colon != std::string::npos)
      std::from_chars(item.data() + colon + 1, item.data() + item.size(), amount);
    if (colon != 0) amounts[item.substr(0, colon)] += amount > 0 && std::isfinite(amount) ? amount : 1;
  }
  std::vector<limit_use> uses;
  uses.reserve(amounts.size());
  for (const auto& [name, amount] : amounts) uses.push_back({name, amount});
  return uses;
}

std::string limits_on(const classad::ad& job, const classad::ad& slot, classad::moment now) {
  std::string spelt;
  if (!job.contains(concurrency_limits)) return spelt;
  const std::string text = job.string(concurrency_limits, &slot, now).value_or("");
  // A literal of any length is one step to evaluate. Whoever set an allowance sees that it is used up.
  std::ignore = classad::spend_work(std::ssize(text));
  for (const limit_use& use : parse_limits(text)) {
    if (!spelt.empty()) spelt += ',';
    spelt += use.amount == 1 ? use.name : fmt::format("{}:{}", use.name, use.amount);
  }
  return spelt;
}

}  // namespace troupe::actors::shares
