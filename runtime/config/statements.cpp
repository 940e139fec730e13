#include "runtime/config/statements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "runtime/config/conditions.hpp"
#include "runtime/config/syntax.hpp"
#include "runtime/config/template_calls.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::config {

namespace {

/// How much self-references may add to all of a description's values together.
constexpr std::size_t max_growth_bytes = 16 * max_expanded_bytes;

/// `HEAD SIGN VALUE`, where the sign is `=`, `:`, `@=`, `+=`, or `+=` around a separator, as in `+,=`.
struct split_line {
  std::string_view head;
  std::string_view sign;
  std::string_view value;
};

split_line split_at_sign(std::string_view line) {
  const auto last = line.find_first_of("=:");
  if (last == std::string_view::npos) return {line, "", ""};
  auto first = last;
  if (line[last] == '=' && last > 1) {
    const auto mark = line.find_last_not_of(",;|&*", last - 1);
    if (line[last - 1] == '@') first = last - 1;
    if (mark != std::string_view::npos && line[mark] == '+' && last - mark <= 3) first = mark;
  }
  return {trim(line.substr(0, first)), line.substr(first, last + 1 - first), trim(line.substr(last + 1))};
}

/// What `+=`, `+,=` or `+&&=` puts between the old value and the new.
std::string joiner_of(std::string_view sign) {
  const auto separator = sign.substr(1, sign.size() - 2);
  if (separator.empty()) return " ";
  return separator.size() == 1 ? std::string(separator) : fmt::format(" {} ", separator);
}

/// An `if` whose `endif` is still to come.
struct open_branch {
  int line = 0;
  bool active = false;
  /// No later `elif` or `else` can become active.
  bool decided = false;
  bool after_else = false;
};

/// A file, a command's output or a template.
struct open_source {
  line_reader lines;
  /// For a template.
  std::string template_name;
  std::optional<location> used_at;
  std::vector<open_branch> branches;
  /// What is left of a `use` line: a template must see what the ones before it set.
  std::string category;
  std::deque<template_call> calls;

  bool skipping() const { return !branches.empty() && !branches.back().active; }
  const location& where() const { return used_at ? *used_at : lines.where(); }
};

}  // namespace

class statement_reader::state {
public:
  state(line_reader lines, macro_source& names, surroundings& outside, dialect language)
      : names_(names), outside_(outside), language_(std::move(language)) {
    open(std::move(lines));
  }

  open_source& top() { return sources_.back(); }

  std::optional<statement> next() {
    while (true) {
      const auto line = top().calls.empty() ? top().lines.next() : std::nullopt;
      if (line || !top().calls.empty()) {
        try {
          if (!line) open_next_template();
          if (auto found = line ? read(*line) : std::nullopt) return found;
        } catch (const input_error& error) {
          const std::string& inside = top().template_name;
          fail_at(top().where(),
                  inside.empty() ? error.what() : fmt::format("use {}: {}", inside, error.what()));
        }
        continue;
      }
      if (!top().branches.empty()) {
        fail_at(top().used_at.value_or(location{top().where().file, top().branches.back().line}),
                "this 'if' has no 'endif'");
      }
      if (sources_.size() == 1) return std::nullopt;
      sources_.pop_back();
    }
  }

private:
  void open(line_reader lines, std::string template_name = "", std::optional<location> used_at = {}) {
    if (sources_.size() > max_include_depth) {
      throw input_error(fmt::format("includes nest deeper than the limit of {}; does one include itself?",
                                    max_include_depth));
    }
    if (opened_++ > max_includes) {
      throw input_error(fmt::format("there are more includes than the limit of {}", max_includes));
    }
    sources_.push_back({std::move(lines), std::move(template_name), std::move(used_at), {}, {}, {}});
  }

  std::string expanded(std::string_view text) { return std::string(trim(expand(text, names_, outside_))); }

  statement made(statement::kind type, std::string name, std::string value) {
    return {type, std::move(name), std::move(value), top().where(), top().template_name};
  }

  std::optional<statement> read(std::string_view line) {
    // A leading colon hid these lines from versions of HTCondor that had no conditionals.
    if (line.starts_with(':') && (!top().branches.empty() || line.starts_with(":if")))
      line = trim(line.substr(1));
    if (follow_branch(line)) return std::nullopt;
    const split_line parts = split_at_sign(line);
    if (top().skipping()) {
      if (parts.sign == "@=") read_block(parts.value);
      return std::nullopt;
    }
    std::string_view options = parts.head;
    const std::string_view word = take_word(options);
    if (word.find(no_break_space) != std::string_view::npos || options.starts_with(no_break_space) ||
        parts.value.starts_with(no_break_space) || line.ends_with(no_break_space)) {
      throw input_error("this line holds a no-break space (U+00A0); replace it with an ordinary space");
    }
    if (parts.sign == ":") {
      const auto keyword = word.substr(word.starts_with('@') ? 1 : 0);
      if (iequals(keyword, "warning")) return made(statement::kind::warning, "", expanded(parts.value));
      if (iequals(keyword, "error")) throw input_error(expanded(parts.value));
      if (iequals(keyword, "include")) {
        include(options, expanded(parts.value));
        return std::nullopt;
      }
      if (iequals(keyword, "use")) {
        use(expanded(options), parts.value);
        return std::nullopt;
      }
    }
    const bool one_word = !word.empty() && options.empty();
    if (language_.submit) {
      if (one_word && word.starts_with('-')) return assign({word, "=", ""});
      if (!one_word || parts.sign.empty() || parts.sign == ":" || iequals(word, "queue")) {
        return made(statement::kind::other, "", std::string(line));
      }
    } else if (parts.sign.empty() && line.starts_with('[')) {
      return std::nullopt;  // A heading, as in an INI file.
    } else if (!one_word || parts.sign.empty()) {
      throw input_error(fmt::format("expected NAME = VALUE, not '{:.200}'", line));
    }
    return assign(parts);
  }

  /// Acts on the line if it is an `if`, `elif`, `else` or `endif`.
  bool follow_branch(std::string_view line) {
    const std::string word = to_lower(take_word(line));
    auto& branches = top().branches;
    if (word == "if") {
      const bool skipped = top().skipping();
      const bool active = !skipped && holds(line, names_, outside_, language_);
      branches.push_back({top().lines.where().line, active, skipped || active, false});
      return true;
    }
    if (word != "elif" && word != "else" && word != "endif") return false;
    if (branches.empty()) throw input_error(fmt::format("this '{}' has no 'if'", word));
    if (word == "endif") {
      branches.pop_back();
      return true;
    }
    open_branch& branch = branches.back();
    if (branch.after_else) throw input_error(fmt::format("'{}' cannot follow 'else'", word));
    branch.after_else = word == "else";
    if (branch.after_else && istarts_with(line, "if")) throw input_error("write 'elif' for 'else if'");
    branch.active = !branch.decided && (branch.after_else || holds(line, names_, outside_, language_));
    branch.decided = branch.decided || branch.active;
    return true;
  }

  std::string read_block(std::string_view tag) {
    const int first_line = top().lines.where().line;
    std::string text;
    while (const auto line = top().lines.next()) {
      if (line->starts_with('@') && line->substr(1) == tag) return text;
      text.append(text.empty() ? "" : "\n").append(*line);
    }
    throw input_error(fmt::format("the text that begins on line {} has no closing @{}", first_line, tag));
  }

  statement assign(const split_line& parts) {
    statement result = made(statement::kind::assignment, expanded(parts.head), std::string(parts.value));
    std::string& name = result.name;
    const bool attribute = language_.submit && (name.starts_with('+') || name.starts_with('-'));
    if (!is_macro_name(std::string_view(name).substr(attribute ? 1 : 0))) {
      throw input_error(fmt::format("'{:.200}' is not a valid name: use letters, digits, _ and .", name));
    }
    if (attribute) name.replace(0, 1, "MY.");
    if (parts.sign == "@=") result.value = read_block(parts.value);

    const std::size_t written = result.value.size();
    const std::string present(names_.find(name).value_or(""));
    result.value = expand_self(name, result.value, names_, outside_, without_prefix(name));
    if (parts.sign.starts_with('+') && !present.empty()) {
      spend_on_copy(present);
      result.value.insert(0, present + joiner_of(parts.sign));
    }
    growth_ += result.value.size() - std::min(result.value.size(), written + present.size());
    if (growth_ > max_growth_bytes) {
      throw input_error(fmt::format("macros grow by more than the limit of {} MiB", max_growth_bytes >> 20));
    }
    return result;
  }

  /// `A` for `SCHEDD.A`, and otherwise nothing.
  std::string_view without_prefix(std::string_view name) const {
    const auto [prefix, rest] = cut_at(name, '.');
    const auto same = [prefix = prefix](const std::string& known) { return iequals(known, prefix); };
    return rest && std::ranges::any_of(language_.prefixes, same) ? *rest : "";
  }

  void include(std::string_view options, std::string target) {
    bool optional = false;
    bool command = target.ends_with('|');
    if (command) target = trim(std::string_view(target).substr(0, target.size() - 1));
    std::string cache;
    while (!options.empty()) {
      const auto option = take_word(options);
      if (iequals(option, "ifexist") || iequals(option, "ifexists")) {
        optional = true;
      } else if (iequals(option, "command")) {
        command = true;
      } else if (iequals(option, "into") && !options.empty()) {
        cache = expanded(std::exchange(options, ""));
      } else {
        throw input_error(fmt::format("'include' takes ifexist, command and into FILE, not '{}'", option));
      }
    }
    if (!cache.empty()) {
      if (auto cached = outside_.file(cache)) return open(line_reader(std::move(*cached), cache));
    }
    auto bytes = command ? output_of(target, optional) : outside_.file(target);
    if (!bytes && optional) return;
    if (!bytes) throw input_error(fmt::format("cannot include '{}': there is no such file", target));
    if (!cache.empty()) outside_.save_file(cache, *bytes);
    open(line_reader(std::move(*bytes), command ? target + " |" : target));
  }

  std::optional<std::string> output_of(const std::string& command, bool optional) {
    try {
      return outside_.command_output(command);
    } catch (const input_error&) {
      if (optional) return std::nullopt;
      throw;
    }
  }

  void use(std::string category, std::string_view calls) {
    if (category.empty()) throw input_error("expected 'use CATEGORY : NAME'");
    top().category = std::move(category);
    for (auto& call : parse_template_calls(calls)) top().calls.push_back(std::move(call));
  }

  void open_next_template() {
    const template_call call = std::move(top().calls.front());
    top().calls.pop_front();
    const std::string name = expanded(call.name);
    const auto body = language_.find_template ? language_.find_template(top().category, name) : std::nullopt;
    const std::string title = fmt::format("{}:{}", top().category, name);
    if (!body || name.empty()) throw input_error(fmt::format("Troupe has no template {}", title));
    // The user wrote only the outermost `use`, so messages name that one.
    open(line_reader(fill_arguments(*body, call.arguments), title),
         top().template_name.empty() ? title : top().template_name, top().where());
  }

  macro_source& names_;
  surroundings& outside_;
  dialect language_;
  std::deque<open_source> sources_;
  std::size_t opened_ = 0;
  std::size_t growth_ = 0;
};

statement_reader::statement_reader(std::string bytes, std::string name, macro_source& names,
                                   surroundings& outside, dialect language)
    : state_(std::make_unique<state>(line_reader(std::move(bytes), std::move(name)), names, outside,
                                     std::move(language))) {}

statement_reader::statement_reader(statement_reader&&) noexcept = default;
statement_reader::~statement_reader() = default;

std::optional<statement> statement_reader::next() {
  return state_->next();
}

std::optional<std::string> statement_reader::next_line() {
  return state_->top().lines.next();
}

const location& statement_reader::where() const {
  return state_->top().where();
}

}  // namespace troupe::config
