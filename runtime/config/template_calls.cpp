#include "runtime/config/template_calls.hpp"

#include <fmt/format.h>

#include "runtime/config/macros.hpp"
#include "runtime/config/syntax.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::config {

namespace {

/// The value of `$(SELECTOR)`, unless that is an ordinary macro.
std::optional<std::string> selected_argument(std::string_view selector, std::string_view arguments) {
  const auto digits = selector.substr(0, selector.find_first_not_of("0123456789"));
  const auto suffix = selector.substr(digits.size());
  const auto index = to_integer(digits);
  if (!index || (!suffix.empty() && suffix != "?" && suffix != "+" && suffix != "#")) return std::nullopt;
  if (*index == 0 && suffix == "#") return fmt::to_string(comma_items(arguments).size());
  for (std::int64_t skipped = 1; skipped < *index && !arguments.empty(); ++skipped) {
    arguments = cut_at(arguments, ',').rest.value_or("");
  }
  const bool single = *index > 0 && (suffix.empty() || suffix == "?");
  const auto value = trim(single ? cut_at(arguments, ',').first : arguments);
  if (suffix == "?") return value.empty() ? "0" : "1";
  return std::string(value);
}

}  // namespace

std::vector<template_call> parse_template_calls(std::string_view text) {
  std::vector<template_call> calls;
  for (auto start = text.find_first_not_of(", \t"); start != std::string_view::npos;
       start = text.find_first_not_of(", \t")) {
    const auto name = text.substr(start, text.find_first_of(", \t(", start) - start);
    text = trim(text.substr(start + name.size()));
    calls.push_back({std::string(name), ""});
    if (!text.starts_with('(')) continue;
    const auto close = closing_parenthesis(text, 0);
    if (close == std::string_view::npos) throw input_error(fmt::format("the ( after {} is not closed", name));
    calls.back().arguments = text.substr(1, close - 1);
    text.remove_prefix(close + 1);
  }
  if (calls.empty()) throw input_error("a template's name must follow the colon");
  return calls;
}

std::string fill_arguments(std::string_view body, std::string_view arguments) {
  std::string out;
  std::size_t done = 0;
  std::size_t from = 0;
  while (const auto found = find_reference(body, from)) {
    const auto [selector, fallback] = cut_at(found->body, ':');
    const auto value = found->function.empty() ? selected_argument(selector, arguments) : std::nullopt;
    from = value ? found->end : found->body_begin();
    if (!value) continue;
    out += body.substr(done, found->begin - done);
    out += value->empty() && fallback ? fill_arguments(*fallback, arguments) : *value;
    done = found->end;
    if (out.size() > max_expanded_bytes) {
      throw input_error(fmt::format("a template grows past the limit of {} MiB", max_expanded_bytes >> 20));
    }
  }
  return out += body.substr(done);
}

}  // namespace troupe::config
