#include "actors/queue/server/server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "actors/queue/policy/examiner.hpp"
#include "actors/queue/server/reader.hpp"
#include "actors/queue/server/server_ads.hpp"

namespace troupe::actors::queue {

namespace {

/// How far the collector's counts may lag.
constexpr std::chrono::seconds report_lag{1};

}  // namespace

server::desks::desks(const desk::setting& where, std::map<std::uint64_t, job_command> unfinished,
                     std::map<int, journal_size> journals)
    : workflows(where, std::move(journals)),
      commands(where, std::move(unfinished)),
      departures(where),
      arrivals(where),
      history(where),
      ids(where,
          [this](const std::vector<std::string>& revoked) {
            departures.on_revoked(revoked);
            arrivals.on_revoked(revoked);
          }),
      grid(where),
      turns(where),
      sweep(where),
      mail(where),
      checkpoints(where) {}

void server::start() {
  // If only the role has restarted, commits of the server before may still be on their way to the disk.
  services_->store.commit(
      {}, [post = world().own_mailbox()](std::string error) { post(committed{std::move(error)}); });
}

bool server::receive(const message& content) {
  const classad::step_limit limit(attribute_steps);
  if (failed_) {
    if (mail().ticket != 0 && sender().name == names::gateway) {
      answer(asker(), refusal{refusal::kind::unavailable, "The queue server cannot write to its store"});
    }
    return true;
  }
  if (!queue_) return receive_while_recovering(content);
  if (sender().name == names::gateway && !content.get<read_feed>()) ++client_requests_;
  const bool known =
      dispatch(content, this, &server::on_proposal, &server::on_flush, &server::on_committed,
               &server::on_assignment, &server::on_find, &server::on_submit, &server::on_reserve,
               &server::on_allocate, &server::on_stage, &server::on_refusal, &server::on_logs_written,
               &server::on_locate, &server::on_summarize, &server::on_read_feed, &server::on_logs_settled,
               &server::on_feed_trimming, &server::on_check_claim, &server::on_stop, &server::on_logs_synced,
               &server::on_peer_up, &server::on_peer_down, &server::on_ending_examined,
               &server::on_submitter_unused) ||
      std::ranges::any_of(desks_->all(), [this](desk* each) { return each->take(mail()); });
  after_message();
  return known;
}

bool server::receive_while_recovering(const message& content) {
  if (auto* stored = content.get<recovered_queue>()) {
    on_recovered(*stored);
  } else if (const auto* result = content.get<committed>(); !result) {
    early_mail_.push_back(mail());
  } else if (!result->error.empty()) {
    fail(result->error);
  } else {
    services_->store.read([post = world().own_mailbox()](const store::snapshot& view) {
      try {
        post(recover(view));
      } catch (const std::exception& fault) {
        post(committed{fault.what()});
      }
    });
  }
  return true;
}

void server::on_recovered(recovered_queue& stored) {
  const queue_settings& settings = services_->settings;
  if (const auto most = settings.site->most_running) claim_budget_ = std::make_shared<claim_budget>(*most);
  for (const settled_log& each : stored.settled_logs) send(log_writer_for(each.owner), each);
  deliver_logs(std::move(stored.owed));
  auto unfinished = std::move(stored.commands);
  auto journals = std::move(stored.journals);
  id_space ids{settings.first_cluster, settings.last_cluster};
  if (settings.numbering >= 0) ids.index = settings.numbering;
  queue_.emplace(std::move(stored), ids);
  reader_ = world().spawn("reader", std::make_unique<reader>(services_->store, queue_->numbers().newest_seq));
  world().spawn(examiner_name, std::make_unique<examiner>(services_));
  desks_.emplace(desk::setting{*this, world(), services_}, std::move(unfinished), std::move(journals));
  queue_->jobs().scan(
      {}, [](const cluster&) { return true; },
      [&](const job_ptr& row) {
        resume(row);
        return true;
      });
  world().log(fmt::format("The queue holds {} jobs, of which {} were running", queue_->jobs().totals().sum(),
                          queue_->jobs().claims().size()));
  wake();
  for (const envelope& early : std::exchange(early_mail_, {})) deliver(early);
}

void server::wake() {
  if (failed_) return;
  const classad::step_limit limit(attribute_steps);
  if (now() >= next_report_) {
    next_report_ = now() + report_interval;
    send(services_->settings.node.collector,
         describe_server(services_->settings, queue_->jobs(), unix_time()));
  }
  world().wake_at(next_report_);
  end_due_avoidances();
  for (desk* each : desks_->all()) each->wake();
  after_message();
}

void server::after_message() {
  if (failed_) return;
  if (!idle_news_.empty()) {
    const command_stamp command{world().random(), idle_news_.size(), idle_news_.size() == submitters_.size()};
    for (auto& [submitter, news] : std::exchange(idle_news_, {})) {
      news.command = command;
      submitter->last_command = command.id;
      send(submitter->where, std::move(news));
    }
  }
  if (stopping_) continue_stopping();
  if (queue_->has_changes() && !commits_.syncing() && !std::exchange(flush_queued_, true))
    send(world().self(), flush{});
}

void server::when_durable(group_commit::continuation then) {
  commits_.when_durable(queue_->has_changes(), std::move(then));
}

void server::on_flush(const flush&) {
  flush_queued_ = false;
  syncing_ = queue_->take_commit();
  desks_->arrivals.expect_notices();
  commits_.begin_sync();
  sync_began_ = now();
  services_->store.commit(std::move(syncing_.changes), [post = world().own_mailbox()](std::string error) {
    post(committed{std::move(error)});
  });
}

void server::on_committed(const committed& result) {
  if (!result.error.empty()) return fail(result.error);
  ++syncs_;
  time_syncing_ += now() - sync_began_;
  deliver_logs(std::move(syncing_.owed));
  if (!syncing_.feed.empty()) {
    send(reader_, std::move(syncing_.feed));
    next_report_ = std::min(next_report_, now() + report_lag);
    world().wake_at(next_report_);
  }
  commits_.end_sync();

  const std::uint64_t bound = services_->settings.feed_bytes;
  if (const auto bytes = queue_->numbers().feed_bytes;
      bytes > bound && !std::exchange(trimming_feed_, true)) {
    send(reader_, find_oldest_events{bytes - bound + bound / 8});
  }
}

void server::on_feed_trimming(const feed_trimming& oldest) {
  queue_->trim_feed(oldest);
  when_durable([this] { trimming_feed_ = false; });  // Until then the same blocks would be found again.
}

void server::deliver_logs(std::vector<owed_events> owed) {
  std::map<std::string, write_logs> by_owner;
  for (owed_events& events : owed) by_owner[events.owner].owed.push_back(std::move(events));
  for (auto& [owner, order] : by_owner) send(log_writer_for(owner), std::move(order));
}

const address& server::log_writer_for(const std::string& owner) {
  auto [writer, is_new] = log_writers_.try_emplace(owner);
  if (is_new)
    writer->second = world().spawn("logs/" + owner, std::make_unique<log_writer>(owner, services_->host));
  return writer->second;
}

std::optional<address> server::log_writer_of(const std::string& owner) const {
  const auto found = log_writers_.find(owner);
  return found == log_writers_.end() ? std::nullopt : std::optional(found->second);
}

void server::on_logs_settled(const logs_settled& settled) {
  // A log that the writer thinks quiet needs its offset still if events for it are on their way to the disk.
  std::set<std::string_view> awaited;
  for (const auto* commit : {&std::as_const(syncing_.owed), &queue_->owed()}) {
    for (const owed_events& each : *commit) awaited.insert(each.path);
  }
  for (const auto& [owner, path, numbers, offset] : settled.entries) {
    if (offset || !awaited.contains(path)) queue_->settle_log(owner, path, numbers, offset);
  }
}

void server::on_stop(const stop_role&) {
  stopping_ = asker();
  for (const auto& [key, submitter] : submitters_) send(submitter.where, stop_role{});
}

/// Waits for the attempts on this node's machines to be recorded, then for the logs and the mail, then for
/// the last commit.
void server::continue_stopping() {
  if (queue_->has_changes() || commits_.syncing() || !desks_->commands.idle() ||
      queue_->jobs().runs_jobs_on(world().self().node))
    return;
  if (!unsynced_writers_) {
    unsynced_writers_ = log_writers_.size();
    for (const auto& [owner, writer] : log_writers_) send(writer, sync_logs{});
  }
  if (desks_->mail.wind_down() && *unsynced_writers_ == 0)
    answer(*std::exchange(stopping_, std::nullopt), role_stopped{});
}

void server::on_logs_synced(const sync_logs&) {
  --*unsynced_writers_;
}

/// Memory is now ahead of a disk that cannot catch up, so nothing more may be answered from it.
void server::fail(const std::string& cause) {
  failed_ = true;
  send(local(names::node), fail_node{cause});
}

}  // namespace troupe::actors::queue
