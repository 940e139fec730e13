#include "actors/gateway/requests.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "actors/gateway/json_object.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {
namespace {

constexpr std::int64_t largest_int = std::numeric_limits<int>::max();
constexpr std::int64_t smallest_int = std::numeric_limits<int>::min();
constexpr std::int64_t largest_page = 50'000;
constexpr std::size_t longest_idempotency_key = 256;
constexpr std::size_t longest_reason = 4096;

const key_list action_words{"hold", "release",         "remove", "force_remove",
                            "edit", "adjust_priority", "vacate", "vacate_fast"};

/// An empty parameter counts as absent.
std::optional<std::string_view> parameter(const net::query_map& query, std::string_view name) {
  const auto found =
      std::find_if(query.begin(), query.end(), [&](const auto& each) { return iequals(each.first, name); });
  if (found == query.end() || trim(found->second).empty()) return std::nullopt;
  return trim(found->second);
}

std::vector<std::string> list_parameter(const net::query_map& query, std::string_view name) {
  return split_list(parameter(query, name).value_or(""));
}

std::optional<classad::expr> parse_constraint(std::optional<std::string_view> text) {
  if (!text) return std::nullopt;
  try {
    return classad::parse_expr(*text);
  } catch (const input_error& error) {
    throw input_error(fmt::format("cannot read the constraint: {}", error.what()));
  }
}

projection read_projection(const net::query_map& query) {
  const auto words = list_parameter(query, "projection");
  return {words.begin(), words.end()};
}

std::string command_text(const classad::attribute& command) {
  const classad::value* given = command.expr.literal();
  switch (given ? given->type() : classad::value_type::undefined) {
    case classad::value_type::string:
      return std::string(given->text());
    case classad::value_type::real:
      return fmt::format("{}", *given->as_real());
    case classad::value_type::integer:
    case classad::value_type::boolean:
      return to_string(*given);
    default:
      throw input_error(fmt::format("\"{}\" must be a string, a number or a boolean", command.name.text()));
  }
}

/// Sorted, because JSON's objects have no order and an ad's differs from process to process.
submit::assignments to_assignments(const classad::ad& object) {
  submit::assignments pairs;
  for (const auto& member : object) pairs.emplace_back(member.name.text(), command_text(member));
  std::sort(pairs.begin(), pairs.end());
  return pairs;
}

submit::submit_form read_form(const json_object& body) {
  body.allow_only({"submit", "items", "queue"});
  submit::submit_form form{.commands = to_assignments(*body.object("submit")),
                           .count = body.integer("queue", 1, largest_int).value_or(1)};
  if (const auto items = body.objects("items")) {
    if (items->empty()) throw input_error("\"items\" is empty, so there is no job to queue");
    form.items.emplace();
    for (const classad::ad& item : *items) form.items->push_back(to_assignments(item));
  }
  return form;
}

submit::submission read_ads(const json_object& body) {
  body.allow_only({"cluster_ad", "jobs", "cluster"});
  auto jobs = body.objects("jobs");
  if (!jobs || jobs->empty()) throw input_error("\"jobs\" must hold an object for each job");
  return {*body.object("cluster_ad"), std::move(*jobs), body.integer("cluster", 1, largest_int)};
}

job_selector read_selector(const json_object& selector) {
  selector.allow_only({"id", "owner", "constraint"});
  // Read as absent, a script's unset variable would select every job.
  if (selector.holds_null()) throw input_error("a selector's key is null; leave it out to select every job");
  const auto id = selector.text("id");
  return {id ? std::optional(parse_id(*id)) : std::nullopt, selector.text("owner"),
          parse_constraint(selector.text("constraint"))};
}

change_jobs read_details(job_action action, const json_object& body) {
  change_jobs change{
      .action = action,
      .reason = body.text("reason").value_or(""),
      .subcode = static_cast<int>(body.integer("subcode", smallest_int, largest_int).value_or(0)),
      .attributes = body.object("attributes").value_or(classad::ad()),
      .amount = body.integer("by", smallest_int, largest_int).value_or(0)};
  if (change.reason.size() > longest_reason)
    throw input_error(fmt::format("\"reason\" is longer than {} bytes", longest_reason));
  if (change.subcode != 0 && action != job_action::hold) throw input_error("only hold takes \"subcode\"");
  if (change.attributes.empty() == (action == job_action::edit)) {
    throw input_error("edit needs \"attributes\", and no other action takes them");
  }
  if (action == job_action::adjust_priority ? !body.has("by") : change.amount != 0) {
    throw input_error("adjust_priority needs \"by\", and no other action takes it");
  }
  return change;
}

}  // namespace

id_pattern parse_id(std::string_view text) {
  const auto part = [text](std::string_view digits) {
    const auto number = to_integer(digits);
    if (number >= 0 && number <= largest_int) return static_cast<int>(*number);
    throw input_error(fmt::format("\"{:.100}\" is not a job's id, such as 12 or 12.0", text));
  };
  const auto dot = text.find('.');
  if (dot == std::string_view::npos) return {part(text)};
  return {part(text.substr(0, dot)), part(text.substr(dot + 1))};
}

std::string id_text(const id_pattern& id) {
  return id.proc ? fmt::format("{}.{}", id.cluster, *id.proc) : std::to_string(id.cluster);
}

job_id parse_one_job(std::string_view text) {
  const id_pattern id = parse_id(text);
  if (!id.proc) throw input_error(fmt::format("name one job, as in {}.0", id.cluster));
  return {id.cluster, *id.proc};
}

job_query read_job_query(const net::query_map& query, job_source source) {
  job_query read{{.source = source,
                  .owners = list_parameter(query, "owners"),
                  .constraint = parse_constraint(parameter(query, "constraint")),
                  .after = read_position(query)},
                 read_projection(query)};
  for (const std::string& id : list_parameter(query, "ids")) read.search.ids.push_back(parse_id(id));
  if (const auto limit = parameter(query, "limit")) {
    read.search.limit = static_cast<std::size_t>(bounded(to_integer(*limit), "limit", 1, largest_page));
  }
  read.search.whole_ads = read.shown.empty() ||
                          std::count(read.shown.begin(), read.shown.end(), classad::name("GlobalJobId")) > 0;
  return read;
}

machine_query read_machine_query(const net::query_map& query) {
  const auto type = parameter(query, "type").value_or("machine");
  return {{choose<ad_type>(type, {"machine", "schedd", "submitter"}, "type")},
          parse_constraint(parameter(query, "constraint")),
          read_projection(query)};
}

std::optional<std::uint64_t> read_position(const net::query_map& query) {
  const auto text = parameter(query, "after");
  if (!text) return std::nullopt;
  std::uint64_t position = 0;
  const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), position);
  if (error == std::errc() && end == text->data() + text->size()) return position;
  throw input_error("\"after\" must be a page's \"next\" or an event's \"seq\"");
}

std::variant<submit::submit_form, submit::submission> read_submission(std::string_view body) {
  const auto object = json_object::parse(body);
  if (object.has("submit")) return read_form(object);
  if (object.has("cluster_ad")) return read_ads(object);
  object.allow_only({"submit", "items", "queue", "cluster_ad", "jobs", "cluster"});
  throw input_error("the body needs \"submit\" or \"cluster_ad\"");
}

std::string read_idempotency_key(const net::header_map& headers) {
  const auto found = headers.find("Idempotency-Key");
  if (found == headers.end()) return {};
  if (found->second.size() <= longest_idempotency_key) return found->second;
  throw input_error(fmt::format("the Idempotency-Key is longer than {} bytes", longest_idempotency_key));
}

std::vector<job_selector> read_selectors(const json_object& body) {
  std::vector<job_selector> select;
  for (const classad::ad& selector : body.objects("select").value_or(std::vector<classad::ad>()))
    select.push_back(read_selector(json_object(selector)));
  return select;
}

std::string_view action_word(job_action action) {
  return action_words.begin()[static_cast<std::size_t>(action)];
}

change_jobs read_change(std::string_view body) {
  const auto object = json_object::parse(body);
  object.allow_only({"action", "select", "reason", "subcode", "attributes", "by"});
  const auto word = object.text("action");
  std::vector<job_selector> select = read_selectors(object);
  if (!word || select.empty()) throw input_error("the body needs \"action\", and a selector in \"select\"");
  change_jobs change = read_details(choose<job_action>(*word, action_words, "action"), object);
  change.select = std::move(select);
  return change;
}

change_jobs read_short_change(job_action action, std::string_view id, std::string_view body) {
  const auto object = json_object::parse(body);
  object.allow_only({"reason", "subcode", "attributes"});
  change_jobs change = read_details(action, object);
  change.select.push_back({.id = parse_id(id)});
  return change;
}

std::chrono::seconds read_token_lifetime(std::string_view body) {
  constexpr std::int64_t day = 24 * 60 * 60;
  const auto object = json_object::parse(body);
  object.allow_only({"lifetime"});
  return std::chrono::seconds(object.integer("lifetime", 1, 3650 * day).value_or(day));
}

}  // namespace troupe::actors::gateway
