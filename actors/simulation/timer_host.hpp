#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "actors/simulation/tally.hpp"
#include "runtime/process/host.hpp"

namespace troupe::actors::simulation {

/// Stands in for the processes of any number of nodes, with one thread. A job is a timer for as many seconds
/// as its first argument says. Meanwhile it reports its usage as often as a real job that keeps a CPU busy.
/// It must outlive its keepers.
class timer_host : public process::host {
public:
  explicit timer_host(tally& counts) : counts_(counts) {}

  std::unique_ptr<process::keeper> open_keeper(const std::string& account, const std::string& execute_folder,
                                               std::function<void(process::keeper_event)> on_event) override;
  /// Throws std::logic_error: only a queue server opens users' files.
  std::unique_ptr<process::file_lane> open_lane(const std::string& account,
                                                std::function<void(process::file_reply)> on_reply) override;

private:
  using clock = std::chrono::steady_clock;
  class timer_keeper;
  using agenda = std::multimap<clock::time_point, timer_keeper*>;

  void keep_time(const std::stop_token& stop);
  void count_running(std::int64_t change);

  tally& counts_;
  /// Guards the keepers too.
  std::mutex mutex_;
  std::condition_variable agenda_changed_;
  agenda agenda_;
  clock::time_point counted_until_ = clock::now();
  std::jthread thread_{[this](const std::stop_token& stop) { keep_time(stop); }};
};

}  // namespace troupe::actors::simulation
