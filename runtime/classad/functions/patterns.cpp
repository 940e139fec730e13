#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_set>

#include "runtime/classad/internal/function.hpp"
#include "runtime/classad/internal/lexer.hpp"
#include "runtime/classad/internal/pattern.hpp"
#include "runtime/system/text.hpp"

// Functions that take a regular expression.
namespace troupe::classad {

namespace {

value regexp(const call& args) {
  const value text = args[0];
  const value subject = args[1];
  const value options = args.optional(2, "");
  if (!all_strings(text, subject, options)) return unfit(text, subject, options);
  const pattern wanted(args.machine, text.text(), options.text());
  return wanted.is_valid() ? value(wanted.search(subject.text()).has_value()) : value::error();
}

value regexp_member(const call& args) {
  const value text = args[0];
  const value list = args[1];
  const value options = args.optional(2, "");
  if (!all_strings(text, options) || list.as_list() == nullptr) return unfit(text, list, options);
  const pattern wanted(args.machine, text.text(), options.text());
  value without_match = false;
  for (const auto& item : *list.as_list()) {
    const value subject = args.item(list, item);
    if (subject.is_undefined()) {
      without_match = value();
    } else if (!all_strings(subject) || !wanted.is_valid()) {
      return value::error();
    } else if (wanted.search(subject.text())) {
      return true;
    }
  }
  return without_match;
}

value string_list_regexp_member(const call& args) {
  const value text = args[0];
  const value list = args[1];
  const value delimiters = args.optional(2, ", ");
  const value options = args.optional(3, "");
  if (!all_strings(text, list, delimiters, options)) return value::error();
  const pattern wanted(args.machine, text.text(), to_lower(options.text()));
  if (!wanted.is_valid()) return value::error();
  const auto items = string_list_items(args, list.text(), delimiters.text());
  if (items.empty()) return {};
  return std::any_of(items.begin(), items.end(), [&](auto item) { return wanted.search(item).has_value(); });
}

/// Appends `replacement` with \0 to \9 filled in. False if it names a group that the match lacks.
bool expand_groups(evaluator& machine, std::string& out, std::string_view replacement,
                   const pattern_match& found) {
  machine.spend(replacement.size());
  for (std::size_t at = 0; at < replacement.size(); ++at) {
    if (replacement[at] != '\\' || at + 1 == replacement.size() || !is_digit(replacement[at + 1])) {
      out += replacement[at];
      continue;
    }
    const auto number = static_cast<std::size_t>(replacement[++at] - '0');
    if (number >= found.count) return false;
    machine.spend_on_text(found.groups[number].size());
    out += found.groups[number];
  }
  return true;
}

/// The option f keeps the text around a match, and g goes on after the first.
value substitute(const call& args, std::string_view implied_options) {
  const value text = args[0];
  const value given = args[1];
  const value replacement = args[2];
  const value options = args.optional(3, "");
  if (!all_strings(text, given, replacement, options)) return unfit(text, given, replacement, options);
  const auto letters = std::string(options.text()).append(implied_options);
  const bool keeps_rest = letters.find('f') != std::string::npos;
  const bool repeats = letters.find('g') != std::string::npos;
  const pattern wanted(args.machine, text.text(), letters);
  if (!wanted.is_valid()) return value::error();

  const auto subject = given.text();
  std::string out;
  std::size_t done = 0;
  for (auto found = wanted.search(subject); found;) {
    const auto whole = found->groups[0];
    const auto start = std::max(static_cast<std::size_t>(whole.data() - subject.data()), done);
    if (keeps_rest) out += subject.substr(done, start - done);
    if (!expand_groups(args.machine, out, replacement.text(), *found)) return value::error();
    done = std::min(start + whole.size(), subject.size());
    if (!repeats) break;
    // After an empty match, the next is a longer one at the same place, or any further on.
    found = wanted.search(subject, done, /*must_advance=*/whole.empty());
    if (!found && whole.empty() && done < subject.size()) found = wanted.search(subject, done + 1);
  }
  if (keeps_rest) out += subject.substr(done);
  return out;
}

/// The names that an attribute leads to and that no ad defines. Those of the target begin with "target.".
std::set<std::string, iless> missing_names(evaluator& machine, evaluator::binding start) {
  std::set<std::string, iless> missing;
  std::unordered_set<const expr*> seen{start.tree};
  std::vector<evaluator::binding> pending{start};
  while (!pending.empty()) {
    const auto [tree, scope] = pending.back();
    pending.pop_back();
    machine.spend(steps_per_allocation * (8 + to_string(*tree).size()));
    const auto follow = [&, from = scope](const expr& reference, const std::string& spelling) {
      const auto found = machine.resolve(reference, from);
      if (found.tree == nullptr) missing.insert(spelling);
      if (found.tree != nullptr && seen.insert(found.tree).second) pending.push_back(found);
    };
    const auto& words = keywords::instance();
    const auto mentioned = references_of(*tree);
    for (const auto& each : mentioned.unscoped) {
      if (each != words.current_time) follow(reference_to(each), each.text());
    }
    for (const auto& each : mentioned.my) {
      follow(make_node(node_kind::select, {reference_to(words.my)}, each), each.text());
    }
    for (const auto& each : mentioned.target) {
      follow(make_node(node_kind::select, {reference_to(words.target)}, each), "target." + each.text());
    }
  }
  return missing;
}

value unresolved(const call& args) {
  const node* top = node_of(args.arguments[0]);
  if (top == nullptr || top->kind > node_kind::select) return value::error();
  const auto start = args.machine.resolve(args.arguments[0], args.scope);
  if (start.tree == nullptr) return {};
  std::vector<std::string> names;
  for (const auto& each : missing_names(args.machine, start)) {
    names.push_back(each.starts_with("target.") ? each.substr(each.find('.') + 1) : each);
  }
  if (args.size() == 1) return fmt::format("{}", fmt::join(names, ","));
  const value text = args[1];
  const pattern wanted(args.machine, text.text(), "i");
  if (!all_strings(text) || !wanted.is_valid()) return value::error();
  return std::any_of(names.begin(), names.end(),
                     [&](const auto& each) { return wanted.search(each).has_value(); });
}

}  // namespace

std::span<const function> pattern_functions() {
  static constexpr function table[] = {
      {"regexp", 2, 3, regexp},
      {"regexpMember", 2, 3, regexp_member},
      {"stringList_regexpMember", 2, 4, string_list_regexp_member},
      {"regexps", 3, 4, [](const call& args) { return substitute(args, ""); }},
      {"replace", 3, 4, [](const call& args) { return substitute(args, "f"); }},
      {"replaceAll", 3, 4, [](const call& args) { return substitute(args, "fg"); }},
      {"unresolved", 1, 2, unresolved},
  };
  return table;
}

}  // namespace troupe::classad
