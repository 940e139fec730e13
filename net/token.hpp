#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>

namespace troupe::net {

struct token_claims {
  std::string id;
  std::string subject;
  /// Seconds since 1970.
  std::int64_t expires = 0;
  /// For a browser's session, the id of the token with which it ends. It is no part of the signed text.
  std::string parent = {};

  bool has_expired(std::chrono::system_clock::time_point now) const {
    return expires <= std::chrono::system_clock::to_time_t(now);
  }
};

/// Issues and checks bearer tokens: JSON Web Tokens under HS256, with `sub`, `exp` and `jti`. Thread-safe.
class token_authority {
public:
  using time_point = std::chrono::system_clock::time_point;

  /// Reads the key, or creates it with mode 0600. Throws input_error if it is damaged or others can read it.
  explicit token_authority(const std::filesystem::path& key_file);

  std::string issue(std::string_view subject, time_point expires) const;

  /// Throws input_error with the cause unless it is ours and unexpired at `now`.
  token_claims verify(std::string_view token, time_point now) const;

private:
  std::string key_;
};

}  // namespace troupe::net
