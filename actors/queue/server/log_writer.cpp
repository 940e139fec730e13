#include "actors/queue/server/log_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "actors/queue/state/job_queue.hpp"

namespace troupe::actors::queue {

namespace {

/// The user has removed or locked the log's folder. A full disk or a lost mount, in contrast, is worth
/// waiting out.
bool is_final(const process::file_reply& reply) {
  const int number = reply.failed.number;
  return !reply.helper_lost &&
         (number == ENOENT || number == ENOTDIR || number == EISDIR || number == EACCES || number == EPERM ||
          number == ELOOP || number == ENAMETOOLONG);
}

}  // namespace

bool log_writer::receive(const message& content) {
  const bool known = dispatch(content, this, &log_writer::on_write, &log_writer::on_reply,
                              &log_writer::on_written, &log_writer::on_sync, &log_writer::on_settled);
  answer_waiters();
  return known;
}

void log_writer::on_write(write_logs& order) {
  std::vector<log_map::value_type*> touched;
  for (owed_events& owed : order.owed) {
    auto& log = *logs_.try_emplace(owed.path).first;
    if (!log.second.retry_at) untried_.insert(owed.number);
    newest_ = std::max(newest_, owed.number);
    log.second.unwritten.push_back(std::move(owed));
    touched.push_back(&log);
  }
  for (auto* log : touched) append(*log);
}

/// Kept until the log has been quiet. An event can equal one of the same second, and a check of the whole
/// file would take that one for it.
void log_writer::on_settled(const settled_log& known) {
  logs_[known.path].size = known.offset;
  world().wake_at(now() + sync_delay);
}

void log_writer::append(log_map::value_type& log) {
  log_file& file = log.second;
  if (file.writing > 0 || file.retry_at || file.unwritten.empty()) return;
  const std::optional<std::uint64_t> tried_from = file.unwritten.front().tried_from;
  process::append_log request{log.first, {}, tried_from.has_value(), tried_from.value_or(0)};
  for (const owed_events& owed : file.unwritten) {
    if (request.events.size() >= log_piece_bytes || owed.tried_from != tried_from) break;
    request.events += owed.text;
    ++file.writing;
  }
  if (!append_lane_) append_lane_ = file_lane(host_, owner_, world());
  append_lane_.send(std::move(request));
  appends_.push_back(&log);
}

void log_writer::on_reply(const lane_reply& mail) {
  if (append_lane_.take(mail)) {
    auto* log = appends_.front();
    appends_.pop_front();
    appended(*log, mail.reply);
  } else if (sync_lane_.take(mail)) {
    synced(std::move(syncs_.front()), mail.reply);
    syncs_.pop_front();
  }
  world().wake_at(now() + sync_delay);
}

void log_writer::appended(log_map::value_type& log, const process::file_reply& reply) {
  log_file& file = log.second;
  const std::size_t count = std::exchange(file.writing, 0);
  const bool retry = reply.failed && !is_final(reply);
  if (reply.failed) {
    world().log(fmt::format("{} the event log of {}: {}",
                            retry ? "Will try again to write" : "Dropping events for", owner_,
                            reply.failed.text));
  }
  if (retry) {
    file.retry_at = now() + retry_delay;
    for (const owed_events& owed : file.unwritten) untried_.erase(owed.number);
    for (std::size_t index = 0; index < count; ++index) {
      auto& tried_from = file.unwritten[index].tried_from;
      if (!tried_from) tried_from = file.size;
    }
    return;
  }
  for (std::size_t index = 0; index < count; ++index) {
    untried_.erase(file.unwritten.front().number);
    file.unsynced.push_back(file.unwritten.front().number);
    file.unwritten.pop_front();
  }
  // Events of an earlier try may still lie before the end of the file, so the offset must not pass them.
  if (!reply.failed && (file.unwritten.empty() || !file.unwritten.front().tried_from)) file.size = reply.size;
  append(log);
}

void log_writer::wake() {
  for (auto& log : logs_) {
    if (log.second.retry_at && *log.second.retry_at <= now()) log.second.retry_at.reset();
    append(log);
  }
  std::erase_if(logs_, [&](const log_map::value_type& log) {
    const log_file& file = log.second;
    const bool quiet = file.unwritten.empty() && file.unsynced.empty() && !file.syncing;
    if (quiet) settled_.entries.push_back({owner_, log.first});
    return quiet;
  });
  sync_written();
  if (!settled_.entries.empty()) send(local(names::server), std::exchange(settled_, {}));
  if (logs_.empty()) {
    append_lane_ = {};  // With no lane open, the helper can end.
    sync_lane_ = {};
  } else {
    world().wake_at(now() + sync_delay);
  }
}

void log_writer::sync_written() {
  for (auto& [path, file] : logs_) {
    if (file.unsynced.empty() || std::exchange(file.syncing, true)) continue;
    if (!sync_lane_) sync_lane_ = file_lane(host_, owner_, world());
    sync_lane_.send(process::append_log{.path = path, .sync = true});
    syncs_.push_back({owner_, path, std::exchange(file.unsynced, {}), file.size});
  }
}

void log_writer::synced(logs_settled::entry entry, const process::file_reply& reply) {
  log_file& file = logs_.at(entry.path);
  file.syncing = false;
  if (reply.failed && !is_final(reply)) {
    file.unsynced.insert(file.unsynced.begin(), entry.numbers.begin(), entry.numbers.end());
    if (sync_waiter_) answer(*std::exchange(sync_waiter_, std::nullopt), sync_logs{});
  } else {
    settled_.entries.push_back(std::move(entry));
  }
  if (sync_lane_.unanswered() == 0 && !settled_.entries.empty())
    send(local(names::server), std::exchange(settled_, {}));
}

void log_writer::on_written(const logs_written&) {
  waiters_.push_back({asker(), newest_});
}

void log_writer::on_sync(const sync_logs&) {
  sync_waiter_ = asker();
}

void log_writer::answer_waiters() {
  while (!waiters_.empty() && (untried_.empty() || *untried_.begin() > waiters_.front().newest)) {
    answer(waiters_.front().asker, logs_written{});
    waiters_.pop_front();
  }
  if (!sync_waiter_ || !appends_.empty() || !syncs_.empty()) return;
  sync_written();
  if (syncs_.empty()) answer(*std::exchange(sync_waiter_, std::nullopt), sync_logs{});
}

}  // namespace troupe::actors::queue
