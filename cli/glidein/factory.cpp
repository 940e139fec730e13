#include "cli/glidein/factory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <ctime>

#include "cli/bridge/slurm_client.hpp"
#include "cli/client/reply.hpp"
#include "cli/glidein/demand.hpp"
#include "cli/output/terminal.hpp"
#include "cli/output/times.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/stream/records.hpp"

namespace troupe::cli::glidein {

namespace {

using job_phase = actors::bridge::remote_state::phase;

/// A glidein may wait in Slurm for days, so its code is replaced at half this age.
constexpr std::chrono::seconds code_lifetime{600};
constexpr int most_failures_in_a_row = 8;

void announce(std::string_view news) {
  write_output(fmt::format("{} {}\n", format_timestamp(std::time(nullptr)), news));
}

/// The pool's node may be restarting.
template <class Request>
auto ask_pool(const Request& request) {
  try {
    return request();
  } catch (const std::exception& fault) {
    throw actors::bridge::unavailable(fault.what());
  }
}

}  // namespace

factory::factory(client& gateway, shape wanted, std::int64_t cap, const std::filesystem::path& folder)
    : gateway_(gateway),
      shape_(std::move(wanted)),
      cap_(cap),
      folder_(std::filesystem::absolute(folder)),
      model_slot_(shape_.guess_slot()) {
  const std::string identity =
      fmt::format("{} {} {}", required_string(gateway_.request({.path = "/v1/node"}), "id"), shape_.owner,
                  fmt::join(shape_.sbatch_options(), " "));
  prefix_ = fmt::format("glidein-{:08x}", process::extend_checksum(0, identity) >> 32);
  if (folder_.native().find_first_of("%\\") != std::string::npos)
    throw input_error(fmt::format(
        "sbatch cannot write a log in {}, since that has a % or a \\. Give --folder", folder_.native()));
  std::filesystem::create_directories(folder_);
  lock_ = open_file(folder_ / (prefix_ + ".lock"), O_RDWR | O_CREAT, 0600);
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw input_error(
        fmt::format("another 'troupe glidein' keeps such glideins already, in {}", folder_.native()));
  // So that a node that cannot invite says so now, and not when the first job comes.
  const classad::ad trial = gateway_.post("/v1/invitations", {{"roles", "STARTD"}, {"lifetime", 60}});
  gateway_.post("/v1/invitations/cancel", {{"code", required_string(trial, "code")}});
  if (required_string(trial, "code").starts_with("127."))
    announce(
        "The manager is on loopback, so only glideins on this machine can join. For others, set CONDOR_HOST");
}

bool factory::tend() {
  const std::vector<slurm_job> live = look_at_slurm();
  for (const slurm_job& job : live) {
    const auto issued = codes_.find(job.ticket);
    const bool is_stale = issued == codes_.end() || clock::now() - issued->second.made > code_lifetime / 2;
    if (job.stage == job_phase::waiting && is_stale) issue_code(job.ticket);
  }
  std::vector<classad::ad> present = look_at_pool();
  const std::int64_t coming = std::ssize(live) - std::ssize(present);
  const std::int64_t room = cap_ - std::ssize(present);
  const std::int64_t wanted = count_wanted(std::move(present), room);
  cancel_surplus(live, coming - wanted);
  if (clock::now() >= next_submission_) {
    // After a failure, one at a time until one arrives.
    const std::int64_t goal = failures_in_a_row_ > 0 ? std::min<std::int64_t>(wanted, 1) : wanted;
    for (std::int64_t count = coming; count < goal; ++count) submit_one();
  }
  return !live.empty() || wanted > 0;
}

std::vector<factory::slurm_job> factory::look_at_slurm() {
  std::vector<slurm_job> live;
  std::map<std::string, std::string> ends;
  for (slurm_job& job : slurm::list_jobs()) {
    if (!job.ticket.starts_with(prefix_ + '-')) continue;
    ends[job.ticket] = job.status;
    if (job.stage == job_phase::over) continue;
    known_.try_emplace(job.ticket, job.id, false);
    live.push_back(std::move(job));
  }
  std::string failed_log;
  for (const auto& [name, facts] : std::map(known_)) {
    if (std::ranges::count(live, name, &slurm_job::ticket) > 0) continue;
    const auto& [id, has_arrived] = facts;
    const std::filesystem::path log = folder_ / (name + ".log");
    if (ends[name] == "FAILED") {
      announce(fmt::format("Glidein {} has failed; see {}", id, log.native()));
      if (!has_arrived) failed_log = log;
    } else {
      announce(fmt::format("Glidein {} has left", id));
      std::error_code never_written;
      if (ends[name] == "COMPLETED") std::filesystem::remove(log, never_written);
    }
    known_.erase(name);
  }
  cancel_unused_codes();
  if (!failed_log.empty()) {
    if (++failures_in_a_row_ == most_failures_in_a_row)
      throw input_error("glidein after glidein fails before it joins the pool; see " + failed_log);
    next_submission_ = clock::now() + std::chrono::seconds(5 << failures_in_a_row_);
  }
  return live;
}

std::vector<classad::ad> factory::look_at_pool() {
  std::vector<classad::ad> present =
      ask_pool([&] { return gateway_.machines("IsGlidein =?= true && PartitionableSlot =?= true"); });
  std::erase_if(present, [&](const classad::ad& slot) {
    return !known_.contains(slot.string(name_attribute).value_or(""));
  });
  for (const classad::ad& slot : present) {
    auto& [id, has_arrived] = known_.at(*slot.string(name_attribute));
    if (std::exchange(has_arrived, true)) continue;
    announce(fmt::format("Glidein {} has arrived on {}", id, printable(slot.string("Machine").value_or(""))));
    failures_in_a_row_ = 0;
    model_slot_ = slot;
  }
  return present;
}

std::int64_t factory::count_wanted(std::vector<classad::ad> present, std::int64_t most) {
  if (most <= 0) return 0;
  const std::int64_t now = std::time(nullptr);
  demand waiting(std::move(present), shape_.renewed(model_slot_, now), now);
  // A job behind its cluster's `max_materialize` cannot start, however many machines there are.
  job_query query{.constraint = "JobStatus == 1 && JobUniverse == 5 && AwaitsTurn =!= true",
                  .projection = waiting.job_attributes()};
  if (!shape_.owner.empty()) query.owners = {shape_.owner};
  ask_pool([&] {
    gateway_.queue(query, [&](const classad::ad& job) {
      waiting.add(job);
      return waiting.wanted() < most;
    });
  });
  return waiting.wanted();
}

void factory::submit_one() {
  const std::string name = process::random_name(prefix_ + '-');
  std::vector<std::string> options = shape_.sbatch_options();
  options.insert(options.end(),
                 {"--job-name=" + name, "--chdir=/", "--output=" + (folder_ / (name + ".log")).native()});
  issue_code(name);
  try {
    const std::string id = slurm::submit(options, shape_.script(program_, code_file(name)));
    known_.try_emplace(name, id, false);
    announce(fmt::format("Glidein {} is submitted", id));
  } catch (const std::exception&) {
    cancel_code(name);  // If Slurm has the job after all, the next look finds it.
    throw;
  }
}

/// A place in Slurm's queue is worth keeping through a short lull.
void factory::cancel_surplus(const std::vector<slurm_job>& live, std::int64_t surplus) {
  if (surplus <= 0) return surplus_since_.reset();
  if (!surplus_since_) surplus_since_ = clock::now();
  if (clock::now() - *surplus_since_ < std::chrono::seconds(shape_.idle_seconds)) return;
  std::vector<std::string> ids;
  for (const slurm_job& job : live) {
    if (job.stage == job_phase::waiting) ids.push_back(job.id);
  }
  // The youngest go.
  std::ranges::sort(ids, std::greater<>(), [](const std::string& id) { return std::pair(id.size(), id); });
  ids.resize(static_cast<std::size_t>(std::min(surplus, std::ssize(ids))));
  slurm::cancel(ids, /*pending_only=*/true);
}

/// The code before is left to expire, since the glidein may have read it just now.
void factory::issue_code(const std::string& name) {
  const classad::ad order{
      {"roles", "STARTD"}, {"uses", 1}, {"lifetime", code_lifetime.count()}, {"network", prefix_}};
  const std::string text =
      ask_pool([&] { return required_string(gateway_.post("/v1/invitations", order), "code"); });
  replace_file(code_file(name), text + '\n', 0600);
  codes_[name] = {text, clock::now()};
}

/// By their files, since an earlier factory may have left some.
void factory::cancel_unused_codes() {
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    const std::string name = entry.path().stem();
    if (entry.path() == code_file(name) && name.starts_with(prefix_) && !known_.contains(name))
      cancel_code(name);
  }
}

void factory::cancel_code(const std::string& name) {
  const auto issued = codes_.extract(name);
  if (!std::filesystem::remove(code_file(name)) || !issued) return;
  try {
    gateway_.post("/v1/invitations/cancel", {{"code", issued.mapped().text}});
  } catch (const input_error&) {
    return;  // It has expired, or will in a few minutes.
  }
}

void factory::close() {
  std::vector<std::string> ids;
  ids.reserve(known_.size());
  for (const auto& [name, facts] : known_) ids.push_back(facts.first);
  if (ids.empty()) return;
  slurm::cancel(ids, /*pending_only=*/true);
  failures_in_a_row_ = 0;
  if (const std::size_t left = look_at_slurm().size(); left > 0)
    announce(fmt::format("Glideins still running: {}. Each leaves once it is idle", left));
}

}  // namespace troupe::cli::glidein
