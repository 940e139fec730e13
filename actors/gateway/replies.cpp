#include "actors/gateway/replies.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/classad/json.hpp"

namespace troupe::actors::gateway {
namespace {

using net::json_string;

int status_of(refusal::kind why) {
  switch (why) {
    case refusal::kind::invalid:
      return 400;
    case refusal::kind::forbidden:
      return 403;
    case refusal::kind::not_found:
      return 404;
    case refusal::kind::conflict:
      return 409;
    case refusal::kind::too_large:
      return 413;
    case refusal::kind::unavailable:
      return 503;
  }
  return 500;
}

const classad::ad& ad_in(const classad::ad& ad) {
  return ad;
}

const classad::ad& ad_in(const std::shared_ptr<const classad::ad>& ad) {
  return *ad;
}

/// `{"KEY":[AD,...]`, still open.
template <class Ad>
std::string open_ad_list(std::string_view key, const std::vector<Ad>& ads, const projection& shown) {
  std::string out = fmt::format("{{\"{}\":[", key);
  const char* separator = "";
  for (const auto& each : ads) {
    out += std::exchange(separator, ",\n");
    append_projected(out, ad_in(each), shown);
  }
  out += ']';
  return out;
}

std::string totals_text(const job_totals& totals) {
  return fmt::format(R"({{"idle":{},"running":{},"removed":{},"completed":{},"held":{}}})", totals.idle,
                     totals.running, totals.removed, totals.completed, totals.held);
}

/// These two give a further member of an object, or nothing.
std::string shared_member(const std::vector<int>& clusters) {
  return clusters.empty() ? "" : fmt::format(R"(,"shared":[{}])", fmt::join(clusters, ","));
}

std::string missing_member(const std::vector<missing_server>& missing) {
  std::vector<std::string> rows;
  rows.reserve(missing.size());
  for (const missing_server& each : missing)
    rows.push_back(
        fmt::format(R"({{"server":{},"error":{}}})", json_string(each.name), json_string(each.cause)));
  return rows.empty() ? "" : fmt::format(R"(,"missing":[{}])", fmt::join(rows, ","));
}

}  // namespace

std::string json_texts(const std::vector<std::string>& texts) {
  std::vector<std::string> quoted;
  std::ranges::transform(texts, std::back_inserter(quoted), json_string);
  return fmt::format("[{}]", fmt::join(quoted, ","));
}

void append_projected(std::string& out, const classad::ad& source, const projection& shown) {
  if (shown.empty()) return classad::append_json(out, source);
  classad::append_json(out, source, classad::closure_of(source, shown).own);
}

net::response missing_reply(const std::vector<missing_server>& missing) {
  std::string causes;
  for (const missing_server& each : missing) causes += (causes.empty() ? "" : "; ") + each.cause;
  return {std::ranges::any_of(missing, &missing_server::may_have_acted) ? 504 : 502,
          fmt::format("{{\"error\":{}{}}}\n", json_string("some of the jobs may be out of reach: " + causes),
                      missing_member(missing))};
}

net::response refusal_reply(const refusal& refused) {
  return net::error_response(status_of(refused.why), refused.cause);
}

net::response submitted_reply(const jobs_submitted& done, std::span<const std::string> warnings) {
  std::string out = fmt::format(R"({{"cluster":{},"count":{})", done.cluster, done.count);
  std::vector<std::string> all(warnings.begin(), warnings.end());
  all.insert(all.end(), done.warnings.begin(), done.warnings.end());
  if (!all.empty()) out += R"(,"warnings":)" + json_texts(all);
  return {201, out + "}\n"};
}

net::response totals_reply(const queue_summary& summary) {
  return {200,
          fmt::format("{{\"all\":{},\"mine\":{}}}\n", totals_text(summary.all), totals_text(summary.mine))};
}

net::response job_reply(const classad::ad& job, const projection& shown) {
  std::string out;
  append_projected(out, job, shown);
  return {200, out + '\n'};
}

net::response page_reply(const jobs_found& page, const projection& shown) {
  // The cursor is a string because many readers of JSON round numbers of 64 bits.
  const auto next = page.next ? json_string(std::to_string(*page.next)) : "null";
  return {200, open_ad_list("jobs", page.jobs, shown) + ",\"next\":" + next +
                   shared_member(page.shared_clusters) + "}\n"};
}

net::response page_reply(const merged_page& page, const projection& shown,
                         const std::vector<missing_server>& missing) {
  const auto next = page.next ? json_string(*page.next) : "null";
  return {200,
          open_ad_list("jobs", page.jobs, shown) + ",\"next\":" + next + missing_member(missing) + "}\n"};
}

net::response changes_reply(const jobs_changed& done, const std::vector<missing_server>& missing) {
  const auto is_empty = [](const change_count& count) { return count.matched + count.moving == 0; };
  if (!missing.empty() && std::ranges::all_of(done.results, is_empty)) return missing_reply(missing);
  std::vector<std::string> results;
  results.reserve(done.results.size());
  for (const auto& [matched, changed, denied, moving] : done.results) {
    results.push_back(fmt::format(R"({{"matched":{},"changed":{},"denied":{}{}}})", matched, changed, denied,
                                  moving > 0 ? fmt::format(R"(,"moving":{})", moving) : ""));
  }
  return {200, fmt::format("{{\"results\":[{}]{}{}}}\n", fmt::join(results, ","),
                           shared_member(done.shared_clusters), missing_member(missing))};
}

jobs_changed read_changes(std::string_view body) {
  const classad::ad reply = classad::parse_json_ad(body);
  const std::set<int> shared = shared_clusters_in(reply);
  jobs_changed done{{}, {shared.begin(), shared.end()}};
  for (const classad::ad& each : classad::nested_ads(reply, "results")) {
    const auto count = [&](const char* key) { return each.integer(key).value_or(0); };
    done.results.push_back({count("matched"), count("changed"), count("denied"), count("moving")});
  }
  return done;
}

std::set<int> shared_clusters_in(const classad::ad& reply) {
  std::set<int> clusters;
  if (const classad::value listed = reply.evaluate("shared"); listed.as_list()) {
    for (const classad::expr& each : *listed.as_list())
      clusters.insert(static_cast<int>(evaluate(each).as_integer().value_or(0)));
  }
  return clusters;
}

net::response short_change_reply(const jobs_changed& done, std::string_view id,
                                 const std::vector<missing_server>& missing) {
  const change_count& result = done.results.at(0);
  if (result.changed > 0) return changes_reply(done, missing);
  if (result.moving > 0)
    return net::error_response(409, fmt::format("job {} is on its way to another server", id));
  if (!missing.empty()) return missing_reply(missing);
  if (result.matched == 0) return net::error_response(404, fmt::format("the queue holds no job {}", id));
  if (result.denied > 0) return net::error_response(403, fmt::format("job {} belongs to another user", id));
  return net::error_response(409, fmt::format("the state of job {} does not allow that", id));
}

std::string event_text(const feed_event& event) {
  auto out = fmt::format(R"({{"seq":{},"time":{},"job":"{}","owner":{},"event":"{}")", event.seq, event.time,
                         to_string(event.job), json_string(event.owner), to_string(event.kind));
  if (event.kind == event_kind::terminated || event.kind == event_kind::requeued) {
    out += fmt::format(R"(,"{}":{})", event.by_signal ? "signal" : "exit_code", event.code);
  }
  if (!event.reason.empty()) out += R"(,"reason":)" + json_string(event.reason);
  return out + '}';
}

std::string behind_text(std::uint64_t oldest) {
  return fmt::format(R"({{"event":"behind","oldest":{0},"error":"events before {0} are no longer kept"}})",
                     oldest);
}

std::string feed_error_text(std::string_view cause) {
  return fmt::format(R"({{"event":"error","error":{}}})", json_string(cause));
}

// The object is not parsed: its text may be another node's, which a ClassAd's reader could take for an
// expression.
std::string error_event_text(const net::response& refused) {
  const std::string_view object = trim(refused.body);
  if (!object.starts_with(R"({"error":)")) return feed_error_text(fmt::format("status {}", refused.status));
  return fmt::format(R"({{"event":"error",{})", object.substr(1));
}

}  // namespace troupe::actors::gateway
