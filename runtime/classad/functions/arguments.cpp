#include <fmt/format.h>

#include <map>

#include "runtime/classad/internal/function.hpp"
#include "runtime/classad/words.hpp"
#include "runtime/system/error.hpp"

// Functions on a job's command line and environment.
namespace troupe::classad {

namespace {

std::optional<std::vector<std::string>> words_in(const call& args, const value& text) {
  if (!all_strings(text)) return std::nullopt;
  args.machine.spend(text.text().size() * steps_per_allocation);
  try {
    return split_words(text.text());
  } catch (const input_error&) {
    args.machine.spend(steps_per_exception);
    return std::nullopt;
  }
}

value args_to_list(const call& args) {
  const value text = args[0];
  const value version = args.optional(1, 2);
  std::vector<expr> items;
  if (version == 1 && all_strings(text)) {
    for (const auto word : string_list_items(args, text.text(), word_breaks))
      args.machine.append(items, word);
  } else if (const auto words = version == 2 ? words_in(args, text) : std::nullopt) {
    for (const auto& word : *words) args.machine.append(items, word);
  } else {
    return value::error();
  }
  return value(std::move(items));
}

value list_to_args(const call& args) {
  const value list = args[0];
  const value version = args.optional(1, 2);
  if (list.as_list() == nullptr || (version != 1 && version != 2)) return value::error();
  std::vector<std::string> words;
  for (const auto& item : *list.as_list()) {
    args.machine.spend(steps_per_allocation);
    auto word = args.item(list, item).as_string();
    if (!word || (version == 1 && word->find_first_of(word_breaks) != std::string::npos))
      return value::error();
    words.push_back(std::move(*word));
  }
  return version == 1 ? fmt::format("{}", fmt::join(words, " ")) : join_words(words);
}

/// Variables in order of name, each with its last value.
class environment {
public:
  /// False if an entry is not NAME=value.
  bool add(const std::vector<std::string>& entries) {
    for (const auto& entry : entries) {
      const auto equals = entry.find('=');
      // A match macro may stand for whole assignments.
      if (equals == 0 || (equals == std::string::npos && entry.find("$$") == std::string::npos)) return false;
      entries_[entry.substr(0, equals)] = entry;
    }
    return true;
  }

  std::string text() const {
    std::vector<std::string> words;
    words.reserve(entries_.size());
    for (const auto& each : entries_) words.push_back(each.second);
    return join_words(words);
  }

private:
  std::map<std::string, std::string> entries_;
};

value env_v1_to_v2(const call& args) {
  const value given = args[0];
  if (!all_strings(given)) return unfit(given);
  const auto text = given.text();
  args.machine.spend(text.size() * steps_per_allocation);
  // Punctuation at the very start names the delimiter.
  const bool names_delimiter = text.find_first_of("!#$%&*+,-/:;<>?@^`|~\x1F") == 0;
  environment variables;
  if (!variables.add(split_old_environment(text, names_delimiter ? text.front() : ';')))
    return value::error();
  return variables.text();
}

value merge_environment(const call& args) {
  environment variables;
  for (std::size_t i = 0; i < args.size(); ++i) {
    const value given = args[i];
    if (given.is_undefined()) continue;
    const auto entries = words_in(args, given);
    if (!entries || !variables.add(*entries)) return value::error();
  }
  return variables.text();
}

}  // namespace

std::span<const function> argument_functions() {
  static constexpr function table[] = {
      {"argsToList", 1, 2, args_to_list},
      {"listToArgs", 1, 2, list_to_args},
      {"envV1ToV2", 1, 1, env_v1_to_v2},
      {"mergeEnvironment", 0, function::any_number, merge_environment},
  };
  return table;
}

}  // namespace troupe::classad
