#include "cli/client/pool_action.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

/// Does the part of `action` whose selectors are `wanted`.
void act_at(client& server, job_action action, const std::function<bool(const job_selector&)>& wanted,
            pool_action& done) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < action.select.size(); ++i) {
    if (wanted(action.select[i])) places.push_back(i);
  }
  if (places.empty()) return;
  std::erase_if(action.select, std::not_fn(wanted));
  const action_outcome outcome = server.attempt(action);
  for (std::size_t i = 0; i < places.size(); ++i) {
    done.results[places[i]] += outcome.results[i];
    if (outcome.results[i].matched > 0) done.queues_are_empty = false;
  }
  for (const std::string& cause : outcome.missing) {
    done.troubles += fmt::format("Some of the jobs may be out of reach: {}\n", one_line(cause));
    done.lacks_servers = true;
  }
  done.queues_are_empty = done.queues_are_empty && server.totals().all.total() == 0;
}

}  // namespace

pool_action act_in_pool(const config::settings& settings, const destination& where,
                        const job_action& action) {
  const auto has_id = [](const job_selector& each) { return !each.id.empty(); };
  pool_action done{.results = std::vector<action_result>(action.select.size()),
                   .troubles = {},
                   .queues_are_empty = std::ranges::none_of(action.select, has_id)};
  client gateway = connect(settings, where);
  act_at(
      gateway, action, [&](const job_selector& each) { return !where.global || has_id(each); }, done);
  if (where.global && !std::ranges::all_of(action.select, has_id) &&
      !for_each_server(gateway, [&](client& server) { act_at(server, action, std::not_fn(has_id), done); })) {
    done.troubles += "Not every queue server has answered\n";
    done.queues_are_empty = false;
  }
  std::int64_t moving = 0;
  for (const action_result& each : done.results) moving += each.moving;
  if (moving > 0)
    done.troubles +=
        fmt::format("{} job(s) are on their way to another server, and have not changed\n", moving);
  return done;
}

}  // namespace troupe::cli
