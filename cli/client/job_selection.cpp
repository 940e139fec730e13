#include "cli/client/job_selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "cli/output/field.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

classad::expr id_expression(std::string_view id) {
  const auto dot = id.find('.');
  if (dot == std::string_view::npos) return classad::parse_expr(fmt::format("ClusterId == {}", id));
  return classad::parse_expr(
      fmt::format("ClusterId == {} && ProcId == {}", id.substr(0, dot), id.substr(dot + 1)));
}

/// As a gateway reads a user's name: the account's letter case counts, and a domain's does not.
classad::expr owner_expression(std::string_view user) {
  const auto quoted = [](std::string_view text) { return to_string(classad::value(text)); };
  std::string test = "Owner is " + quoted(user);
  if (const auto at = user.rfind('@'); at != std::string_view::npos)
    test += fmt::format(" || Owner is {} && User == {}", quoted(user.substr(0, at)), quoted(user));
  return classad::parse_expr(test);
}

}  // namespace

bool looks_like_id(std::string_view word) {
  return word.find_first_not_of("0123456789.") == std::string_view::npos;
}

bool names_one_job(std::string_view id) {
  return id.find('.') != std::string_view::npos;
}

std::string one_job_in(const std::string& word) {
  job_selection named;
  named.add_id(word);
  return named.ids.front() + (names_one_job(named.ids.front()) ? "" : ".0");
}

classad::expr equals_text(std::string_view attribute, std::string_view text) {
  return classad::parse_expr(fmt::format("{} == {}", attribute, to_string(classad::value(text))));
}

void job_selection::add(const std::string& word) {
  // An empty word counts as an id, and a bad one: an unset shell variable must never select every job.
  if (looks_like_id(word)) {
    add_id(word);
  } else if (word.find_first_of(", \t\r\n") != std::string::npos) {
    throw input_error(
        fmt::format("'{}' is neither a job's id nor a user. Give each as a word of its own.", word));
  } else if (seen_.insert(word).second) {
    owners.push_back(word);
  }
}

void job_selection::add_id(const std::string& word) {
  const std::string_view text = word;
  const auto dot = std::min(text.find('.'), text.size());
  const bool has_proc = dot + 1 < text.size();  // "12." is how condor_submit ends its sentence.
  const auto cluster = to_integer(text.substr(0, dot)).value_or(-1);
  const auto proc = has_proc ? to_integer(text.substr(dot + 1)).value_or(-1) : 0;
  if (cluster < 1 || proc < 0 || std::max(cluster, proc) > std::numeric_limits<int>::max()) {
    throw input_error(fmt::format("'{}' is not a job's id, which is CLUSTER or CLUSTER.PROC", word));
  }
  auto id = has_proc ? fmt::format("{}.{}", cluster, proc) : std::to_string(cluster);
  if (seen_.insert(id).second) ids.push_back(std::move(id));
}

void job_selection::add_to(flags& line) {
  line.on("c|onstraint EXPR", "only the jobs of which EXPR is true",
          [this](flag_reader& reader) { clauses.push_back(parse_argument("-constraint", reader.value())); });
}

std::string job_selection::constraint() const {
  return clauses.empty() ? "" : to_string(classad::all_of(clauses));
}

job_query job_selection::query() const {
  return {.ids = ids, .owners = owners, .constraint = constraint(), .projection = {}, .limit = {}};
}

std::vector<job_selector> job_selection::selectors() const {
  const std::string shared = constraint();
  if (!names_jobs()) return {{"", "", shared}};
  std::vector<job_selector> each;
  each.reserve(ids.size() + owners.size());
  for (const auto& id : ids) each.push_back({id, "", shared});
  for (const auto& owner : owners) each.push_back({"", owner, shared});
  return each;
}

classad::expr job_selection::as_expression() const {
  std::vector<classad::expr> named;
  named.reserve(ids.size() + owners.size());
  for (const auto& id : ids) named.push_back(id_expression(id));
  for (const auto& owner : owners) named.push_back(owner_expression(owner));
  auto all = clauses;
  if (!named.empty()) all.push_back(classad::any_of(named));
  return classad::all_of(all);
}

}  // namespace troupe::cli
