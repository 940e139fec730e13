#include "cli/explanation.hpp"

#include <fmt/format.h>

#include <map>

#include "actors/protocol/attributes.hpp"
#include "cli/client/reply.hpp"
#include "cli/output/terminal.hpp"
#include "runtime/classad/codec.hpp"

namespace troupe::cli {

namespace {

/// Jobs of one cluster that agree on these, and on what machines read, wait for the same reason.
std::vector<classad::name> telling_attributes(client& gateway) {
  namespace attr = actors::attr;
  std::vector<classad::name> telling{attr::cluster_id,   attr::job_status,       attr::hold_reason,
                                     attr::requirements, attr::request_cpus,     attr::request_memory,
                                     attr::request_disk, attr::accounting_group, "ConcurrencyLimits",
                                     attr::awaits_turn};
  for (const classad::ad& machine : gateway.machines("DynamicSlot =!= true")) {
    for (const classad::name& read : closure_of(machine, std::array{attr::requirements}).target) {
      if (std::ranges::find(telling, read) == telling.end()) telling.push_back(read);
    }
  }
  return telling;
}

}  // namespace

std::vector<std::string> texts_of(const classad::ad& reply, const classad::name& key) {
  const classad::value list = reply.evaluate(key);
  if (!list.as_list()) refuse_reply(key.text());
  std::vector<std::string> texts;
  for (const classad::expr& item : *list.as_list()) texts.push_back(evaluate(item).as_string().value_or(""));
  return texts;
}

std::string explanation::text(std::int64_t alike) const {
  std::string lines = fmt::format(
      "{}{}: {}\n", job, alike > 0 ? fmt::format(" and {} more like it", alike) : "", printable(summary));
  for (const std::string& line : evidence) lines += fmt::format("  {}\n", printable(line));
  if (!remedy.empty()) lines += printable(remedy) + '\n';
  return lines;
}

explanation ask_why(client& gateway, const std::string& id) {
  const classad::ad reply = gateway.request({.path = fmt::format("/v1/jobs/{}/why", id)});
  return {required_string(reply, "job"),     required_string(reply, "state"),
          required_string(reply, "summary"), texts_of(reply, "evidence"),
          required_string(reply, "remedy"),  reply.boolean("stuck").value_or(false)};
}

bool explain_queue(client& gateway, job_query query) {
  namespace attr = actors::attr;
  const std::vector<classad::name> telling = telling_attributes(gateway);
  query.projection = {attr::proc_id.text()};
  for (const classad::name& each : telling) query.projection.push_back(each.text());

  std::vector<std::pair<std::string, std::int64_t>> kinds;
  std::map<std::string, std::size_t> places;
  gateway.queue(query, [&](const classad::ad& job) {
    std::string key;
    classad::append_msgpack(key, job.projected(closure_of(job, telling).own));
    const auto [place, is_new] = places.try_emplace(std::move(key), kinds.size());
    if (is_new) {
      kinds.emplace_back(
          fmt::format("{}.{}", required_integer(job, attr::cluster_id), required_integer(job, attr::proc_id)),
          0);
    } else {
      ++kinds[place->second].second;
    }
    return true;
  });
  const char* separator = "";
  for (const auto& [id, alike] : kinds)
    write_output(std::exchange(separator, "\n") + ask_why(gateway, id).text(alike));
  return !kinds.empty();
}

}  // namespace troupe::cli
