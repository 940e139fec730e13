#pragma once

#include <array>
#include <memory>
#include <optional>

#include "actors/simulation/processes.hpp"
#include "actors/simulation/tally.hpp"
#include "net/http.hpp"
#include "runtime/classad/ad.hpp"

namespace troupe::actors::simulation {

enum class part : std::uint8_t { manager, server, fleet };
inline constexpr std::array all_parts{part::manager, part::server, part::fleet};
const char* to_string(part which);

struct queue_counts {
  std::int64_t idle = 0;
  std::int64_t running = 0;
  std::int64_t total = 0;
};

/// A manager, a queue server and simulated execute nodes: three processes on loopback, which read no
/// configuration but their own. Whatever goes wrong throws a std::exception. Any thread may use the const
/// functions.
class trial_pool {
public:
  /// Returns once every node shows in the collector. `knobs` are lines for all of them.
  trial_pool(workshop& place, std::int64_t nodes, std::int64_t slots, const std::string& knobs);

  /// Runs `troupe WORDS` on the submit node, and returns its standard output.
  std::string run(const std::vector<std::string>& words) const { return run_on(part::server, words); }
  classad::ad ask(part which, const net::request& question) const;

  /// Queues jobs that take `seconds`, with `commands` added to their description, and returns the cluster.
  std::string submit(std::int64_t count, std::int64_t seconds, const std::string& commands = "");
  std::int64_t submitted() const { return submitted_; }
  /// The event log of every job that `submit` was not told otherwise for.
  std::filesystem::path event_log() const { return folder_ / "jobs.log"; }

  queue_counts queue() const;
  /// Of the collector's machine ads, those that meet the constraint.
  std::int64_t machines(const std::string& constraint) const;
  const tally& fleet() const { return *counts_; }
  footprint cost(part which) const { return footprint_of(process_of(which)->pid()); }
  std::filesystem::path folder(part which) const { return folder_ / to_string(which); }

  /// Sleeps, unless a process has ended or the benchmark is interrupted.
  void pause(std::chrono::milliseconds time) const;
  /// Tries `done` less often the longer it takes, and gives up after 20 minutes.
  void await(std::string_view what, const std::function<bool()>& done) const;

  void kill(part which) { process_of(which).reset(); }
  /// The manager or the server; returns once it answers.
  void start(part which);
  /// Its threads then get only the CPU time that the others leave.
  void demote(part which) const;

private:
  std::optional<subprocess>& process_of(part which) { return processes_.at(static_cast<std::size_t>(which)); }
  const std::optional<subprocess>& process_of(part which) const {
    return processes_.at(static_cast<std::size_t>(which));
  }
  std::function<void()> execution(part which, std::vector<std::string> words) const;
  std::string run_on(part which, const std::vector<std::string>& words) const;
  std::string invite(const char* roles, std::int64_t uses) const;
  void configure(part which, const std::string& knobs) const;

  std::filesystem::path program_;
  std::filesystem::path folder_;
  std::shared_ptr<tally> counts_;
  std::array<std::optional<subprocess>, all_parts.size()> processes_;
  std::int64_t submitted_ = 0;
};

}  // namespace troupe::actors::simulation
