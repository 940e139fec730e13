#include "actors/queue/job/accounting.hpp"

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/job/work_limits.hpp"

namespace troupe::actors::queue {

namespace {

void add_to(classad::ad& job, const classad::name& total, double amount) {
  job.set(total, job.real(total).value_or(0) + amount);
}

std::int64_t whole(const classad::ad& job, const classad::name& figure) {
  return job.integer(figure).value_or(0);
}

}  // namespace

void record_usage(classad::ad& job, const process::usage& used, std::int64_t now) {
  const double user = static_cast<double>(used.user_cpu_us) / 1e6;
  const double system = static_cast<double>(used.system_cpu_us) / 1e6;
  const auto elapsed = now - job.integer(attr::job_current_start_executing_date).value_or(now);
  job.set(attr::remote_user_cpu, user);
  job.set(attr::remote_sys_cpu, system);
  job.set(attr::cpus_usage, (user + system) / static_cast<double>(std::max<std::int64_t>(elapsed, 1)));
  job.set(attr::resident_set_size, used.peak_memory_kib);
  job.set(attr::memory_usage, (used.peak_memory_kib + 1023) / 1024);
  if (used.peak_memory_kib > whole(job, attr::image_size)) job.set(attr::image_size, used.peak_memory_kib);
  if (used.disk_kib > whole(job, attr::disk_usage)) job.set(attr::disk_usage, used.disk_kib);
}

void record_run(classad::ad& job, const attempt_outcome& outcome, std::int64_t now) {
  if (outcome.used) record_usage(job, *outcome.used, now);
  const auto elapsed =
      std::max<std::int64_t>(now - job.integer(attr::job_current_start_date).value_or(now), 0);
  job.set(attr::last_remote_wall_clock_time, static_cast<double>(elapsed));
  add_to(job, attr::remote_wall_clock_time, static_cast<double>(elapsed));
  add_to(job, attr::cumulative_remote_user_cpu, job.real(attr::remote_user_cpu).value_or(0));
  add_to(job, attr::cumulative_remote_sys_cpu, job.real(attr::remote_sys_cpu).value_or(0));
  add_to(job, attr::bytes_recvd, static_cast<double>(outcome.bytes_in));
  add_to(job, attr::bytes_sent, static_cast<double>(outcome.bytes_out));
  if (outcome.exit) job.set(attr::committed_time, whole(job, attr::committed_time) + elapsed);
}

void record_exit(classad::ad& job, eventlog::exit_status status) {
  job.set(attr::exit_by_signal, status.by_signal);
  job.set(status.by_signal ? attr::exit_signal : attr::exit_code, status.number);
  job.erase(status.by_signal ? attr::exit_code : attr::exit_signal);
}

eventlog::usage run_usage(const classad::ad& job, const attempt_outcome& outcome) {
  return {{whole(job, attr::remote_user_cpu), whole(job, attr::remote_sys_cpu)},
          outcome.bytes_out,
          outcome.bytes_in};
}

eventlog::usage total_usage(const classad::ad& job) {
  return {{whole(job, attr::cumulative_remote_user_cpu), whole(job, attr::cumulative_remote_sys_cpu)},
          whole(job, attr::bytes_sent),
          whole(job, attr::bytes_recvd)};
}

std::vector<eventlog::resource> resource_table(const classad::ad& job, const classad::ad& asked) {
  if (!job.contains(attr::cpus_provisioned)) return {};
  std::vector<eventlog::resource> rows{
      {"Cpus", job.real(attr::cpus_usage), asked.real(attr::request_cpus), job.real(attr::cpus_provisioned)},
      {"Disk", job.real(attr::disk_usage), asked.real(attr::request_disk), job.real(attr::disk_provisioned)},
      {"Memory", job.real(attr::memory_usage), asked.real(attr::request_memory),
       job.real(attr::memory_provisioned)},
  };
  const classad::work_allowance allowance(attribute_steps);
  for (const std::string& each : recorded_resources(job))
    rows.push_back({each, std::nullopt, asked.real("Request" + each), job.real(each + "Provisioned")});
  return rows;
}

std::int64_t increment(classad::ad& job, const classad::name& counter) {
  const auto count = static_cast<std::int64_t>(static_cast<std::uint64_t>(whole(job, counter)) + 1);
  job.set(counter, count);
  return count;
}

}  // namespace troupe::actors::queue
