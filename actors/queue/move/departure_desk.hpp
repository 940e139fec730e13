#pragma once

#include <map>

#include "actors/queue/server/desk.hpp"

namespace troupe::actors::queue {

/// The origin's side of `troupe move`. It freezes jobs on disk before a courier offers them, and lets go of
/// them, or thaws them, only on the target's durable verdict. So two servers never both run a job.
class departure_desk : public desk {
public:
  /// How long a client waits without a sign of the target.
  static constexpr std::chrono::seconds patience{20};
  static constexpr std::size_t parcels_under_way = 8;
  static constexpr std::size_t most_parcel_jobs = 2000;
  static constexpr std::size_t most_parcel_bytes = std::size_t{4} << 20;

  /// Sends a courier for each departure that a crash cut short.
  explicit departure_desk(setting where);

  void wake() override;
  /// These servers will never answer, so the jobs frozen for them stay here.
  void on_revoked(const std::vector<std::string>& nodes);
  void on_peer_up(const std::string& node);

private:
  struct move {
    requester asker;
    std::string node;
    std::string name;
    selection_walk walk;
    time_point until;
    bool welcomed = false;
    /// The selector of each job, by the number of its parcel.
    std::map<std::uint64_t, std::vector<std::size_t>> parcels = {};
    std::string objection = {};
  };
  struct continue_move {
    std::uint64_t ticket = 0;
    /// From the examiner.
    std::optional<constraint_finding> finding = {};
  };

  bool receive(const message& content) override;
  void on_move(move_jobs& request);
  void on_welcomed(const move_welcomed& reply);
  void on_continue(const continue_move& next);
  void on_verdict(const parcel_verdict& verdict);
  void on_progress(const pull_spool&);
  void freeze_next(move& moving);
  void freeze_party(move& moving, const job_ptr& named);
  const cluster& cluster_of(const departure& leaving) const;
  void settle_node_jobs(int workflow, const std::string& objection);
  void keep(const job_ptr& row, const std::string& objection);
  void send_courier(std::uint64_t number);
  void refuse(std::uint64_t ticket, refusal::kind why, const std::string& cause);

  std::map<std::uint64_t, move> moves_;
  std::uint64_t last_ticket_;
};

}  // namespace troupe::actors::queue
