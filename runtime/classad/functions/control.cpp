#include <algorithm>
#include <utility>

#include "runtime/classad/internal/function.hpp"
#include "runtime/classad/internal/lexer.hpp"
#include "runtime/classad/internal/operators.hpp"
#include "runtime/classad/internal/printer.hpp"
#include "runtime/classad/user_map_source.hpp"
#include "runtime/system/text.hpp"

// Functions that choose what to evaluate, or where.
namespace troupe::classad {

namespace {

value if_then_else(const call& args) {
  const value test = args[0];
  return is_number(test) ? args[test.is_true() ? 1 : 2] : unfit(test);
}

value eval_text(const call& args) {
  const value text = args.as_text(args[0]);
  if (!all_strings(text)) return value::error();
  args.machine.spend(text.text().size() * steps_per_allocation);
  expr tree;
  try {
    tree = parse_expr(text.text());
  } catch (const syntax_error&) {
    args.machine.spend(steps_per_exception);
    return value::error();
  }
  return args.machine.evaluate(tree, args.scope);
}

value unparse(const call& args) {
  const expr& reference = args.arguments[0];
  const node* top = node_of(reference);
  if (top == nullptr || top->kind > node_kind::select) return value::error();
  std::string text;
  const expr* found =
      top->kind == node_kind::reference ? args.machine.ad_of(args.scope).find(top->label) : nullptr;
  if (found != nullptr) print_expr(text, *found, notation::display);
  args.machine.spend(text.size());
  return text;
}

/// The first argument's value in each ad of the list that is the second.
value in_each_context(const call& args) {
  const expr* named = args.machine.resolve(args.arguments[0], args.scope).tree;
  const expr& tree = named != nullptr ? *named : args.arguments[0];
  const value contexts = args[1];
  if (contexts.as_list() == nullptr) return unfit(contexts);
  std::vector<expr> results;
  for (const auto& item : *contexts.as_list()) {
    // Machines list their devices by the names of their own attributes.
    const value context = args.machine.evaluate(item, internals::annex(contexts));
    args.machine.append(results, context.as_ad() != nullptr
                                     ? args.machine.evaluate(tree, args.machine.context_for(context))
                                     : unfit(context));
  }
  return value(std::move(results));
}

value count_matches(const call& args) {
  const value results = in_each_context(args);
  if (results.as_list() == nullptr) return results.is_undefined() ? value(0) : results;
  return std::count_if(results.as_list()->begin(), results.as_list()->end(),
                       [](const expr& result) { return result.literal()->is_true(); });
}

/// As in HTCondor without CLASSAD_ENABLE_USER_HOME: evaluation never waits on the user database.
value user_home(const call& args) {
  const value user = args[0];
  value otherwise = args.optional(1, value());
  if (!otherwise.text().empty()) return otherwise;
  return all_strings(user) ? value() : unfit(user);
}

/// A map tries its patterns in evaluations of their own, whose steps move to this one's account.
std::optional<std::string> groups_in_map(evaluator& machine, std::string_view map, std::string_view user) {
  const user_map_source* maps = user_map_scope::current();
  if (maps == nullptr) return std::nullopt;
  const std::int64_t before = thread_work.spent;
  auto groups = maps->groups_of(map, user);
  machine.spend(static_cast<std::size_t>(std::exchange(thread_work.spent, before) - before));
  if (groups) machine.spend(groups->size());
  return groups;
}

/// All of a user's groups; or the preferred one if the user is in it, or else the first, or else the default.
value user_map(const call& args) {
  const value map = args[0];
  const value user = args[1];
  if (map.is_error() || user.is_error()) return value::error();
  const auto listed =
      all_strings(map, user) ? groups_in_map(args.machine, map.text(), user.text()) : std::nullopt;
  const std::vector<std::string> groups = split_list(listed.value_or(""));
  if (groups.empty()) return args.optional(3, value());
  if (args.size() == 2) return *listed;
  const value preferred = args[2];
  const auto found = std::ranges::find_if(
      groups, [&](const std::string& group) { return iequals(group, preferred.text()); });
  return found == groups.end() ? groups.front() : *found;
}

}  // namespace

std::span<const function> control_functions() {
  static constexpr function table[] = {
      {"ifThenElse", 3, 3, if_then_else},
      {"eval", 1, 1, eval_text},
      {"debug", 1, 1, [](const call& args) { return args[0]; }},
      {"unparse", 1, 1, unparse},
      {"evalInEachContext", 2, 2, in_each_context},
      {"countMatches", 2, 2, count_matches},
      {"userHome", 1, 2, user_home},
      {"userMap", 2, 4, user_map},
  };
  return table;
}

}  // namespace troupe::classad
