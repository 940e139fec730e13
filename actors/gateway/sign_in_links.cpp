#include "actors/gateway/sign_in_links.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "net/certificate.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {

std::string sign_in_links::issue(const std::string& user, const std::string& token, time_point now) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(grants_, [now](const auto& each) { return each.second.expires <= now; });
  if (std::ranges::count_if(grants_, [&](const auto& each) { return each.second.user == user; }) >=
      most_for_a_user) {
    throw input_error(fmt::format("{} has the limit of {} unused links; use one, or wait {} seconds", user,
                                  most_for_a_user, lifetime.count()));
  }
  std::string code = net::random_hex(20);
  grants_[code] = {user, token, now + lifetime};
  return code;
}

std::optional<sign_in_links::grant> sign_in_links::redeem(const std::string& code, time_point now) {
  const std::scoped_lock lock(mutex_);
  auto found = grants_.extract(code);
  if (!found || found.mapped().expires <= now) return std::nullopt;
  return std::move(found.mapped());
}

}  // namespace troupe::actors::gateway
