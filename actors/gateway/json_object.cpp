#include "actors/gateway/json_object.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/classad/json.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::gateway {

using classad::value_type;

void require_known(std::string_view name, std::span<const std::string_view> known, std::string_view what) {
  if (std::any_of(known.begin(), known.end(), [&](std::string_view each) { return iequals(each, name); }))
    return;
  const auto meant = nearest_name(name, known);
  const auto advice = meant               ? fmt::format("did you mean \"{}\"?", *meant)
                      : std::empty(known) ? std::string("this request takes none")
                                          : fmt::format("this request takes {}", fmt::join(known, ", "));
  throw input_error(fmt::format("unknown {} \"{:.100}\"; {}", what, name, advice));
}

std::int64_t bounded(std::optional<std::int64_t> number, std::string_view what, std::int64_t lowest,
                     std::int64_t highest) {
  if (number >= lowest && number <= highest) return *number;
  throw input_error(fmt::format("\"{}\" must be a whole number from {} to {}", what, lowest, highest));
}

json_object json_object::parse(std::string_view body) {
  try {
    return json_object(trim(body).empty() ? classad::ad() : classad::parse_json_ad(body));
  } catch (const input_error& error) {
    throw input_error(fmt::format("cannot read the body: {}", error.what()));
  }
}

void json_object::allow_only(key_list known) const {
  for (const auto& member : members_) require_known(member.name.text(), known, "key");
}

bool json_object::has(const char* key) const {
  const classad::expr* found = members_.find(key);
  return found != nullptr && *found != classad::expr();
}

bool json_object::holds_null() const {
  return std::any_of(members_.begin(), members_.end(),
                     [](const auto& member) { return member.expr == classad::expr(); });
}

const classad::value& json_object::typed(const char* key, value_type type, std::string_view wanted) const {
  const classad::value* found = members_.find(key)->literal();
  if (found == nullptr || found->type() != type)
    throw input_error(fmt::format("\"{}\" must be {}", key, wanted));
  return *found;
}

bool json_object::flag(const char* key) const {
  return has(key) && typed(key, value_type::boolean, "true or false").is_true();
}

std::optional<std::string> json_object::text(const char* key) const {
  if (!has(key)) return std::nullopt;
  return typed(key, value_type::string, "a string").as_string();
}

std::optional<std::int64_t> json_object::integer(const char* key, std::int64_t lowest,
                                                 std::int64_t highest) const {
  if (!has(key)) return std::nullopt;
  return bounded(typed(key, value_type::integer, "a whole number").as_integer(), key, lowest, highest);
}

std::optional<classad::ad> json_object::object(const char* key) const {
  if (!has(key)) return std::nullopt;
  return classad::nested_ad(members_, key);
}

std::optional<std::vector<classad::ad>> json_object::objects(const char* key) const {
  if (!has(key)) return std::nullopt;
  return classad::nested_ads(members_, key);
}

}  // namespace troupe::actors::gateway
