#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "cli/client/destination.hpp"
#include "cli/client/job_selection.hpp"
#include "cli/command.hpp"
#include "cli/output/machine_views.hpp"
#include "cli/output/output_choice.hpp"
#include "cli/output/terminal.hpp"

namespace troupe::cli {

namespace {

struct status_request {
  destination where;
  output_choice output;
  std::string type = "machine";
  std::vector<classad::expr> clauses;
  std::vector<classad::expr> sort_keys;
  std::int64_t limit = -1;
  bool claimed = false;
  bool compact = false;
  bool only_total = false;
};

/// A host also stands for its slots, with or without its domain.
classad::expr named_ads(const std::vector<std::string>& names) {
  std::vector<classad::expr> choices;
  for (const auto& name : names) {
    for (const char* attribute : {"Name", "Machine", R"(split(Machine ?: Name, ".")[0])"}) {
      choices.push_back(equals_text(attribute, name));
    }
  }
  return classad::any_of(choices);
}

void add_unsupported_status_flags(flags& line) {
  for (const char* spec :
       {"ma|ster", "col|lector", "ne|gotiator", "an|y", "ge|neric", "gr|id", "li|cense", "sto|rage",
        "def|rag", "subs|ystem", "acc|ounting", "ck|ptsrvr", "world", "mult|iple"}) {
    line.refuse(spec, "Troupe has ads of slots, queue servers and submitters");
  }
  for (const char* spec :
       {"se|rver", "stat|e", "gpu|s", "ab|sent", "of|fline", "brok|en", "heal|thy", "java", "vm", "cod",
        "lvm", "da|ta", "group|-by", "snap|shot", "annex-|name", "annex-|slots"}) {
    line.refuse(spec, "Troupe has no such view; use -af");
  }
  for (const char* spec : {"ad|s", "merge", "targ|et", "dir|ect"}) {
    line.refuse(spec, "Troupe asks only this node's collector");
  }
  line.ignore("e|xpert").ignore("stati|stics WHICH").ignore("dia|gnose");
}

status_request read_status_request(arguments words) {
  status_request request;
  flags line("troupe status [NAME]... [FLAG]...",
             "Shows the slots of the pool, or those of the named machines.",
             "troupe status -af:h Name State Cpus Memory");
  const auto type = [&](const char* chosen) { return [&, chosen](flag_reader&) { request.type = chosen; }; };
  const auto usual = [](flag_reader&) {};
  line.on("con|straint EXPR", "only the ads of which EXPR is true", [&](flag_reader& reader) {
    request.clauses.push_back(parse_argument("-constraint", reader.value()));
  });
  line.on("av|ail", "slots that can take a job", [&](flag_reader&) {
    request.clauses.push_back(classad::parse_expr(R"(State == "Unclaimed" && Cpus > 0 && Memory > 0)"));
  });
  line.on("cl|aimed", "slots in use, with their users; also -run", request.claimed);
  line.on("r|un", "", request.claimed);
  line.on("com|pact", "a line for each machine", request.compact);
  line.on("noco|mpact", "", [&](flag_reader&) { request.compact = false; });
  line.on("t|otal", "only the summary", request.only_total).on("totals", "", request.only_total);
  line.on("sc|hedd", "queue servers", type("schedd")).on("subm|itters", "users with jobs", type("submitter"));
  line.on("star|td", "", type("machine")).on("sl|ots", "", type("machine")).on("nat|ural", "", usual);
  line.on("so|rt EXPR", "order by EXPR; may be repeated",
          [&](flag_reader& reader) { request.sort_keys.push_back(parse_argument("-sort", reader.value())); });
  line.on("li|mit N", "at most N ads", [&](flag_reader& reader) { request.limit = reader.integer(); });
  request.where.add_to(line);
  request.output.add_to(line);
  line.with_common_flags();
  add_unsupported_status_flags(line);
  if (const auto names = line.parse(words); !names.empty()) request.clauses.push_back(named_ads(names));
  if (request.type != "machine" && (request.claimed || request.compact)) {
    throw input_error("-claimed, -run and -compact are for slots only");
  }
  if (request.claimed) request.clauses.push_back(equals_text("State", "Claimed"));
  return request;
}

view status_view(const status_request& request) {
  if (request.type == "schedd") return server_view();
  if (request.type == "submitter") return submitter_view();
  if (request.claimed) return claimed_view();
  return request.compact ? compact_view() : slot_view(std::time(nullptr));
}

std::string status_summary(const status_request& request, std::span<const classad::ad> ads) {
  if (request.type == "schedd") return server_summary(ads);
  return request.type == "submitter" ? submitter_summary(ads) : slot_summary(ads);
}

/// Numbers come before everything else.
bool sorts_before(const classad::value& a, const classad::value& b) {
  const auto left = a.as_real();
  const auto right = b.as_real();
  if (left && right) return *left < *right;
  return left || right ? left.has_value() : naturally_less(a.text(), b.text());
}

void sort_ads(std::vector<classad::ad>& ads, const std::vector<classad::expr>& keys) {
  std::vector<std::pair<std::vector<classad::value>, classad::ad>> keyed;
  keyed.reserve(ads.size());
  for (auto& each : ads) {
    auto& [values, shown] = keyed.emplace_back(std::vector<classad::value>(), std::move(each));
    for (const auto& key : keys) values.push_back(evaluate(key, shown));
  }
  std::ranges::stable_sort(keyed, [](const auto& a, const auto& b) {
    return std::ranges::lexicographical_compare(a.first, b.first, sorts_before);
  });
  for (std::size_t i = 0; i < ads.size(); ++i) ads[i] = std::move(keyed[i].second);
}

int run_status(arguments words) {
  const status_request request = read_status_request(words);
  const bool for_programs = request.output.is_custom() && !request.only_total;
  const auto shown =
      for_programs ? request.output.custom_listing() : request.output.table_of(status_view(request));
  auto sort_keys = request.sort_keys;
  for (const auto& key : reading({"Machine", "Name"})) sort_keys.push_back(key);

  auto projection = shown->attributes();
  for (const auto& readers : {sort_keys, reading({"DynamicSlot"}), slot_summary_reads()}) {
    for (const auto& reader : readers) {
      if (!projection.empty() && !add_references(projection, reader)) projection.clear();
    }
  }
  client gateway = connect(config::settings::load(), request.where);
  const auto constraint = request.clauses.empty() ? "" : to_string(classad::all_of(request.clauses));
  auto ads = gateway.machines(constraint, projection, request.type);
  sort_ads(ads, sort_keys);
  if (request.limit >= 0) ads.resize(std::min(ads.size(), static_cast<std::size_t>(request.limit)));
  if (ads.empty() && !for_programs) return 0;

  if (!request.only_total) {
    listing_printer printer(*shown);
    const bool hides_dynamic_slots = request.compact && !request.claimed;
    for (const auto& each : ads) {
      if (!hides_dynamic_slots || !each.boolean("DynamicSlot").value_or(false)) printer.add(each);
    }
    printer.finish();
  }
  if (!for_programs) write_output("\n" + status_summary(request, ads));
  return 0;
}

const registration status_command({"status", "condor_status", "Show the machines", run_status});

}  // namespace

}  // namespace troupe::cli
