#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/classad/ad.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::gateway {

using key_list = std::initializer_list<std::string_view>;

/// Throws input_error, with the likely meant name, unless `name` is `known`. `what` reads "key" or
/// "parameter".
void require_known(std::string_view name, std::span<const std::string_view> known, std::string_view what);

/// The enumerator at the place that `word`, in any letter case, has among `words`. Throws as `require_known`.
template <class Enum>
Enum choose(std::string_view word, key_list words, std::string_view what) {
  require_known(word, words, what);
  return static_cast<Enum>(std::ranges::find(words, to_lower(word)) - words.begin());
}

/// Throws input_error, naming `what`, unless there is a number and it is within the bounds.
std::int64_t bounded(std::optional<std::int64_t> number, std::string_view what, std::int64_t lowest,
                     std::int64_t highest);

/// An object in a request's body. A key that is null counts as absent; a wrong type throws input_error.
class json_object {
public:
  /// A blank body is an empty object.
  static json_object parse(std::string_view body);
  explicit json_object(classad::ad members) : members_(std::move(members)) {}

  void allow_only(key_list known) const;
  bool has(const char* key) const;
  bool holds_null() const;

  bool flag(const char* key) const;
  std::optional<std::string> text(const char* key) const;
  std::optional<std::int64_t> integer(const char* key, std::int64_t lowest, std::int64_t highest) const;
  std::optional<classad::ad> object(const char* key) const;
  std::optional<std::vector<classad::ad>> objects(const char* key) const;

private:
  /// Throws unless it is a literal of that type.
  const classad::value& typed(const char* key, classad::value_type type, std::string_view wanted) const;

  classad::ad members_;
};

}  // namespace troupe::actors::gateway
