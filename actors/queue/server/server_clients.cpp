#include <fmt/format.h>

#include <algorithm>

#include "actors/queue/server/admission.hpp"
#include "actors/queue/server/reader.hpp"
#include "actors/queue/server/server.hpp"
#include "actors/queue/server/server_ads.hpp"
#include "runtime/dag/attributes.hpp"

namespace troupe::actors::queue {

void server::answer_when_durable(message content) {
  when_durable([this, waiting = asker(), content = std::move(content)] { answer(waiting, content); });
}

void server::on_reserve(const reserve_cluster& request) {
  if (auto refused = check_submitter(request.by, services_->settings))
    return answer(asker(), std::move(*refused));
  desks_->ids.await_id(
      asker(), [this, waiting = asker(), owner = request.by.user](std::optional<int> issued) {
        auto given = queue_->reserve(owner, unix_time(), issued);
        if (auto* refused = std::get_if<refusal>(&given)) return answer(waiting, std::move(*refused));
        when_durable([this, waiting, id = std::get<int>(given)] { answer(waiting, cluster_reserved{id}); });
      });
}

void server::on_submit(submit_jobs& request) {
  const queue_settings& settings = services_->settings;
  if (!desks_->workflows.admits(asker())) return;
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
  site_policy::arrivals arriving;
  for (const auto& [where, open] : submissions_) {
    arriving.all += open.count;
    if (open.owner == request.by.user) arriving.own += open.count;
  }
  const std::int64_t count = std::ssize(request.jobs);
  const bool is_node = request.cluster_ad.contains(dag::attr::node_index);
  if (auto refused = settings.site->lack_of_room(queue_->jobs(), request.by.user, count, arriving, is_node))
    return answer(asker(), std::move(*refused));
  submission opened{request.by.user, request.idempotency_key, {asker()}, count};
  auto rules = std::make_unique<intake>(services_, std::move(request),
                                        ad_for_requirements(settings, queue_->jobs(), unix_time()));
  submissions_[world().spawn(fmt::format("intake/{}", next_ticket_++), std::move(rules))] = std::move(opened);
}

void server::on_allocate(const allocate_cluster& request) {
  const auto allocate = [this, waiting = asker(), request](std::optional<int> issued) {
    std::visit([&](auto given) { answer(waiting, std::move(given)); },
               queue_->allocate(request.owner, request.reserved, unix_time(), issued));
  };
  if (request.reserved) return allocate({});
  desks_->ids.await_id(asker(), allocate);
}

void server::on_refusal(const refusal& refused) {
  auto ended = submissions_.extract(sender());
  if (!ended) return fail(refused.cause);  // The reader could not read the feed.
  for (const requester& waiting : ended.mapped().askers) answer(waiting, refused);
}

void server::on_stage(stage_rows& batch) {
  if (!batch.whole) {
    queue_->stage(std::move(batch.part));
    constexpr std::size_t cheaper_than_a_change = 4;
    return answer_when_durable(
        rows_staged{cheaper_than_a_change * submissions_.at(sender()).batches.next(client_requests_, now())});
  }

  new_cluster& added = batch.whole->added;
  const jobs_submitted done{added.shared->id, static_cast<int>(added.rows.totals().sum()),
                            std::move(batch.whole->warnings)};
  const bool has_logs = batch.whole->has_logs;
  for (auto& [key, rows] : batch.whole->runnable) idle_news_[&submitter_for(key)].changes = std::move(rows);
  if (added.shared->run_by != runner::slots) {
    added.rows.scan(id_pattern{done.cluster}, {}, [&](const job_ptr& row) {
      tell_runner(*row, row);
      return true;
    });
  }
  desks_->workflows.on_submitted(*added.shared, added.rows);
  queue_->publish(std::move(batch.part), std::move(added), unix_time());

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

void server::on_locate(const locate_attempt& request) {
  const job_ptr row = queue_->jobs().find(request.job);
  const auto refuse = [&](refusal::kind why, std::string_view cause) {
    answer_when_durable(refusal{why, fmt::format("Job {} {}", to_string(request.job), cause)});
  };
  if (!row) return refuse(refusal::kind::not_found, "is not in the queue");
  if (!request.by.admin && request.by.user != row->cluster->owner)
    return refuse(refusal::kind::forbidden, "belongs to another user");
  if (!row->attempt) return refuse(refusal::kind::conflict, "is not running");
  answer_when_durable(attempt_located{row->attempt->machine, row->attempt->claim});
}

void server::on_find(find_jobs& query) {
  job_query request{asker(), std::move(query)};
  if (request.query.source == job_source::queue) {
    request.slice = slice_queue(queue_->jobs(), request.query);
    request.slice.shared_clusters = queue_->moves().shared_among(request.query.ids);
    // The reader may be busy with a long listing.
    constexpr std::size_t few_rows = 32;
    if (!request.query.constraint && request.slice.rows.size() <= few_rows)
      return answer_when_durable(page_of(request.slice, request.query, unix_time()));
  }
  when_durable([this, content = message(std::move(request))] { send(reader_, content); });
}

void server::on_summarize(const summarize_queue& request) {
  const auto& owners = queue_->jobs().totals_by_owner();
  const auto mine = owners.find(request.by.user);
  answer_when_durable(queue_summary{
      queue_->jobs().totals(), mine == owners.end() ? job_totals{} : mine->second,
      queue_->numbers().newest_seq, syncs_, std::chrono::duration<double>(time_syncing_).count()});
}

void server::on_read_feed(const read_feed& query) {
  send(reader_, feed_query{asker(), query});
}

}  // namespace troupe::actors::queue
