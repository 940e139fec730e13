#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "runtime/config/expansion.hpp"
#include "runtime/config/numbers.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::config {

namespace {

[[noreturn]] void refuse_call(const reference& call, std::string_view cause) {
  throw input_error(fmt::format("${}({:.200}): {:.400}", call.function, call.body, cause));
}

std::int64_t integer_operand(expansion& context, const reference& call, std::string_view argument) {
  const std::string text = context.formula(argument);
  if (const auto number = evaluate_integer(text)) return *number;
  refuse_call(call, fmt::format("'{}' does not evaluate to an integer", text));
}

/// The user's format for printf, once it is known to hold one conversion of a bounded width, among `letters`.
std::string checked_format(const reference& call, std::string_view format, std::string_view letters,
                           std::string_view length) {
  std::string safe;
  int conversions = 0;
  const auto take = [&](std::string_view allowed, std::size_t most) {
    const auto taken = format.substr(0, std::min(format.find_first_not_of(allowed), most));
    format.remove_prefix(taken.size());
    return taken;
  };
  while (!format.empty()) {
    const char c = format.front();
    format.remove_prefix(1);
    safe += c;
    if (c != '%') continue;
    if (!take("%", 1).empty()) {
      safe += '%';
      continue;
    }
    safe += take("-+ #0", 5);
    safe += take("0123456789", 3);
    if (!take(".", 1).empty()) safe.append(".").append(take("0123456789", 3));
    take("hlL", 2);
    const auto letter = take(letters, 1);
    conversions += letter.empty() ? 2 : 1;
    safe.append(length).append(letter);
  }
  if (conversions != 1)
    refuse_call(call, fmt::format("the format needs one conversion, such as %{}", letters[0]));
  return safe;
}

template <class Value>
std::string printed(const std::string& format, Value value) {
  std::string text(static_cast<std::size_t>(std::max(0, std::snprintf(nullptr, 0, format.c_str(), value))),
                   '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), value);
  return text;
}

std::string call_env(expansion& context, const reference& call) {
  const auto [name, fallback] = cut_at(call.body, ':');
  const auto value = context.outside().variable(context.expanded(trim(name)));
  return context.expanded(value ? std::string_view(*value) : fallback.value_or("UNDEFINED"));
}

std::string call_int(expansion& context, const reference& call) {
  const auto [argument, format] = cut_at(call.body, ',');
  const long long number = integer_operand(context, call, argument);
  if (!format) return fmt::to_string(number);
  return printed(checked_format(call, context.expanded(*format), "diuxXo", "ll"), number);
}

std::string call_real(expansion& context, const reference& call) {
  const auto [argument, format] = cut_at(call.body, ',');
  const std::string text = context.formula(argument);
  const auto number = evaluate_real(text);
  if (!number) refuse_call(call, fmt::format("'{}' does not evaluate to a number", text));
  if (!format) return printed("%.16G", *number);
  std::string result = printed(checked_format(call, context.expanded(*format), "feEgGF", ""), *number);
  if (result.find('.') == std::string::npos) result += ".0";
  return result;
}

std::string call_string(expansion& context, const reference& call) {
  const auto [argument, format] = cut_at(call.body, ',');
  std::string text = context.formula(argument);
  if (const auto value = evaluate_text(text)) text = value->as_string().value_or(text);
  if (!format) return text;
  return printed(checked_format(call, context.expanded(*format), "s", ""), text.c_str());
}

std::string call_eval(expansion& context, const reference& call) {
  std::string text = context.formula(call.body);
  const auto value = evaluate_text(text);
  if (!value) return text;
  return value->type() == classad::value_type::string ? std::string(value->text())
                                                      : classad::to_string(*value);
}

std::string call_substr(expansion& context, const reference& call) {
  const auto arguments = comma_items(call.body);
  if (arguments.size() != 2 && arguments.size() != 3)
    refuse_call(call, "it takes a name, a start and a length");
  const std::string text = context.value_of(arguments[0]).value_or("");
  // A negative number counts from the end.
  const auto position = [&](std::string_view argument, std::size_t size) {
    const std::int64_t number = integer_operand(context, call, argument);
    const auto end = static_cast<std::int64_t>(size);
    return static_cast<std::size_t>(std::clamp<std::int64_t>(number < 0 ? end + number : number, 0, end));
  };
  const auto start = position(arguments[1], text.size());
  return text.substr(start,
                     arguments.size() == 3 ? position(arguments[2], text.size() - start) : text.size());
}

std::string call_choice(expansion& context, const reference& call) {
  const auto [argument, choices] = cut_at(call.body, ',');
  if (!choices) refuse_call(call, "it takes an index and a list");
  const std::int64_t index = integer_operand(context, call, argument);
  const auto list = cut_at(*choices, ',').rest ? context.expanded(*choices) : context.value_of(*choices);
  if (!list) refuse_call(call, fmt::format("no list is named {}", trim(*choices)));
  const auto items = comma_items(*list);
  if (index < 0 || index >= std::ssize(items)) {
    refuse_call(call, fmt::format("index {} is out of range for {} items", index, items.size()));
  }
  return std::string(items[static_cast<std::size_t>(index)]);
}

std::string call_random_choice(expansion& context, const reference& call) {
  const auto named = cut_at(call.body, ',').rest ? std::nullopt : context.value_of(call.body);
  const auto items = named ? split_list(*named) : split_list(context.expanded(call.body), ",");
  if (items.empty()) refuse_call(call, "there is nothing to choose from");
  return items[context.draw(items.size() - 1)];
}

std::string call_random_integer(expansion& context, const reference& call) {
  const auto arguments = comma_items(call.body);
  if (arguments.size() != 2 && arguments.size() != 3)
    refuse_call(call, "it takes a minimum, a maximum and a step");
  const std::int64_t lowest = integer_operand(context, call, arguments[0]);
  const std::int64_t highest = integer_operand(context, call, arguments[1]);
  const std::int64_t step = arguments.size() == 3 ? integer_operand(context, call, arguments[2]) : 1;
  if (lowest > highest) refuse_call(call, "the minimum is above the maximum");
  if (step < 1) refuse_call(call, "the step must be at least 1");
  // Unsigned, so that the widest range does not overflow.
  const auto first = static_cast<std::uint64_t>(lowest);
  const auto stride = static_cast<std::uint64_t>(step);
  const auto steps = context.draw((static_cast<std::uint64_t>(highest) - first) / stride);
  return fmt::to_string(static_cast<std::int64_t>(first + steps * stride));
}

std::string path_operand(expansion& context, std::string_view argument) {
  std::string path = context.operand(argument);
  const bool quoted = path.size() > 1 && path.front() == path.back() && (path[0] == '"' || path[0] == '\'');
  return quoted ? path.substr(1, path.size() - 2) : path;
}

/// The part of `path` that the letters p, d, n, x and b select.
std::string_view path_part(std::string_view path, std::string_view letters, char separator) {
  const auto has = [&](char letter) { return letters.find(letter) != std::string_view::npos; };
  if (letters.find_first_of("pdnx") == std::string_view::npos) return path;
  const std::size_t name = path.rfind(separator) + 1;
  const std::size_t dot = path.rfind('.');
  const std::size_t extension = dot != std::string_view::npos && dot > name ? dot : path.size();

  std::size_t begin = name;
  if (has('d')) {
    for (auto left = std::ranges::count(letters, 'd'); left > 0 && begin > 0; --left) {
      begin = path.substr(0, begin - 1).rfind(separator) + 1;
    }
  } else if (has('p')) {
    begin = 0;
  } else if (!has('n')) {
    begin = std::min(extension + (has('b') ? 1 : 0), path.size());
  }
  std::size_t end = path.size();
  if (!has('x')) end = has('n') ? extension : name - (has('b') && name > 0 ? 1 : 0);
  return path.substr(begin, end - begin);
}

std::string call_file_parts(expansion& context, const reference& call) {
  const std::string letters = to_lower(call.function.substr(1));
  const auto has = [&](char letter) { return letters.find(letter) != std::string::npos; };
  std::string path = path_operand(context, call.body);
  if (has('u')) std::ranges::replace(path, '\\', '/');
  if (has('f') && !path.starts_with('/')) {
    path = std::filesystem::path(context.outside().working_folder()) /
           path.substr(path.starts_with("./") ? 2 : 0);
  }
  if (has('w')) std::ranges::replace(path, '/', '\\');
  const auto part = path_part(path, letters, has('w') ? '\\' : '/');
  return has('q') ? fmt::format("{0}{1}{0}", has('a') ? '\'' : '"', part) : std::string(part);
}

std::string call_basename(expansion& context, const reference& call) {
  const auto [argument, written_suffix] = cut_at(call.body, ',');
  const std::string path = path_operand(context, argument);
  const std::string suffix = context.expanded(trim(written_suffix.value_or("")));
  auto name = path_part(path, "nx", '/');
  if (name.size() >= suffix.size() && iequals(name.substr(name.size() - suffix.size()), suffix)) {
    name.remove_suffix(suffix.size());
  }
  return std::string(name);
}

std::string call_dirname(expansion& context, const reference& call) {
  return std::string(path_part(path_operand(context, call.body), "p", '/'));
}

}  // namespace

macro_function find_macro_function(std::string_view name) {
  static constexpr std::pair<std::string_view, macro_function> functions[] = {
      {"INT", call_int},
      {"REAL", call_real},
      {"STRING", call_string},
      {"EVAL", call_eval},
      {"ENV", call_env},
      {"SUBSTR", call_substr},
      {"CHOICE", call_choice},
      {"BASENAME", call_basename},
      {"DIRNAME", call_dirname},
      {"RANDOM_CHOICE", call_random_choice},
      {"RANDOM_INTEGER", call_random_integer},
  };
  if (name.starts_with('F') && name.find_first_not_of("fpduwnxbqaFPDUWNXBQA") == std::string_view::npos) {
    return call_file_parts;
  }
  for (const auto& [known, function] : functions) {
    if (known == name) return function;
  }
  return nullptr;
}

}  // namespace troupe::config
