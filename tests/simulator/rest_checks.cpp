#include "tests/simulator/rest_checks.hpp"

#include <algorithm>

#include "actors/protocol/share_messages.hpp"
#include "actors/queue/state/keys.hpp"
#include "runtime/eventlog/reader.hpp"
#include "tests/simulator/users.hpp"

namespace troupe::testing::simulator {
namespace {

std::string leftover_on(const member& each) {
  const pool& node = each.node;
  for (const std::string& name : node.actor_names()) {
    // These are kept for each user and group.
    const auto lasting = {"submitter/", "local-submitter/", "logs/", "group/"};
    const bool may_stay =
        std::ranges::any_of(lasting, [&](const char* start) { return name.starts_with(start); });
    if (!may_stay && name.find('/') != std::string::npos) return "the actor " + name;
  }
  if (node.host.open_keepers() > 0) return "a keeper with its sandbox";
  if (node.host.open_lanes() > 0) return "a lane to a file helper";
  using enum actors::queue::keys::kind;
  for (const auto of :
       {job, departure, notice, owed_events, log_offset, command, command_place, stage, lent_job, workflow}) {
    const std::string letter = actors::queue::keys::first(of);
    const auto next = node.store.disk().lower_bound(letter);
    if (next != node.store.disk().end() && next->first.starts_with(letter))
      return "a record of the kind " + letter;
  }
  return {};
}

std::string leftover_at_manager(scene& where) {
  pool& manager = where.members.front().node;
  std::int64_t missing_cpus = 0;
  for (const member* machine : where.machines) missing_cpus += machine->cpus;
  for (const classad::ad& slot : manager.slots()) {
    if (slot.contains("DynamicSlot")) return "the collector shows " + slot.string("Name").value_or("");
    missing_cpus -= slot.integer("Cpus").value_or(0);
  }
  if (missing_cpus != 0) return fmt::format("the collector misses {} free CPUs", missing_cpus);
  const auto found = manager.call<actors::accounts_found>(actors::find_accounts{}, actors::names::accountant);
  for (const actors::shared_ad& account : found.accounts) {
    if (account->integer("ResourcesUsed") != 0)
      return "the negotiator counts a claim of " + account->string("Name").value_or("");
  }
  return {};
}

}  // namespace

std::string find_leftover(scene& where) {
  for (const member& each : where.members) {
    if (const std::string left = leftover_on(each); !left.empty()) return each.name() + " has " + left;
  }
  return leftover_at_manager(where);
}

void check_users_files(scene& where, const job_ledger& ledger) {
  for (member* server : where.servers) server->node.host.cut_power();

  // For each job, its events of submission and of ending.
  std::map<job_id, std::pair<int, int>> logged;
  for (const auto& [place, owed] : ledger.owed_logs) {
    const auto& [server, path] = place;
    const std::string written = where.named(server).node.host.file(path);
    if (written != owed) {
      const auto same = static_cast<std::size_t>(std::ranges::mismatch(written, owed).in1 - written.begin());
      where.tell(server, "The log goes on with:\n{}\nand should with:\n{}", written.substr(same, 300),
                 owed.substr(same, 300));
      where.violate("event logs", "{} at {} differs from the committed events at byte {}", path, server,
                    same);
    }
    eventlog::reader events(path);
    events.feed(written);
    while (const auto event = events.next()) {
      if (event->code == 0) ++logged[event->job].first;
      if (event->code == 5 || event->code == 9) ++logged[event->job].second;
    }
  }

  for (const auto& [id, job] : ledger.jobs) {
    const auto [submitted, ended] = logged[id];
    if (job.row.ad.contains("UserLog") && (submitted != 1 || ended != 1))
      where.violate("event logs", "job {} is submitted {} time(s) and ends {}", to_string(id), submitted,
                    ended);
    if (job.row.status == actors::queue::job_status::completed && job.row.ad.boolean("StreamOut") == true &&
        job.server->node.host.file(job.row.ad.string("Out").value()) != printed_by(id)) {
      where.violate("true result", "the streamed output of job {} is not whole", to_string(id));
    }
  }
}

}  // namespace troupe::testing::simulator
