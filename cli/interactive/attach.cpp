#include "cli/interactive/attach.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <thread>

#include "cli/command.hpp"
#include "cli/output/terminal.hpp"

namespace troupe::cli::interactive {
namespace {

constexpr std::int64_t status_idle = 1;
constexpr std::int64_t status_running = 2;
constexpr std::int64_t status_held = 5;
constexpr std::int64_t grid_universe = 9;

classad::ad look_at_job(client& node, const std::string& job) {
  return node.request(
      {.path = "/v1/jobs/" + job, .query = {{"projection", "JobStatus,JobUniverse,HoldReason,RemoteHost"}}});
}

int longer_pause(int pause_ms) {
  return std::min(pause_ms + pause_ms / 2, 1000);
}

void welcome(const shell_request& request, const classad::ad& job, std::int64_t job_pid) {
  if (!request.has_tty || !request.command.empty()) return;
  write_output(fmt::format("Welcome to {}!\n", printable(job.string("RemoteHost").value_or("your job"))));
  if (!request.ends_job) write_output(fmt::format("Your condor job is running with pid(s) {}.\n", job_pid));
}

int attach_when_running(client& node, const shell_request& request, attach_options& options,
                        const signal_watch& signals) {
  for (int pause_ms = 10;; pause_ms = longer_pause(pause_ms)) {
    const classad::ad job = look_at_job(node, request.job);
    const auto state = job.integer("JobStatus");
    const auto refuse = [&](std::string_view cause) {
      throw input_error(fmt::format("job {} {}", request.job, cause));
    };
    if (job.integer("JobUniverse") == grid_universe) refuse("is a grid job, which can have no terminal");
    if (state == status_held) refuse("is held: " + printable(job.string("HoldReason").value_or("")));
    if (state != status_idle && state != status_running) refuse("has ended");
    if (state == status_running) {
      const auto opened = [&](std::int64_t job_pid) {
        // From now on that job ends by itself, and removing it would lose what its user has made.
        if (request.ends_job) options.removes_on_interrupt = false;
        welcome(request, job, job_pid);
      };
      if (const auto status = run_session(node.where(), request, signals, opened)) return *status;
    }
    if (!options.waits) refuse("is not running. -auto-retry waits for it");
    signals.wait({}, pause_ms);
  }
}

void remove_unattended(client& node, const std::string& job) {
  try {
    const auto results =
        node.act({.verb = "remove", .select = {{.id = job}}, .reason = "its terminal has gone"});
    if (results.front().changed > 0) fmt::print(stderr, "Removed job {}.\n", job);
  } catch (const input_error& error) {
    warn(fmt::format("cannot remove job {}: {}", job, error.what()));
  }
}

}  // namespace

std::string own_shell() {
  const char* shell = std::getenv("SHELL");
  return shell != nullptr ? shell : "";
}

int attach(client& node, const shell_request& request, attach_options options,
           std::unique_ptr<signal_watch> signals) {
  const auto give_up = [&] {
    if (options.removes_on_interrupt) remove_unattended(node, request.job);
  };
  try {
    const std::unique_ptr<signal_watch> watch = std::move(signals);
    options.announce();
    watch->check();
    return attach_when_running(node, request, options, *watch);
  } catch (const interrupted& stop) {
    give_up();
    std::raise(stop.signal);
    return 128 + stop.signal;
  } catch (const std::exception&) {
    give_up();
    throw;
  }
}

void await_job_end(client& node, const std::string& job) {
  for (int pause_ms = 10;; pause_ms = longer_pause(pause_ms)) {
    const classad::ad found = look_at_job(node, job);
    if (const auto reason = found.string("HoldReason"))
      warn(fmt::format("job {} is held: {}", job, printable(*reason)));
    if (found.integer("JobStatus") != status_running) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(pause_ms));
  }
}

}  // namespace troupe::cli::interactive
