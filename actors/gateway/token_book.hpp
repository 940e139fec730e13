#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "net/token.hpp"

namespace troupe::actors::gateway {

/// The tokens that are in force. One that is not in the book does not count, so losing the book opens
/// nothing. Any thread may call it; changes block until they are on disk.
class token_book {
public:
  using time_point = net::token_authority::time_point;
  static constexpr std::size_t most_for_a_user = 10'000;

  /// Keeps token.key and token.list in `folder`.
  explicit token_book(const std::filesystem::path& folder);

  /// The token's text. Throws input_error past the limit. With the id of a `parent`, it ends no later than
  /// that token.
  std::string issue(const std::string& user, time_point now, std::chrono::seconds lifetime,
                    const std::string& parent = {});

  /// Throws input_error with the cause unless it is in force.
  net::token_claims verify(std::string_view token, time_point now) const;

  /// The user of the token with this id, while it is in force.
  std::optional<std::string> holder(const std::string& id, time_point now) const;
  std::vector<net::token_claims> list(time_point now) const;

  /// Returns how many there were. Their descendants end too.
  std::size_t revoke(const std::function<bool(const net::token_claims&)>& is_meant, time_point now);

private:
  void replace(const std::vector<net::token_claims>& tokens);

  net::token_authority authority_;
  std::filesystem::path file_;
  /// Held while writing, so that readers never wait for the disk.
  std::mutex changing_;
  mutable std::mutex reading_;
  std::map<std::string, net::token_claims> tokens_;
};

}  // namespace troupe::actors::gateway
