#include "runtime/classad/words.hpp"

#include <utility>

#include "runtime/system/error.hpp"

namespace troupe::classad {

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  bool in_quotes = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!in_quotes && word_breaks.find(text[at]) != std::string_view::npos) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (text[at] != '\'') {
      words.back() += text[at];
    } else if (in_quotes && text.substr(at).starts_with("''")) {
      words.back() += text[++at];
    } else {
      in_quotes = !in_quotes;
    }
  }
  if (in_quotes) {
    throw input_error(
        "a single quote is never closed. To pass one to the job, write '' inside single quotes");
  }
  return words;
}

std::string join_words(std::span<const std::string> words) {
  std::string text;
  for (const auto& word : words) {
    if (!text.empty()) text += ' ';
    if (word.empty()) text += "''";
    // As HTCondor does, this quotes each run of special characters and not the whole word.
    bool in_quotes = false;
    for (const char c : word) {
      const bool special = c == '\'' || word_breaks.find(c) != std::string_view::npos;
      if (std::exchange(in_quotes, special) != special) text += '\'';
      text.append(c == '\'' ? 2 : 1, c);
    }
    if (in_quotes) text += '\'';
  }
  return text;
}

std::vector<std::string> split_old_environment(std::string_view text, char delimiter) {
  std::vector<std::string> entries(1);
  for (const char c : text) {
    if (c == delimiter || c == '\n') {
      if (!entries.back().empty()) entries.emplace_back();
    } else if (!entries.back().empty() || word_breaks.find(c) == std::string_view::npos) {
      entries.back() += c;
    }
  }
  if (entries.back().empty()) entries.pop_back();
  return entries;
}

}  // namespace troupe::classad
