#include "actors/queue/move/arrival_desk.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/policy/site_policy.hpp"
#include "actors/queue/server/admission.hpp"
#include "actors/queue/server/server_ads.hpp"
#include "actors/queue/workflow/workflow_desk.hpp"

namespace troupe::actors::queue {

bool arrival_desk::receive(const message& content) {
  return dispatch(content, this, &arrival_desk::on_parcel, &arrival_desk::on_unpacked,
                  &arrival_desk::on_announced, &arrival_desk::on_ended, &arrival_desk::on_noted);
}

void arrival_desk::on_announced(const announce_move& coming) {
  answer(asker(), move_welcomed{foreign_domain(coming.uid_domain, settings()).value_or("")});
}

void arrival_desk::on_parcel(job_parcel& arrived) {
  const address courier = asker().to;
  if (auto objection = queue().moves().verdict_on(courier.node, arrived.number))
    return answer_when_durable(asker(), parcel_verdict{arrived.number, std::move(*objection)});
  if (!unpacking_.emplace(courier.node, arrived.number).second) return;
  world().spawn(
      fmt::format("arrival/{:x}", world().random()),
      std::make_unique<arrival>(services(), courier, std::move(arrived),
                                ad_for_requirements(settings(), queue().jobs(), world().unix_time())));
}

void arrival_desk::on_unpacked(parcel_unpacked& unpacked) {
  auto& [courier, content, objection] = unpacked;
  unpacking_.erase({courier.node, content.number});
  if (objection.empty()) {
    if (content.jobs.empty()) return;
    if (content.cluster_ad.string(home_server_node) == world().self().node)
      content.cluster_ad.erase(home_server_node);
    switch (queue().room_for(content)) {
      case job_queue::room::soon:
        return;  // The courier will offer them again.
      case job_queue::room::taken:
        objection = "it has other jobs with that id";
        break;
      case job_queue::room::free:
        if (const auto full = settings().site->lack_of_room(
                queue().jobs(), content.cluster_ad.string(attr::owner).value_or(""), std::ssize(content.jobs),
                {}, /*is_node=*/false)) {
          objection = full->cause;
          break;
        }
        const std::vector<job_ptr> rows = queue().take_over(content, world().unix_time());
        owner().workflows().on_arrived(rows, std::move(content.journal));
        for (const job_ptr& row : rows) owner().offer(row);
    }
  }
  if (!objection.empty()) {
    objection = fmt::format("{} cannot take jobs of cluster {}: {}", settings().name,
                            content.cluster_ad.integer(attr::cluster_id).value_or(0), objection);
  }
  queue().moves().keep_verdict(courier.node, content, objection, queue().changes());
  answer_when_durable({courier}, parcel_verdict{content.number, objection});
}

void arrival_desk::on_ended(const moved_jobs_ended& ended) {
  for (const int proc : ended.procs)
    queue().moves().reclaim({ended.cluster, proc}, ended.queued, queue().changes());
  answer_when_durable(asker(), moved_ends_noted{ended.number});
}

void arrival_desk::on_noted(const moved_ends_noted& noted) {
  const auto owed = queue().moves().notices().find(noted.number);
  if (owed != queue().moves().notices().end() && owed->second.home == asker().to.node)
    queue().moves().settle_notice(noted.number, queue().changes());
}

void arrival_desk::on_revoked(const std::vector<std::string>& nodes) {
  const auto& notices = queue().moves().notices();
  for (auto next = notices.begin(); next != notices.end();) {
    const auto& [number, owed] = *next++;
    if (std::ranges::count(nodes, owed.home) > 0)
      queue().moves().settle_notice(std::uint64_t{number}, queue().changes());
  }
}

void arrival_desk::expect_notices() {
  if (!next_notices_ && !queue().moves().notices().empty()) next_notices_ = world().now() + notice_interval;
  if (next_notices_) world().wake_at(*next_notices_);
}

void arrival_desk::wake() {
  // While a server is down, the notices for it pile up, and only the oldest are worth repeating.
  constexpr int most_for_a_server = 5000;
  if (next_notices_ && *next_notices_ <= world().now()) {
    next_notices_.reset();
    std::map<std::string, int> sent;
    for (const auto& [number, owed] : queue().moves().notices()) {
      if (++sent[owed.home] <= most_for_a_server)
        answer_when_durable({{owed.home, names::server}}, owed.notice);
    }
  }
  expect_notices();
}

}  // namespace troupe::actors::queue
