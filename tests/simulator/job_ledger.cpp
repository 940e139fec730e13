#include "tests/simulator/job_ledger.hpp"

#include "actors/queue/state/feed.hpp"
#include "actors/queue/state/keys.hpp"
#include "actors/queue/state/records.hpp"
#include "runtime/process/files/spool_messages.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::testing::simulator {

namespace queue = actors::queue;
using queue::job_status;
using queue::keys::kind;
using queue::keys::leading_number;

namespace {

kind kind_of(const store::batch::change& change) {
  return static_cast<kind>(change.key.front());
}

std::string describe_row(const queue::job& row) {
  constexpr std::array<const char*, 6> statuses{"", "idle", "running", "removed", "completed", "held"};
  std::string text = statuses.at(static_cast<std::size_t>(row.status));
  if (row.attempt) text += fmt::format(", attempt {} on {}", row.attempt->epoch, row.attempt->machine.node);
  return text;
}

}  // namespace

void job_ledger::on_written(member& server, const store::batch& commit) {
  // A new cluster's record follows its rows.
  for (const auto& change : commit.changes()) {
    if (kind_of(change) != kind::cluster || !change.value) continue;
    const std::uint64_t serial = leading_number(change.key);
    disks_[server.name()].clusters[serial] = queue::read_cluster(serial, *change.value);
  }
  effects done;
  for (const auto& change : commit.changes()) {
    const kind of = kind_of(change);
    if (of == kind::job) take_row(server, change, done);
    if (of == kind::departure) take_departure(server, change, done);
    if (!change.value) continue;
    if (of == kind::history) take_history(server, *change.value, done);
    if (of == kind::feed) take_feed(server, *change.value);
    if (of == kind::owed_events) {
      const auto owed = decode<queue::owed_events>(*change.value);
      owed_logs[{server.name(), owed.path}] += owed.text;
    }
  }
  for (const job_id id : done.touched) check_place(id, jobs.at(id));
  for (const job_id id : done.added) on_new(jobs.at(id));
  for (const job_id id : done.ended) on_ended(jobs.at(id));
}

known_job& job_ledger::update(member& server, queue::job row, effects& done) {
  const job_id id = row.id();
  const auto [entry, is_new] = jobs.try_emplace(id);
  known_job& job = entry->second;
  if (is_new) done.added.push_back(id);
  done.touched.insert(id);

  if (row.attempt && (!job.row.attempt || job.row.attempt->epoch != row.attempt->epoch)) {
    if (row.attempt->epoch <= job.assigned)
      scene_.violate("epochs", "job {} gets the epoch {} again", to_string(id), row.attempt->epoch);
    job.assigned = row.attempt->epoch;
  }
  if (job.runs_on && !job.may_be_abandoned && (!row.attempt || row.attempt->epoch != job.started)) {
    scene_.violate("one run at a time", "{} has given up attempt {} of job {}, which still runs on {}",
                   server.name(), job.started, to_string(id), job.runs_on->name());
  }
  if (job.row.status == job_status::removed && row.status != job_status::removed)
    scene_.violate("nothing lost", "job {} was removed, and is now {}", to_string(id), describe_row(row));
  if (row.status == job_status::removed) changed_for_[row.ad.string("RemoveReason").value_or("")].insert(id);
  job.row = std::move(row);
  job.server = &server;
  return job;
}

void job_ledger::take_row(member& server, const store::batch::change& change, effects& done) {
  const auto& shared = disks_[server.name()].clusters.at(leading_number(change.key));
  if (change.value) {
    known_job& job = update(server, queue::read_job(shared, *change.value), done);
    job.held_by.insert(server.name());
    check_checkpoint(job);
    return scene_.tell(server.name(), "disk: job {} is {}", to_string(job.row.id()), describe_row(job.row));
  }
  const job_id id{shared->id, static_cast<int>(queue::keys::trailing_number(change.key) & UINT32_MAX)};
  if (const auto found = jobs.find(id); found != jobs.end()) {
    found->second.held_by.erase(server.name());
    done.touched.insert(id);
  }
}

void job_ledger::take_history(member& server, std::string_view record, effects& done) {
  queue::past_job past = queue::read_past_job(record);
  known_job& job = update(
      server, queue::make_job(disks_[server.name()].clusters.at(past.serial), std::move(past.ad)), done);
  const job_id id = job.row.id();
  scene_.tell(server.name(), "disk: job {} is in history, {}", to_string(id), describe_row(job.row));
  if (std::exchange(job.has_ended, true))
    return scene_.violate("ends once", "job {} is in history twice", to_string(id));
  done.ended.push_back(id);
  if (job.row.status == job_status::completed && job.row.cluster->run_by == queue::runner::slots)
    check_result(id, job);
}

void job_ledger::take_departure(const member& server, const store::batch::change& change, effects& done) {
  queue::departure& leaving = disks_[server.name()].departures[leading_number(change.key)];
  if (change.value) leaving = decode<queue::departure>(*change.value);
  scene_.tell(server.name(), "disk: jobs {}.{} {} for {}", leaving.cluster, fmt::join(leaving.procs, ","),
              change.value ? "are frozen" : "are no longer frozen", leaving.node);
  for (const int proc : leaving.procs) {
    const job_id id{leaving.cluster, proc};
    if (change.value) {
      jobs[id].frozen_at.insert(server.name());
    } else {
      jobs[id].frozen_at.erase(server.name());
    }
    done.touched.insert(id);
  }
}

void job_ledger::take_feed(const member& server, std::string_view record) {
  const queue::feed_block block = queue::feed_block::read(record);
  actors::feed_page page{.position = std::exchange(disks_[server.name()].newest_seq, block.last_seq())};
  if (block.first_seq() != page.position + 1) {
    return scene_.violate("nothing lost", "the feed of {} goes from {} to {}", server.name(), page.position,
                          block.first_seq());
  }
  block.fill(page, SIZE_MAX);
  using enum actors::event_kind;
  for (const actors::feed_event& event : page.events) {
    if (event.kind == held || event.kind == released) changed_for_[event.reason].insert(event.job);
    if (event.kind == held && event.reason.starts_with("Its workflow has moved"))
      torn_workflows.insert(jobs.at(event.job).row.cluster->workflow);
    if (event.kind == moved_in) ++scene_.result.counts.moves;
    if (event.kind == evicted && scene_.is_gentle && event.reason.starts_with("The claim was lost"))
      scene_.violate("jobs outlive restarts", "job {}: {}", to_string(event.job), event.reason);
  }
}

std::size_t job_ledger::changed_for(const std::string& reason) const {
  const auto found = changed_for_.find(reason);
  return found == changed_for_.end() ? 0 : found->second.size();
}

void job_ledger::check_place(job_id id, const known_job& job) {
  std::size_t places = job.has_ended ? 1 : 0;
  for (const std::string& server : job.held_by) places += job.frozen_at.contains(server) ? 0 : 1;
  if (places > 1) {
    scene_.violate("one place", "job {} is queued at {}{}", to_string(id), fmt::join(job.held_by, " and "),
                   job.has_ended ? ", and in history" : "");
  }
  if (job.held_by.empty() && !job.has_ended)
    scene_.violate("nothing lost", "no disk has job {}", to_string(id));
}

void job_ledger::check_result(job_id id, const known_job& job) {
  if (job.exited != job.assigned || job.row.ad.integer("ExitCode") != job.exit_code) {
    scene_.violate(
        "true result", "history has attempt {} of job {} with the code {}, but attempt {} exited with {}",
        job.assigned, to_string(id), job.row.ad.integer("ExitCode").value_or(-1), job.exited, job.exit_code);
  }
  if (job.row.ad.string("ShouldTransferFiles") == "YES" && job.delivered != job.assigned) {
    scene_.violate("true result", "history has attempt {} of job {}, but the outputs are those of attempt {}",
                   job.assigned, to_string(id), job.delivered);
  }
}

void job_ledger::check_checkpoint(const known_job& job) {
  const auto name = job.row.ad.string("CheckpointName");
  if (name && !job.has_ended && removed_checkpoints_.contains(*name))
    scene_.violate("nothing lost", "the checkpoint {} is removed, and its job needs it", *name);
}

void job_ledger::on_file_request(const member& server, const process::file_request& request) {
  const auto* errand = std::get_if<process::spool_errand>(&request);
  if (!errand) return;
  for (const std::string& name : decode<process::remove_from_spool>(errand->body).names) {
    scene_.tell(server.name(), "files: the checkpoint {} is removed", name);
    removed_checkpoints_.insert(name);
  }
  for (const auto& [id, job] : jobs) check_checkpoint(job);
}

void job_ledger::on_run(member& where, const run_news& news) {
  constexpr std::array<const char*, 5> verbs{"starts", "exits", "is killed", "delivers", "delivers garbage"};
  scene_.tell(where.name(), "run: {} of job {} {}",
              news.epoch == 0 ? "a script" : fmt::format("attempt {}", news.epoch), to_string(news.job),
              verbs.at(static_cast<std::size_t>(news.what)));
  if (news.epoch == 0) return;
  const auto found = jobs.find(news.job);
  if (found == jobs.end())
    return scene_.violate("epochs", "job {} runs, and is on no disk", to_string(news.job));
  known_job& job = found->second;
  switch (news.what) {
    case run_news::kind::started:
      return on_started(where, job, news);
    case run_news::kind::exited:
      job.exited = news.epoch;
      job.exit_code = news.code;
      [[fallthrough]];
    case run_news::kind::killed:
      job.runs_on = nullptr;
      return;
    case run_news::kind::garbled:
      return scene_.violate("true result", "the outputs of job {} are of mixed chunks", to_string(news.job));
    case run_news::kind::delivered:
      if (!job.row.attempt || job.row.attempt->epoch != news.epoch) {
        scene_.violate("one delivery", "attempt {} of job {} delivers, but the job is {}", news.epoch,
                       to_string(news.job), describe_row(job.row));
      }
      job.delivered = news.epoch;
  }
}

void job_ledger::on_started(member& machine, known_job& job, const run_news& news) {
  ++scene_.result.counts.runs;
  const auto& attempt = job.row.attempt;
  const bool is_assigned = attempt && attempt->epoch == news.epoch && attempt->machine.node == machine.name();
  const bool goes_on = news.epoch == job.exited && std::exchange(job.exit_code, 0) == checkpoint_code;
  if (job.runs_on) {
    scene_.violate("one run at a time", "job {} runs on {} and on {}", to_string(news.job),
                   job.runs_on->name(), machine.name());
  } else if ((news.epoch <= job.started && !goes_on) || (!is_assigned && !job.may_be_abandoned)) {
    scene_.violate("epochs", "attempt {} of job {} starts on {}, but on disk the job is {}", news.epoch,
                   to_string(news.job), machine.name(), describe_row(job.row));
  }
  job.started = news.epoch;
  job.runs_on = &machine;
  job.claim = attempt ? attempt->claim : 0;
}

}  // namespace troupe::testing::simulator
