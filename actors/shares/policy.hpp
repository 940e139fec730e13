#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "actors/protocol/resources.hpp"
#include "actors/shares/group_tree.hpp"

namespace troupe::actors::shares {

/// The real priority of a newcomer, and the best there is. Times its factor, it is the effective priority.
inline constexpr double best_priority = 0.5;

/// The attribute by which a machine overrides SLOT_WEIGHT.
inline const classad::name own_slot_weight{"SlotWeight"};

/// All that the configuration says about sharing the pool. It never changes, and any thread may read it.
class policy {
public:
  /// Throws input_error with the file, line and cause.
  explicit policy(const config::settings& knobs);

  /// The factor of a submitter for whom no command has set one.
  double priority_factor(std::string_view submitter) const;

  /// The real priority after `elapsed`, during which its submitter held `usage` on average.
  double decayed(double real_priority, double usage, std::chrono::duration<double> elapsed) const;

  /// The most of a concurrency limit that the pool's claims may hold.
  double limit_of(std::string_view name) const;

  /// What a claim of `size` on `machine` counts for.
  double weigh(const classad::ad& machine, const resources& size) const;
  /// Whether that depends on nothing but the claim's CPUs.
  bool weighs_cpus_alone(const classad::ad& machine) const;
  const classad::expr& slot_weight() const { return slot_weight_; }

  /// What a machine adds to the pool's size.
  double pool_weight(const classad::ad& machine, classad::moment now) const;

  /// What one idle job adds to its group's demand.
  double weigh_request(const classad::ad& request, classad::moment now) const;

  /// The attributes of jobs that a cycle reads besides what the machines read, in the order of `name`'s `<`.
  const std::vector<classad::name>& job_attributes() const { return job_attributes_; }

  group_tree groups;
  bool allows_oversubscription;
  bool strict_quotas;
  bool weighs_slots;
  bool weighs_demand;
  bool ignores_priorities;
  std::int64_t rounds;
  double round_robin_rate;
  std::int64_t most_wide_holds;
  std::int64_t steps_per_submitter;
  classad::expr group_order;
  std::optional<classad::expr> pool_constraint;
  /// In these, MY is the slot. Between them comes the job's Rank.
  classad::expr pre_job_rank;
  classad::expr post_job_rank;

  bool considers_preemption;
  bool preempts_early;
  /// Empty when it can never hold.
  std::optional<classad::expr> preemption_requirements;
  classad::expr preemption_rank;

  /// For the log at start: knobs about shares that have no effect, each with its file and line.
  std::vector<std::string> warnings;

private:
  void read_limit(const config::definition& set, const std::string& knob, const config::settings& knobs);
  void list_job_attributes(const config::settings& knobs);
  const classad::expr& weight_on(const classad::ad& machine) const;

  classad::expr slot_weight_;
  std::optional<classad::expr> request_weight_;
  double half_life_seconds_;
  double default_factor_;
  double nice_factor_;
  double remote_factor_;
  std::string nice_group_;
  std::string local_domain_;
  double default_limit_;
  std::map<std::string, double, iless> limits_;
  std::map<std::string, double, iless> set_limits_;
  std::vector<classad::name> job_attributes_;
};

}  // namespace troupe::actors::shares
