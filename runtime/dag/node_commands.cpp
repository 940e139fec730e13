#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "runtime/dag/draft.hpp"
#include "runtime/submit/advice.hpp"
#include "runtime/submit/macro_table.hpp"
#include "runtime/system/text.hpp"

namespace troupe::dag {

namespace {

class node_command {
public:
  node_command(draft& whole, const scope& in, const statement& line)
      : whole_(whole), in_(in), line_(line), words_(line) {}

  void script() {
    dag::script added;
    if (words_.accept("DEFER")) {
      added.defer_status = words_.integer("an exit code after DEFER");
      added.defer_seconds = words_.integer("the seconds to defer", 0);
    }
    if (words_.accept("DEBUG")) {
      added.debug_file = words_.word("a file after DEBUG");
      const bool both = words_.accept("ALL");
      added.debugs_output = both || words_.accept("STDOUT");
      added.debugs_error = both || (!added.debugs_output && words_.accept("STDERR"));
      if (!added.debugs_output && !added.debugs_error) words_.fail("DEBUG needs STDOUT, STDERR or ALL");
    }
    constexpr std::array<std::string_view, script_kinds> kinds{"PRE", "POST", "HOLD"};
    const auto* kind =
        std::ranges::find_if(kinds, [&](std::string_view each) { return words_.accept(each); });
    if (kind == kinds.end()) words_.fail("SCRIPT needs PRE, POST or HOLD");
    read_target(/*fits_final=*/true);
    added.words = split_list(words_.take_rest(), " \t");
    if (added.words.empty()) words_.fail("SCRIPT needs an executable");
    const auto place = static_cast<std::uint32_t>(whole_.made.scripts.size());
    whole_.made.scripts.push_back(std::move(added));
    whole_.script_places.push_back(line_.where);
    change([&](node& each) { each.scripts[static_cast<std::size_t>(kind - kinds.begin())] = place; });
  }

  void variables() {
    read_target(/*fits_final=*/true);
    const bool appended = !words_.accept("PREPEND") && (words_.accept("APPEND") || whole_.appends_variables);
    std::vector<variable>& table = whole_.made.variables;
    do {
      auto [written, value] = words_.assignment();
      const std::string name = submit::macro_name_of(written);
      if (!submit::is_macro_name(name) || istarts_with(name, "queue")) {
        words_.fail(
            fmt::format("'{}' cannot name a variable: use letters, digits and _, and do not start "
                        "with 'queue'",
                        submit::excerpt(written)));
      }
      const auto place = static_cast<std::uint32_t>(table.size());
      table.push_back({name, std::move(value), appended});
      each_target([&](node& each) {
        std::erase_if(each.variables, [&](std::uint32_t known) { return iequals(table[known].name, name); });
        if (each.variables.size() == max_node_variables)
          words_.fail(fmt::format("{} has more than {} variables", each.name, max_node_variables));
        each.variables.push_back(place);
      });
    } while (!words_.done());
  }

  void retry() {
    read_target();
    const int count = words_.integer("a number of retries", 0);
    std::optional<int> unless;
    if (words_.accept("UNLESS_EXIT")) unless = words_.integer("an exit code after UNLESS-EXIT");
    change([&](node& each) { std::tie(each.retries, each.unless_exit) = std::tie(count, unless); });
  }

  void abort_on() {
    read_target();
    const int code = words_.integer("an exit code");
    std::optional<int> result;
    if (words_.accept("RETURN")) result = words_.integer("an exit code after RETURN", 0, 255);
    change([&](node& each) { std::tie(each.abort_on, each.abort_return) = std::tie(code, result); });
  }

  void pre_skip() {
    read_target(/*fits_final=*/true);
    const int code = words_.integer("an exit code", 1, 255);
    change([&](node& each) { each.pre_skip = code; });
  }

  void priority() {
    read_target();
    const int value = words_.integer("a priority");
    change([&](node& each) { each.priority = value; });
  }

  void category() {
    read_target();
    const std::uint32_t place = read_category();
    change([&](node& each) { each.category = place; });
  }

  void max_jobs() {
    const std::uint32_t place = read_category();
    const int limit = words_.integer("a number of nodes", 0);
    words_.finish();
    if (limit == 0) whole_.warnings.push_back(line_.where.remark("MAXJOBS 0 lets no node of it start"));
    whole_.made.category_limits[place] = limit;
  }

  void tolerance() {
    read_target(/*fits_final=*/true);
    std::string amount = words_.word("a number of jobs");
    const bool percent = amount.ends_with('%');
    if (percent) amount.pop_back();
    const std::int64_t number = to_integer(amount).value_or(-1);
    if (number < 0 || number > (percent ? 100 : INT32_MAX))
      words_.fail("TOLERANCE needs a number of jobs, or a percentage");
    const bool fast = !words_.accept("WAIT") && (words_.accept("FAIL_FAST") || whole_.usual_node.fails_fast);
    change([&](node& each) {
      each.tolerance = static_cast<int>(number);
      each.tolerates_percent = percent;
      each.fails_fast = fast;
    });
  }

  void done() {
    read_target();
    change([](node& each) { each.done = true; });
  }

private:
  void read_target(bool fits_final = false) {
    const bool may_mean_all = word_reader(words_).accept("ALL_NODES");
    const std::string name = words_.word("a node's name");
    // A node may be named all-nodes.
    if (may_mean_all && !whole_.nodes.contains(in_.prefix + name)) return;
    target_ = whole_.find_node(in_, name, line_.where);
    if (!fits_final && target_ == whole_.made.final_node)
      words_.fail(fmt::format("{} cannot name the FINAL node", line_.command));
  }

  std::uint32_t read_category() {
    const std::string name = words_.word("a category's name");
    const auto [entry, is_new] =
        whole_.categories.try_emplace(name.starts_with('+') ? name : in_.prefix + name,
                                      static_cast<std::uint32_t>(whole_.categories.size()));
    if (is_new) whole_.made.category_limits.emplace_back();
    return entry->second;
  }

  void each_target(const std::function<void(node&)>& act) {
    whole_.count_references(target_ ? 1 : in_.nodes.size(), line_.where);
    if (target_) return act(whole_.made.nodes[*target_]);
    for (const node_index each : in_.nodes) act(whole_.made.nodes[each]);
  }

  void change(const std::function<void(node&)>& act) {
    words_.finish();
    each_target(act);
  }

  draft& whole_;
  const scope& in_;
  const statement& line_;
  word_reader words_;
  /// Absent for ALL_NODES.
  std::optional<node_index> target_;
};

}  // namespace

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [word](std::string_view each) { return iequals(each, word); });
}

node_index draft::find_node(const scope& in, const std::string& name, const place& where) const {
  const std::string whole_name = in.prefix + name;
  if (const auto found = nodes.find(whole_name); found != nodes.end()) return found->second;
  if (splices.contains(whole_name))
    where.fail(fmt::format("{} is a splice, which only PARENT and CHILD can name", name));
  std::vector<std::string_view> names;
  names.reserve(in.nodes.size());
  for (const node_index each : in.nodes)
    names.push_back(std::string_view(made.nodes[each].name).substr(in.prefix.size()));
  const auto near = nearest_name(name, names);
  where.fail(fmt::format("there is no node '{}'{}", submit::excerpt(name),
                         name.starts_with('#') ? ". A comment needs a line of its own"
                         : near                ? fmt::format(". Did you mean '{}'?", *near)
                                               : ""));
}

void draft::count_references(std::size_t more, const place& where) {
  references += more;
  if (references > max_references)
    where.fail(fmt::format("the commands name nodes more than {} times in all", max_references));
}

bool apply_node_command(draft& whole, const scope& in, const statement& line) {
  static const std::map<std::string_view, void (node_command::*)()> commands{
      {"SCRIPT", &node_command::script},     {"VARS", &node_command::variables},
      {"RETRY", &node_command::retry},       {"ABORT_DAG_ON", &node_command::abort_on},
      {"PRE_SKIP", &node_command::pre_skip}, {"PRIORITY", &node_command::priority},
      {"CATEGORY", &node_command::category}, {"MAXJOBS", &node_command::max_jobs},
      {"DONE", &node_command::done},         {"TOLERANCE", &node_command::tolerance}};
  const auto found = commands.find(line.command);
  if (found == commands.end()) return false;
  (node_command(whole, in, line).*found->second)();
  return true;
}

}  // namespace troupe::dag
