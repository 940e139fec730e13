#include "cli/client/mirror_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "cli/output/terminal.hpp"
#include "cli/output/times.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/system/text.hpp"
#include "store/mirror/schema.hpp"

namespace troupe::cli {

namespace {

constexpr const char* mirror_knob = "MIRROR_DATABASE_URL";
constexpr std::chrono::minutes mirror_patience{5};
/// A live mirror writes every few seconds.
constexpr std::int64_t stale_after_seconds = 30;

/// Of two rows of one job, that of the server that was heard from last is believed. Pools that share a
/// database may have the same ids, but not the same GlobalJobId.
constexpr std::string_view mirrored_queue = R"(
SELECT {} FROM jobs j WHERE {} AND NOT EXISTS (
  SELECT FROM jobs o
  WHERE (o.cluster_id, o.proc_id, o.submitted) = (j.cluster_id, j.proc_id, j.submitted)
    AND array_position($1, o.server) < array_position($1, j.server)
    AND o.ad -> 'GlobalJobId' = j.ad -> 'GlobalJobId') {})";

[[noreturn]] void refuse_mirror(const std::exception& fault) {
  throw input_error(fmt::format("cannot read the mirror's database: {}", fault.what()));
}

std::string sql_array(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) {
    text += text.empty() ? "\"" : ",\"";
    for (const char c : item) text.append(c == '"' || c == '\\' ? 1 : 0, '\\').append(1, c);
    text += '"';
  }
  return '{' + text + '}';
}

/// A condition on `j`, whose values it adds to `values`.
std::string sql_selection(const job_query& query, std::vector<std::string>& values) {
  const auto bind = [&](std::string value) {
    values.push_back(std::move(value));
    return fmt::format("${}", values.size());
  };
  std::vector<std::string> whole_clusters, clusters, procs, choices;
  for (const std::string& id : query.ids) {
    const auto dot = id.find('.');
    (dot == std::string::npos ? whole_clusters : clusters).push_back(id.substr(0, dot));
    if (dot != std::string::npos) procs.push_back(id.substr(dot + 1));
  }
  if (!whole_clusters.empty())
    choices.push_back(fmt::format("j.cluster_id = ANY ({})", bind(sql_array(whole_clusters))));
  if (!clusters.empty()) {
    const std::string cluster_list = bind(sql_array(clusters));
    choices.push_back(
        fmt::format("j.cluster_id = ANY ({0}::integer[]) AND "
                    "(j.cluster_id, j.proc_id) IN (SELECT * FROM unnest({0}::integer[], {1}::integer[]))",
                    cluster_list, bind(sql_array(procs))));
  }
  // One test for each, since an index gives its order only for a plain `=`.
  for (const std::string& owner : query.owners) {
    choices.push_back("j.owner = " + bind(owner));
    if (const auto at = owner.rfind('@'); at != std::string::npos) {
      const std::string account = bind(owner.substr(0, at));
      choices.push_back(
          fmt::format("j.owner = {} AND lower(j.ad ->> 'User') = lower({})", account, bind(owner)));
    }
  }
  if (choices.empty()) choices.emplace_back("true");
  return fmt::format("j.server = ANY ($1::text[]) AND ({})", fmt::join(choices, " OR "));
}

bool names_mirrored_server(std::string_view wanted, std::string_view name) {
  const auto at = name.find('@');
  return wanted.empty() || iequals(wanted, name.substr(0, at)) || iequals(wanted, name.substr(at + 1));
}

std::string freshness_line(const std::string& server, std::optional<std::int64_t> as_of, std::int64_t age) {
  if (!as_of)
    return fmt::format("From the mirror of {}, whose first copy is not complete\n", printable(server));
  return fmt::format("From the mirror of {}, as of {} ({} s ago){}\n", printable(server),
                     format_timestamp(*as_of), std::max<std::int64_t>(age, 0),
                     age > stale_after_seconds ? "; the server is down or its mirror is behind" : "");
}

}  // namespace

mirror_source::mirror_source(const config::settings& settings, const std::string& server) {
  if (!settings.defined(mirror_knob))
    throw input_error(fmt::format("--mirror needs {} in the configuration", mirror_knob));
  store::postgres_url url(settings.string(mirror_knob), mirror_knob);
  try {
    database_.emplace(std::move(url), mirror_patience);
    database_->run_script("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL jit = off");
    store::check_mirror_schema(*database_);
  } catch (const std::runtime_error& fault) {
    refuse_mirror(fault);
  }
  choose_servers(server);
}

void mirror_source::choose_servers(const std::string& wanted) {
  const auto known =
      ask("SELECT server, date_part('epoch', current_as_of)::bigint, date_part('epoch', lag)::bigint "
          "FROM mirror_lag ORDER BY current_as_of DESC NULLS LAST, server");
  const bool exact = std::ranges::any_of(known, [&](const auto& row) { return iequals(row[0], wanted); });
  for (const auto& row : known) {
    if (exact ? !iequals(row[0], wanted) : !names_mirrored_server(wanted, row[0])) continue;
    servers_.push_back(row[0]);
    freshness_ += freshness_line(row[0], to_integer(row[1]), to_integer(row[2]).value_or(0));
  }
  if (servers_.empty()) {
    throw input_error(wanted.empty()
                          ? "no queue server has written to the mirror yet"
                          : fmt::format("the mirror has no queue server named {}", printable(wanted)));
  }
}

void mirror_source::queue(const job_query& query, const ad_visitor& visit) {
  list(fmt::format(mirrored_queue, "ad", "{}", "ORDER BY cluster_id, proc_id"), query, visit);
}

void mirror_source::history(const job_query& query, const ad_visitor& visit) {
  list("SELECT ad FROM history j WHERE {} ORDER BY ended DESC, number DESC", query, visit);
}

/// SQL picks by id and owner. A constraint is a ClassAd expression, so it is evaluated here.
void mirror_source::list(std::string_view statement, const job_query& query, const ad_visitor& visit) {
  const classad::expr constraint =
      query.constraint.empty() ? classad::expr(true) : classad::parse_expr(query.constraint);
  const std::vector<classad::name> projection(query.projection.begin(), query.projection.end());
  std::vector<std::string> values{sql_array(servers_)};
  const std::string selection = sql_selection(query, values);
  ask("DECLARE listing NO SCROLL CURSOR FOR " + fmt::format(fmt::runtime(statement), selection), values);

  std::int64_t left = query.limit.value_or(std::numeric_limits<std::int64_t>::max());
  for (int count = 50; left > 0; count = 1000) {
    const auto rows = ask(fmt::format("FETCH {} FROM listing", count));
    for (auto row = rows.begin(); row != rows.end() && left > 0; ++row) {
      const classad::ad job = classad::parse_json_ad(row->front());
      if (!evaluate(constraint, job).is_true()) continue;
      left = visit(projection.empty() ? job : job.projected(projection)) ? left - 1 : 0;
    }
    if (std::ssize(rows) < count) break;
  }
  ask("CLOSE listing");
}

queue_totals mirror_source::totals(const std::string& user) {
  constexpr std::array by_status{&job_counts::idle, &job_counts::running, &job_counts::removed,
                                 &job_counts::completed, &job_counts::held};
  queue_totals counted;
  for (const auto& row :
       ask(fmt::format(mirrored_queue, "status, count(*), count(*) FILTER (WHERE owner = $2)",
                       "j.server = ANY ($1::text[]) AND status BETWEEN 1 AND 5", "GROUP BY status"),
           {sql_array(servers_), user})) {
    const auto count = by_status.at(std::stoul(row[0]) - 1);
    counted.all.*count = std::stoll(row[1]);
    counted.mine.*count = std::stoll(row[2]);
  }
  return counted;
}

std::vector<store::postgres::row> mirror_source::ask(const std::string& statement,
                                                     const std::vector<std::string>& values) {
  try {
    return database_->query(statement, values);
  } catch (const std::runtime_error& fault) {
    refuse_mirror(fault);
  }
}

}  // namespace troupe::cli
