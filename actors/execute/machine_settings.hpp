#pragma once

#include <memory>
#include <string>

#include "actors/execute/inventory.hpp"
#include "actors/execute/launch.hpp"
#include "actors/protocol/node_identity.hpp"
#include "actors/protocol/resources.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::actors::execute {

/// What a machine and its slots are configured with.
struct machine_settings {
  /// What follows "slot1@".
  std::string name;
  /// What all its slots' ads have in common.
  shared_ad ad;
  /// The same in the long form, with which each job's .machine.ad begins.
  std::string ad_text;
  resources total;
  /// Its named resources, of which `total` has those that are online.
  inventory stock;
  /// Absent for the machine of the local and scheduler universes, which is not advertised, carves nothing and
  /// so never fills.
  std::optional<address> collector;

  std::string execute_folder;
  /// Negative for no limit.
  duration claim_worklife{};
  /// The longest wait between the soft and the hard kill, ordinarily and when the node stops.
  duration vacate_time{};
  duration killing_timeout{};
  launch_settings launch;

  /// Both are evaluated in a slot's ad, against its job. A PREEMPT that is plainly false is absent.
  std::optional<classad::expr> preempt;
  classad::expr retirement = 0;
  duration polling_interval = std::chrono::seconds(5);
  /// The node stops after this long without a claim. Zero for never.
  duration noclaim_shutdown{};
  /// The machine's load average. It does not block.
  double (*measure_load)() = nullptr;
};

/// These ask the operating system about the machine, so they may block. They throw input_error for a knob
/// that will not do.
machine_settings configure_machine(const config::settings& knobs, const node_identity& node);
machine_settings configure_local_machine(const config::settings& knobs, const node_identity& node);

}  // namespace troupe::actors::execute
