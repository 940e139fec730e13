#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "runtime/classad/forms.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

/// `[a = 1; b = 2]`, or the same without the brackets.
std::optional<classad::ad> as_assignments(std::string_view text) {
  try {
    const auto tree =
        classad::parse_expr(trim(text).starts_with('[') ? std::string(text) : fmt::format("[{}\n]", text));
    if (tree.literal() != nullptr && tree.literal()->as_ad() != nullptr) return *tree.literal()->as_ad();
  } catch (const input_error&) {
    // The caller has another reading, whose message fits better.
  }
  return std::nullopt;
}

classad::ad first_ad_in(const std::string& file) {
  const auto text = read_file(file);
  try {
    const auto ads = classad::parse_ads(text, file);
    if (ads.empty()) warn(fmt::format("{} holds no ad", file));
    return ads.empty() ? classad::ad() : ads.front();
  } catch (const input_error&) {
    if (auto assignments = as_assignments(text)) return std::move(*assignments);
    throw;
  }
}

struct evaluation_session {
  classad::ad my;
  std::optional<classad::ad> target;
  bool quiet = false;
  bool my_is_shown = false;

  void take(const std::string& word) {
    if (const auto changes = as_assignments(word)) {
      my.update(*changes);
      my_is_shown = false;
      return;
    }
    const auto tree = parse(word);
    if (!std::exchange(my_is_shown, true) && !quiet) fmt::print("{}\n", to_string(my));
    fmt::print("{}\n", to_string(classad::evaluate(tree, my, target ? &*target : nullptr)));
  }

  /// For a bad assignment, the fault to name is in its value.
  static classad::expr parse(const std::string& word) {
    const auto equals = std::min(word.find('='), word.size());
    const bool assigns = equals + 1 < word.size() && classad::is_identifier(trim(word.substr(0, equals))) &&
                         std::string_view("=?!").find(word[equals + 1]) == std::string_view::npos;
    try {
      if (assigns) classad::parse_expr(std::string(equals + 1, ' ') + word.substr(equals + 1));
      return classad::parse_expr(word);
    } catch (const input_error& fault) {
      throw input_error(fmt::format("cannot read '{}': {}", one_line(word.substr(0, 200)), fault.what()));
    }
  }
};

int run_classad_eval(arguments words) {
  evaluation_session session;
  const auto load_my = [&](flag_reader& reader) {
    session.my = first_ad_in(reader.value());
    session.my_is_shown = false;
  };
  flags options("troupe classad_eval [OPTION | AD | ASSIGNMENT | EXPRESSION]...",
                "Prints the value of each ClassAd expression, in the ad that the words before it have built.",
                "troupe classad_eval -quiet 'RequestMemory = 1500' 'quantize(RequestMemory, 1024)'");
  options.on("quiet", "do not print the ad before the values", session.quiet)
      .on("my-file FILE", "start again from the first ad in FILE", load_my)
      .on("file FILE", "the same as -my-file", load_my)
      .on("target-file FILE", "take TARGET from the first ad in FILE",
          [&](flag_reader& reader) { session.target = first_ad_in(reader.value()); })
      .ignore("debug");
  // Words take effect from left to right, so they are read one at a time. `-7` and `-Cpus` are expressions.
  while (!words.empty()) {
    const auto count = std::min<std::size_t>(words.front().ends_with("-file") ? 2 : 1, words.size());
    for (const auto& word : options.parse(words.first(count), [](std::string_view) { return true; })) {
      session.take(word);
    }
    words = words.subspan(count);
  }
  return 0;
}

const registration classad_eval_command({"classad_eval", "classad_eval", "Evaluate ClassAd expressions",
                                         run_classad_eval});

}  // namespace

}  // namespace troupe::cli
