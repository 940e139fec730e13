#include "runtime/submit/arguments.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "runtime/classad/words.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

using classad::split_old_environment;
using classad::split_words;
using classad::word_breaks;

/// Reads from just after an opening `quote` to just after its match. A doubled quote stands for itself.
bool take_quoted(std::string_view& rest, char quote, std::string& out) {
  for (auto end = rest.find(quote); end != std::string_view::npos; end = rest.find(quote)) {
    out += rest.substr(0, end);
    rest.remove_prefix(end + 1);
    if (!rest.starts_with(quote)) return true;
    out += quote;
    rest.remove_prefix(1);
  }
  return false;
}

std::vector<std::string> split_new_syntax(std::string_view value) {
  std::string_view rest = trim(value).substr(1);
  std::string inside;
  if (!take_quoted(rest, '"', inside)) throw input_error("the opening double quote is never closed");
  if (!rest.empty()) {
    throw input_error(
        "text follows the closing double quote. Double quotes enclose the whole value, single quotes group "
        "words, and \"\" passes a double quote to the job");
  }
  return split_words(inside);
}

std::vector<std::string> checked_variables(std::vector<std::string> entries) {
  for (const std::string& entry : entries) {
    const auto equals = entry.find('=');
    // A match macro may stand for whole assignments.
    if (equals == 0 || (equals == std::string::npos && entry.find("$$") == std::string::npos)) {
      throw input_error(fmt::format("'{}' is not of the form NAME=value", entry));
    }
  }
  drop_repeated_variables(entries);
  return entries;
}

}  // namespace

std::vector<std::string> arguments_of(const classad::ad& job) {
  static const classad::name new_form{"Arguments"};
  static const classad::name old_form{"Args"};
  if (const auto text = job.string(new_form)) return split_words(*text);
  return split_list(job.string(old_form).value_or(""), word_breaks);
}

std::vector<std::string> environment_of(const classad::ad& job, std::string_view scratch_folder) {
  static const classad::name new_form{"Environment"};
  static const classad::name old_form{"Env"};
  const auto text = job.string(new_form);
  auto entries =
      checked_variables(text ? split_words(*text) : split_old_environment(job.string(old_form).value_or("")));
  if (scratch_folder.empty()) return entries;
  constexpr std::string_view macro = "$$(CondorScratchDir)";
  for (std::string& entry : entries) {
    for (auto at = entry.find("$$("); at != std::string::npos; at = entry.find("$$(", at)) {
      const bool is_scratch = istarts_with(std::string_view(entry).substr(at), macro);
      if (is_scratch) entry.replace(at, macro.size(), scratch_folder);
      at += is_scratch ? scratch_folder.size() : 1;
    }
  }
  return entries;
}

bool is_new_syntax(std::string_view value) {
  return trim(value).starts_with('"');
}

std::vector<std::string> parse_arguments(std::string_view value) {
  if (is_new_syntax(value)) return split_new_syntax(value);
  std::string plain;
  for (std::size_t at = 0; at < value.size(); ++at) {
    if (value[at] == '"') {
      throw input_error(
          "a double quote cannot group words here. Enclose the whole value in double quotes and group with "
          "single ones, as in \"-m 'two words'\"; or write \\\" to pass a double quote to the job");
    }
    if (value.substr(at).starts_with("\\\"")) ++at;
    plain += value[at];
  }
  return split_list(plain, word_breaks);
}

std::vector<std::string> parse_environment(std::string_view value) {
  return checked_variables(is_new_syntax(value) ? split_new_syntax(value) : split_old_environment(value));
}

void drop_repeated_variables(std::vector<std::string>& entries) {
  std::unordered_map<std::string, std::size_t> places;
  std::vector<std::string> kept;
  for (std::string& entry : entries) {
    const auto [place, is_new] = places.try_emplace(entry.substr(0, entry.find('=')), kept.size());
    if (is_new) kept.emplace_back();
    kept[place->second] = std::move(entry);
  }
  entries = std::move(kept);
}

}  // namespace troupe::submit
