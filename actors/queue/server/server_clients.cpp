#include <fmt/format.h>

#include <algorithm>

#include "actors/queue/server/admission.hpp"
#include "actors/queue/server/commands.hpp"
#include "actors/queue/server/reader.hpp"
#include "actors/queue/server/server.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::queue {

void server::answer_when_durable(message content) {
  when_durable([this, waiting = asker(), content = std::move(content)] { answer(waiting, content); });
}

void server::on_reserve(const reserve_cluster& request) {
  if (auto refused = check_submitter(request.by, services_->settings))
    return answer(asker(), std::move(*refused));
  auto given = queue_->reserve(request.by.user, unix_time());
  if (auto* refused = std::get_if<refusal>(&given)) return answer(asker(), std::move(*refused));
  answer_when_durable(cluster_reserved{std::get<int>(given)});
}

void server::on_submit(submit_jobs& request) {
  const queue_settings& settings = services_->settings;
  if (auto refused = check_submitter(request.by, settings)) return answer(asker(), std::move(*refused));
  if (const receipt* earlier = queue_->receipts().find(request.by.user, request.idempotency_key)) {
    return answer_when_durable(jobs_submitted{earlier->cluster, earlier->count});
  }
  for (auto& [where, open] : submissions_) {
    if (!open.idempotency_key.empty() && open.idempotency_key == request.idempotency_key &&
        open.owner == request.by.user) {
      return open.askers.push_back(asker());
    }
  }
  if (request.jobs.size() > settings.max_jobs_per_submission) {
    return answer(asker(), refusal{refusal::kind::too_large,
                                   fmt::format("{} jobs are more than MAX_JOBS_PER_SUBMISSION, which is {}",
                                               request.jobs.size(), settings.max_jobs_per_submission)});
  }
  submission opened{request.by.user, request.idempotency_key, {asker()}};
  auto rules = std::make_unique<intake>(services_, std::move(request));
  submissions_[world().spawn(fmt::format("intake/{}", next_ticket_++), std::move(rules))] = std::move(opened);
}

void server::on_allocate(const allocate_cluster& request) {
  std::visit([&](auto given) { answer(asker(), std::move(given)); },
             queue_->allocate(request.owner, request.reserved, unix_time()));
}

void server::on_refusal(const refusal& refused) {
  auto ended = submissions_.extract(sender());
  if (!ended) return fail(refused.cause);  // The reader could not read the feed.
  for (const requester& waiting : ended.mapped().askers) answer(waiting, refused);
}

void server::on_stage(stage_rows& batch) {
  queue_->stage(batch.serial, std::move(batch.rows));
  if (!batch.whole) return answer_when_durable(rows_staged{});

  const std::vector<job_ptr>& rows = batch.whole->rows;
  const jobs_submitted done{rows.front()->cluster->id, static_cast<int>(rows.size())};
  const bool has_logs = !batch.whole->log_texts.empty();
  for (const job_ptr& row : rows) {
    if (row->runnable()) tell_submitter(row, true);
  }
  queue_->publish(std::move(*batch.whole), unix_time());

  when_durable([this, done, has_logs, opened = std::move(submissions_.extract(sender()).mapped())] {
    if (!has_logs) {
      for (const requester& waiting : opened.askers) answer(waiting, done);
      return;
    }
    // `condor_wait` may read the log as soon as the command has returned.
    answers_due_[next_ticket_] = {opened.askers, done};
    send(log_writers_.at(opened.owner), logs_written{}, next_ticket_++);
  });
}

void server::on_logs_written(const logs_written&) {
  const auto [askers, done] = std::move(answers_due_.extract(mail().ticket).mapped());
  for (const requester& waiting : askers) answer(waiting, done);
}

void server::on_change(const change_jobs& command) {
  try {
    admit_group_change(command, services_->settings);
    answer_when_durable(run_command(command, queue_->jobs(), unix_time(),
                                    [this](const transition& change) { apply_command(change); }));
  } catch (const input_error& fault) {
    answer(asker(), refusal{refusal::kind::invalid, fault.what()});
  }
}

void server::on_find(find_jobs& query) {
  job_query request{asker(), std::move(query)};
  if (request.query.source == job_source::queue) request.slice = slice_queue(queue_->jobs(), request.query);
  when_durable([this, content = message(std::move(request))] { send(reader_, content); });
}

void server::on_summarize(const summarize_queue& request) {
  const auto& owners = queue_->jobs().totals_by_owner();
  const auto mine = owners.find(request.by.user);
  answer_when_durable(queue_summary{queue_->jobs().totals(),
                                    mine == owners.end() ? job_totals{} : mine->second,
                                    queue_->numbers().newest_seq});
}

void server::on_read_feed(const read_feed& query) {
  send(reader_, feed_query{asker(), query});
}

}  // namespace troupe::actors::queue
