#include "actors/queue/move/courier.hpp"

#include <algorithm>
#include <stdexcept>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/checkpoint/parcel_checkpoints.hpp"
#include "actors/queue/move/spool_folder.hpp"
#include "actors/queue/server/log_writer.hpp"
#include "actors/queue/workflow/journal.hpp"

namespace troupe::actors::queue {

job_parcel pack_parcel(const std::vector<job_ptr>& rows, std::uint64_t number, std::uint64_t settled_below,
                       const queue_settings& settings) {
  const cluster& shared = *rows.front()->cluster;
  job_parcel packed{number, settled_below, settings.name, settings.uid_domain, *shared.ad};
  if (shared.home.empty()) packed.cluster_ad.set(home_server_node, settings.node.id);
  packed.jobs.reserve(rows.size());
  for (const job_ptr& row : rows) packed.jobs.emplace_back(row->ad).erase(moving_to);
  return packed;
}

void courier::start() {
  if (!is_workflow(parcel_.cluster_ad)) return await_logs();
  const auto id = static_cast<int>(parcel_.cluster_ad.integer(attr::cluster_id).value());
  services_->store.read([post = world().own_mailbox(), id](const store::snapshot& view) {
    try {
      post(journal_fetched{read_journal(view, id)});
    } catch (const std::exception& fault) {
      post(journal_fetched{{}, fault.what()});
    }
  });
}

void courier::on_journal(journal_fetched& fetched) {
  // No verdict, since the target may have the workflow from before a restart.
  if (!fetched.error.empty()) throw std::runtime_error(fetched.error);
  parcel_.journal = std::move(fetched.records);
  await_logs();
}

void courier::await_logs() {
  if (log_writer_) return send(*log_writer_, logs_written{});
  wake();
}

bool courier::receive(const message& content) {
  return dispatch(content, this, &courier::on_verdict, &courier::on_pull, &courier::on_lane,
                  &courier::on_logs_written, &courier::on_peer_up, &courier::on_journal);
}

void courier::on_logs_written(const logs_written&) {
  wake();
}

void courier::on_peer_up(const peer_up&) {
  pause_ = first_pause;
  if (is_offering_) world().wake_at(now());
}

void courier::wake() {
  is_offering_ = true;
  send({target_, names::server}, parcel_);
  world().wake_at(now() + std::exchange(pause_, std::min<duration>(2 * pause_, longest_pause)));
}

void courier::on_verdict(const parcel_verdict& verdict) {
  const bool from_server = sender() == local(names::server);
  if (verdict.number != parcel_.number || (sender().node != target_ && !from_server)) return;
  if (!from_server) send(local(names::server), verdict);
  review_checkpoints left{parcel_.cluster_ad.string(attr::owner).value()};
  for (auto& [place, name] : checkpoints_in(parcel_)) left.names.push_back(std::move(name));
  if (!left.names.empty()) send(local(names::server), std::move(left));
  world().quit();
}

void courier::on_pull(const pull_spool& wanted) {
  const classad::ad& shared = parcel_.cluster_ad;
  if (sender().node != target_ || !(wanted.of_checkpoints || shared.contains(submit::spool_attribute)))
    return;
  if (wanted.chunk == 0) {
    puller_ = sender();
    const std::string owner = shared.string(attr::owner).value();
    process::open_inputs stream;
    if (wanted.of_checkpoints) {
      const std::string folder = checkpoint_folder(services_->settings.spool, owner) + '/';
      for (const auto& [place, name] : checkpoints_in(parcel_)) stream.files.push_back({folder + name, name});
    } else {
      stream.files.push_back({.path = spool_folder(shared) + '/'});
    }
    files_ = file_lane(services_->host, owner, world());
    files_.send(std::move(stream));
  }
  if (sender() != puller_) return;
  files_.send(process::read_chunk{});
  send(local(names::server), wanted, parcel_.number);
}

void courier::on_lane(lane_reply& mail) {
  // The reply to `open_inputs` comes first, and says nothing that the next will not.
  if (!files_.take(mail) || files_.unanswered() > 0) return;
  send(puller_, spool_chunk{std::move(mail.reply.part), std::move(mail.reply.failed)});
}

}  // namespace troupe::actors::queue
