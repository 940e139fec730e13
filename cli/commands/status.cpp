#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "cli/client/destination.hpp"
#include "cli/client/job_selection.hpp"
#include "cli/command.hpp"
#include "cli/output/machine_views.hpp"
#include "cli/output/output_choice.hpp"
#include "cli/output/terminal.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

struct status_request {
  destination where;
  output_choice output;
  /// A MyType, or empty for all.
  std::string type = "Machine";
  std::vector<classad::expr> clauses;
  std::vector<classad::expr> sort_keys;
  std::int64_t limit = -1;
  bool claimed = false;
  bool compact = false;
  bool gpus = false;
  bool resources = false;
  bool states = false;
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
  for (const char* spec : {"def|rag", "acc|ounting", "world", "mult|iple"}) {
    line.refuse(spec, "Troupe's collector has no such ads");
  }
  for (const char* spec : {"ab|sent", "of|fline", "brok|en", "heal|thy", "java", "vm", "cod", "lvm", "da|ta",
                           "group|-by", "snap|shot", "annex", "annex-|name", "annex-|slots"}) {
    line.refuse(spec, "Troupe has no such view; use -af");
  }
  for (const char* spec : {"ad|s", "merge", "targ|et", "dir|ect"}) {
    line.refuse(spec, "Troupe asks only this node's collector");
  }
  line.ignore("e|xpert").ignore("stati|stics WHICH").ignore("dia|gnose");
}

void add_ad_type_flags(flags& line, status_request& request) {
  const auto type = [&](const char* chosen) { return [&, chosen](flag_reader&) { request.type = chosen; }; };
  line.on("sc|hedd", "queue servers", type("Scheduler"))
      .on("subm|itters", "users with jobs", type("Submitter"));
  line.on("star|td", "", type("Machine")).on("sl|ots", "", type("Machine"));
  line.on("ma|ster", "nodes", type("DaemonMaster")).on("col|lector", "collectors", type("Collector"));
  line.on("ne|gotiator", "negotiators", type("Negotiator")).on("an|y", "ads of every type", type(""));
  line.on("gr|id", "", type("Grid")).on("lic|ense", "", type("License")).on("sto|rage", "", type("Storage"));
  line.on("ck|ptsrvr", "", type("CkptServer"));
  line.on("ge|neric", "ads of the types that only 'troupe advertise' posts", [&](flag_reader&) {
    request.type.clear();
    request.clauses.push_back(classad::parse_expr(
        R"(!stringListIMember(MyType, "Machine Scheduler Submitter DaemonMaster Collector Negotiator"))"));
  });
  line.on("subs|ystem TYPE", "ads whose MyType is TYPE", [&](flag_reader& reader) {
    request.type = reader.value();
    constexpr std::pair<const char*, const char*> of_role[] = {
        {"startd", "Machine"}, {"schedd", "Scheduler"}, {"master", "DaemonMaster"}};
    for (const auto& [role, its_type] : of_role) {
      if (iequals(request.type, role)) request.type = its_type;
    }
  });
}

status_request read_status_request(arguments words) {
  status_request request;
  flags line("troupe status [NAME]... [FLAG]...",
             "Shows the slots of the pool, or those of the named machines.",
             "troupe status -af:h Name State Cpus Memory");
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
  line.on("se|rver", "the slots' resources", request.resources).on("nat|ural", "", usual);
  line.on("stat|e", "how long the slots have been in their states", request.states);
  line.on("gpu|s", "the slots that have GPUs; with -compact, their machines", request.gpus);
  add_ad_type_flags(line, request);
  line.on("so|rt EXPR", "order by EXPR; may be repeated",
          [&](flag_reader& reader) { request.sort_keys.push_back(parse_argument("-sort", reader.value())); });
  line.on("li|mit N", "at most N ads", [&](flag_reader& reader) { request.limit = reader.integer(); });
  request.where.add_with_global_to(line);
  request.output.add_to(line);
  line.with_common_flags();
  add_unsupported_status_flags(line);
  if (const auto names = line.parse(words); !names.empty()) request.clauses.push_back(named_ads(names));
  if (request.type != "Machine" &&
      (request.claimed || request.compact || request.resources || request.states || request.gpus)) {
    throw input_error("-claimed, -run, -compact, -server, -state and -gpus are for slots only");
  }
  if (request.claimed) request.clauses.push_back(equals_text("State", "Claimed"));
  if (request.gpus)
    request.clauses.push_back(
        classad::parse_expr("TotalSlotGPUs > 0 || OfflineGPUs =!= undefined && PartitionableSlot"));
  return request;
}

view status_view(const status_request& request) {
  const std::int64_t now = std::time(nullptr);
  if (request.type == "Scheduler") return server_view();
  if (request.type == "Submitter") return submitter_view();
  if (request.type == "DaemonMaster" || request.type == "Collector" || request.type == "Negotiator")
    return node_view(now);
  if (request.type != "Machine") return any_view();
  if (request.gpus) return gpu_view(request.compact);
  if (request.claimed) return claimed_view();
  if (request.compact) return compact_view();
  if (request.resources) return resource_view();
  return request.states ? state_view(now) : slot_view(now);
}

std::string status_summary(const status_request& request, std::span<const classad::ad> ads) {
  if (request.type == "Scheduler") return "\n" + server_summary(ads);
  if (request.type == "Submitter") return "\n" + submitter_summary(ads);
  if (request.type == "Machine") return "\n" + slot_summary(ads);
  return request.only_total ? fmt::format("Total: {}\n", ads.size()) : "";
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

std::vector<classad::ad> fetch_ads(client& gateway, const std::string& type, const std::string& constraint,
                                   const std::vector<std::string>& projection) {
  for (const auto& [my_type, word] :
       {std::pair{"Machine", "machine"}, {"Scheduler", "schedd"}, {"Submitter", "submitter"}}) {
    if (type == my_type) return gateway.machines(constraint, projection, word);
  }
  net::request message{.path = "/v1/ads", .query = {{"type", type}}};
  if (!constraint.empty()) message.query["constraint"] = constraint;
  if (!projection.empty()) message.query["projection"] = fmt::to_string(fmt::join(projection, ","));
  return nested_ads(gateway.request(message), "machines");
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
  std::vector<classad::expr> clauses = request.clauses;
  if (!request.where.name.empty() && (request.type == "Scheduler" || request.type == "Submitter"))
    clauses.push_back(
        equals_text(request.type == "Scheduler" ? "Name" : "ScheddName", gateway.server().name));
  const auto constraint = clauses.empty() ? "" : to_string(classad::all_of(clauses));
  auto ads = fetch_ads(gateway, request.type, constraint, projection);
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
  if (!for_programs) write_output(status_summary(request, ads));
  return 0;
}

const registration status_command({"status", "condor_status", "Show the machines", run_status});

}  // namespace

}  // namespace troupe::cli
