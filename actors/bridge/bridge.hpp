#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>

#include "actors/bridge/back_end.hpp"
#include "actors/bridge/bridge_settings.hpp"

namespace troupe::actors::bridge {

/// One user's jobs in one remote system. Starts, endings and status calls each have a lane, with one call
/// under way at most, so that none of them waits for another.
class bridge : public actor {
public:
  static constexpr std::size_t jobs_per_call = 50;

  bridge(bridge_key key, std::shared_ptr<const bridge_settings> settings)
      : key_(std::move(key)), settings_(std::move(settings)), probe_interval_(settings_->shortest_probe) {}

  void wake() override;

private:
  enum class stage : std::uint8_t {
    to_start,
    /// The remote system may have it or not. The next status call tells.
    in_doubt,
    remote,
    to_collect,
    to_cancel,
    to_forget,
    /// It is in a call, or its ending is with the server.
    aside,
  };
  struct entry {
    bridge_order order;
    /// Its place in each queue.
    std::uint64_t number = 0;
    stage at = stage::aside;
    remote_state last = {};
    bool ever_sent = false;
    bool withdrawn = false;
    bool cancelled = false;
    bool in_call = false;
    std::optional<time_point> missing_since = {};
  };
  struct lane {
    /// Of the call under way, or 0.
    std::uint64_t call = 0;
    step what = step::survey;
    std::vector<std::string> tickets;
    time_point not_before;
    duration back_off{};
    std::string trouble;
  };
  /// To itself, so that a burst of orders makes one call.
  struct nudge {};

  bool receive(const message& content) override;
  void on_order(const bridge_order& order);
  void on_nudge(const nudge&);
  void on_answer(const remote_answer& result);

  void withdraw(entry& job);
  void after_start(entry& job, const remote_result* result);
  void after_survey(entry& job, const remote_result* result);
  void after_ending_step(step what, entry& job, const remote_result* result);
  void observe(entry& job, const remote_state& state);
  void end(entry& job, const grid_ending& ending);
  void drop(entry& job);
  void pace(lane& used, const std::string& trouble);

  void call(lane& free, step what, std::initializer_list<stage> from);
  void move(entry& job, stage to);
  void probe_soon();
  void report(const entry& job, bridge_report::kind what, grid_ending ending = {}) const;
  std::map<std::uint64_t, entry*>& queue(stage of) { return queues_.at(static_cast<std::size_t>(of)); }

  bridge_key key_;
  std::shared_ptr<const bridge_settings> settings_;
  /// By ticket.
  std::map<std::string, entry> jobs_;
  std::array<std::map<std::uint64_t, entry*>, static_cast<std::size_t>(stage::aside) + 1> queues_;
  std::uint64_t last_number_ = 0;

  lane starts_;
  lane endings_;
  lane surveys_;
  /// It grows while nothing changes.
  duration probe_interval_;
  time_point next_probe_;
  /// What the server was last told.
  std::optional<std::string> told_trouble_;
  bool nudged_ = false;
};

}  // namespace troupe::actors::bridge
