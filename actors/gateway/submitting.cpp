#include "actors/gateway/submitting.hpp"

#include <ctime>

#include "actors/gateway/replies.hpp"
#include "runtime/system/account.hpp"

namespace troupe::actors::gateway {
namespace {

using shared_form = std::shared_ptr<const submit::submit_form>;

/// Breaks off an expansion that reads $(Cluster), so that no worker waits for the server.
struct needs_cluster {};

void expand_form(conversation& talk, const shared_form& form, std::optional<int> cluster) {
  const auto jobs = (form->items ? form->items->size() : 1) * static_cast<std::size_t>(form->count);
  talk.then(lane_for(jobs), [form, cluster](conversation& self) {
    const submit::submitter who{.owner = self.by().user,
                                .folder = home_folder(self.by().user),
                                .now = std::time(nullptr),
                                .reserve_cluster = [cluster]() -> std::int64_t {
                                  return cluster ? *cluster : throw needs_cluster{};
                                }};
    try {
      hand_over(self, submit::expand(*form, who, self.stage()->configured()));
    } catch (const needs_cluster&) {
      self.ask<cluster_reserved>(names::server, reserve_cluster{self.by()},
                                 [form](conversation& resumed, const cluster_reserved& reserved) {
                                   expand_form(resumed, form, reserved.cluster);
                                 });
    }
  });
}

}  // namespace

void hand_over(conversation& talk, submit::submission ready) {
  submit_jobs order{.by = talk.by(),
                    .idempotency_key = read_idempotency_key(talk.request().headers),
                    .cluster_ad = std::move(ready.cluster_ad),
                    .jobs = std::move(ready.jobs)};
  if (ready.cluster) order.reserved_cluster = static_cast<int>(*ready.cluster);
  talk.ask<jobs_submitted>(
      names::server, std::move(order),
      [warnings = std::move(ready.warnings)](conversation& resumed, const jobs_submitted& done) {
        resumed.reply(submitted_reply(done, warnings));
      });
}

void submit_request(conversation& talk) {
  auto given = read_submission(std::exchange(talk.request().body, {}));
  if (auto* ready = std::get_if<submit::submission>(&given)) return hand_over(talk, std::move(*ready));
  expand_form(talk, std::make_shared<submit::submit_form>(std::get<submit::submit_form>(std::move(given))),
              std::nullopt);
}

}  // namespace troupe::actors::gateway
