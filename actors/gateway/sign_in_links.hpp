#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace troupe::actors::gateway {

/// The codes in the links of `troupe web`, each good for one sign-in. Any thread may call it.
class sign_in_links {
public:
  using time_point = std::chrono::system_clock::time_point;
  static constexpr std::chrono::seconds lifetime = std::chrono::minutes(5);
  static constexpr std::ptrdiff_t most_for_a_user = 100;

  struct grant {
    std::string user;
    /// The id of the token that asked for the link, if one did.
    std::string token;
    time_point expires;
  };

  /// Returns the code. Throws input_error past the limit.
  std::string issue(const std::string& user, const std::string& token, time_point now);

  /// Uses the code up.
  std::optional<grant> redeem(const std::string& code, time_point now);

private:
  std::mutex mutex_;
  std::map<std::string, grant> grants_;
};

}  // namespace troupe::actors::gateway
