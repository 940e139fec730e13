#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <ctime>

#include "cli/account_listing.hpp"
#include "cli/client/destination.hpp"
#include "cli/client/job_selection.hpp"
#include "cli/command.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/times.hpp"
#include "runtime/classad/json.hpp"

namespace troupe::cli {

namespace {

struct edit_flag {
  std::string_view spec;
  std::string_view help;
  std::string_view action;
  /// HTCondor's words, with the submitter and the value.
  std::string_view done;
  /// The same under `-duration`, with the seconds too.
  std::string_view leased;
};

constexpr edit_flag edit_flags[] = {
    {"setf|actor USER VALUE", "set the priority factor", "set_factor",
     "The priority factor of {} was set to {:f}", "Set priority-factor lease on {} to {:f} for {} seconds"},
    {"setfl|oor USER VALUE", "serve them first up to this weight; 0 clears it", "set_floor",
     "The floor of {} was set to {:.0f}", "Set floor lease on {} to {:.0f} for {} seconds"},
    {"setc|eiling USER VALUE", "give them no more than this weight; -1 clears it", "set_ceiling",
     "The ceiling of {} was set to {:.0f}", "Set ceiling lease on {} to {:.0f} for {} seconds"},
    {"cancelfa|ctorlease USER", "end a -duration now; also for floor and ceiling", "cancel_factor_lease",
     "Cancelled priority-factor lease for {}"},
    {"cancelfl|oorlease USER", "", "cancel_floor_lease", "Cancelled floor lease for {}"},
    {"cancelc|eilinglease USER", "", "cancel_ceiling_lease", "Cancelled ceiling lease for {}"},
    {"setp|rio USER VALUE", "set the real priority", "set_priority", "The priority of {} was set to {:f}"},
    {"seta|ccum USER VALUE", "set the accumulated usage, in weighted seconds", "set_usage",
     "The Accumulated Usage of {} was set to {:f}"},
    {"setb|egin USER VALUE", "set when usage began", "set_first_use",
     "The Begin Usage Time of {} was set to {:.0f}"},
    {"setl|ast USER VALUE", "set when usage ended", "set_last_use",
     "The Last Usage Time of {} was set to {:.0f}"},
    {"resetu|sage USER", "zero the accumulated usage", "reset_usage",
     "The accumulated usage of {} was reset"},
    {"reseta|ll", "zero everyone's", "reset_all_usage", "The accumulated usage was reset for all users"},
    {"del|ete USER", "forget the submitter", "delete", "The accountant record named {} was deleted"},
};

struct account_edit {
  const edit_flag* flag = nullptr;
  std::string submitter;
  std::optional<double> value;
};

account_edit read_edit(const edit_flag& flag, flag_reader& reader) {
  account_edit edit{&flag};
  if (flag.spec.find("USER") != std::string_view::npos) edit.submitter = reader.value();
  if (!flag.spec.ends_with("VALUE")) return edit;
  const std::string text = reader.value();
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), edit.value.emplace());
  if (fault != std::errc() || end != text.data() + text.size() || !std::isfinite(*edit.value)) {
    throw input_error(fmt::format("'{}' is no number", text));
  }
  return edit;
}

void make_edit(client& gateway, const account_edit& edit, std::optional<std::int64_t> lease) {
  classad::ad body{{"action", edit.flag->action}, {"submitter", edit.submitter}};
  if (edit.value) body.set("value", *edit.value);
  if (lease) body.set("duration", *lease);
  gateway.request({.method = "POST", .path = "/v1/priorities", .body = to_json(body)});
  write_output(fmt::format(fmt::runtime(lease ? edit.flag->leased : edit.flag->done), edit.submitter,
                           edit.value.value_or(0), lease.value_or(0)) +
               '\n');
}

void print_resources(client& gateway, const std::string& submitter) {
  const auto line = [](std::string_view name, std::string_view start, std::string_view length) {
    write_output(fmt::format("{:<30} {:>12} {:>12}\n", printable(name), start, length));
  };
  const auto slots =
      gateway.machines(to_string(equals_text("RemoteOwner", submitter)), {"Name", "EnteredCurrentState"});
  line("Resource Name", "Start Time", "Match Time");
  line("-------------", "----------", "----------");
  for (const classad::ad& slot : slots) {
    const std::int64_t since = slot.integer("EnteredCurrentState").value_or(0);
    line(slot.string("Name").value_or(""), format_date(since), format_duration(std::time(nullptr) - since));
  }
  line("-------------", "------------", "------------");
  write_output(fmt::format("Number of Resources Used: {}\n", slots.size()));
}

std::int64_t read_day(flag_reader& reader) {
  const auto part = [&](std::int64_t lowest, std::int64_t highest) {
    const std::int64_t number = reader.integer();
    if (number < lowest || number > highest) throw input_error("-activefrom takes a date such as 3 31 2026");
    return static_cast<int>(number);
  };
  std::tm day{};
  day.tm_mon = part(1, 12) - 1;
  day.tm_mday = part(1, 31);
  day.tm_year = part(1970, 9999) - 1900;
  day.tm_isdst = -1;
  return std::mktime(&day);
}

void add_account_view_flags(flags& line, account_view& view) {
  namespace set = priority_columns;
  const auto show = [&](unsigned columns) { return [&, columns](flag_reader&) { view.columns |= columns; }; };
  const auto tree = [&](bool wanted) { return [&, wanted](flag_reader&) { view.hierarchical = wanted; }; };
  line.on("all", "every column", show(set::all)).on("mo|st", "the usual columns", show(set::most));
  line.on("prio|rity", "the columns of priority", show(set::priority | set::real_priority));
  line.on("us|age", "the columns of usage", show(set::usage | set::usage_dates));
  line.on("q|uotas", "the groups' quotas", show(set::quotas)).on("su|rplus", "", show(set::surplus));
  line.on("groupi|d", "", show(set::group_id));
  line.on("allu|sers", "also those with no usage in the last day",
          [&](flag_reader&) { view.active_since = 0; });
  line.on("ac|tivefrom MONTH DAY YEAR", "those with usage since then",
          [&](flag_reader& reader) { view.active_since = read_day(reader); });
  line.on("hi|erarchical", "submitters under their groups", tree(true)).on("heir", "", tree(true));
  line.on("fl|at", "submitters by priority alone", tree(false));
  line.on("groupo|rder", "groups first", view.groups_first);
  line.on("groupr|ollup", "groups' sums include their subgroups", view.rolls_up);
  for (const char* usual : {"col|lector", "neg|otiator", "mod|ular"}) line.on(usual, "", [](flag_reader&) {});
  line.refuse("leg|acy", "use -long or -json").refuse("in|putfile", "Troupe shows only the live accounts");
  for (const char* spec : {"so|rtkey", "o|rder"})
    line.refuse(spec, "the order changes within a cycle; see 'troupe quotas'");
  line.refuse("aaf", "use -af");
}

int run_userprio(arguments words) {
  flags line("troupe userprio [SUBMITTER]... [FLAG]...",
             "Shows the submitters' priorities and usage, and lets an admin change them.",
             "troupe userprio -setfactor ada@example.org 2000");
  std::optional<account_edit> edit;
  for (const edit_flag& flag : edit_flags) {
    line.on(flag.spec, flag.help, [&](flag_reader& reader) {
      if (std::exchange(edit, read_edit(flag, reader))) throw input_error("Make one change at a time");
    });
  }
  std::optional<std::int64_t> lease;
  line.on("du|ration SECONDS", "set a factor, floor or ceiling only for so long",
          [&](flag_reader& reader) { lease = reader.integer(); });
  std::string holder;
  line.on("getres|list USER", "the slots that they hold", holder);
  account_view view;
  add_account_view_flags(line, view);
  job_selection filter;
  filter.add_to(line);
  destination where;
  where.add_to(line);
  view.output.add_to(line);
  view.submitters = line.with_common_flags().parse(words);
  view.constraints = filter.clauses;
  if (lease && !(edit && !edit->flag->leased.empty())) {
    throw input_error("-duration goes with -setfactor, -setfloor or -setceiling");
  }
  if (edit && !view.submitters.empty())
    throw input_error(fmt::format("'{}' is one word too many", view.submitters[0]));

  client gateway = connect(config::settings::load(), where);
  if (edit) {
    make_edit(gateway, *edit, lease);
  } else if (!holder.empty()) {
    print_resources(gateway, holder);
  } else {
    print_accounts(gateway, view);
  }
  return 0;
}

const registration userprio_command({"userprio", "condor_userprio", "Show or set submitters' priorities",
                                     run_userprio});

}  // namespace

}  // namespace troupe::cli
