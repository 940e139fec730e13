#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>

namespace troupe::net {

/// Issues and checks bearer tokens: JSON Web Tokens under HS256, with `sub`, `exp` and `jti`. Thread-safe.
class token_authority {
public:
  using time_point = std::chrono::system_clock::time_point;

  /// Reads the key, or creates it with mode 0600. Throws input_error if it is damaged or others can read it.
  explicit token_authority(const std::filesystem::path& key_file);

  std::string issue(std::string_view subject, time_point expires) const;

  /// The token's subject. Throws input_error with the cause unless it is ours and unexpired at `now`.
  std::string verify(std::string_view token, time_point now) const;

private:
  std::string key_;
};

}  // namespace troupe::net
