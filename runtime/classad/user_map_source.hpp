#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace troupe::classad {

/// Where userMap() looks users up.
class user_map_source {
public:
  virtual ~user_map_source() = default;

  /// The user's groups, between commas.
  virtual std::optional<std::string> groups_of(std::string_view map, std::string_view user) const = 0;
};

/// While it lives, this thread's evaluations have these maps. Otherwise they have none.
class user_map_scope {
public:
  explicit user_map_scope(const user_map_source& maps) : outer_(std::exchange(current_, &maps)) {}
  user_map_scope(const user_map_scope&) = delete;
  user_map_scope& operator=(const user_map_scope&) = delete;
  ~user_map_scope() { current_ = outer_; }

  static const user_map_source* current() { return current_; }

private:
  static inline thread_local const user_map_source* current_ = nullptr;
  const user_map_source* outer_;
};

}  // namespace troupe::classad
