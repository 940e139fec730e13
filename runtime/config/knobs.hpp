#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace troupe::config {

/// A knob that Troupe acts on.
struct knob {
  std::string_view name;
  /// Unexpanded. Empty means undefined.
  std::string_view default_value;
  std::string_view meaning;
};

/// Every such knob. Code that reads a new one adds a row to one of the tables below, and to a page in docs/.
std::span<const knob> knobs();

/// The tables beside the one in knobs.cpp, each in the knobs_*.cpp of its name. A `*` in a name stands for
/// any text.
std::vector<knob> file_knobs();
std::vector<knob> gpu_knobs();
std::vector<knob> confinement_knobs();
std::vector<knob> guard_knobs();
std::vector<knob> member_knobs();
std::vector<knob> network_knobs();
std::vector<knob> operation_knobs();
std::vector<knob> share_knobs();
std::vector<knob> queue_knobs();
std::vector<knob> policy_knobs();
std::vector<knob> mirror_knobs();
std::vector<knob> remote_knobs();
std::vector<knob> terminal_knobs();
std::vector<knob> dag_knobs();
std::vector<knob> bridge_knobs();

/// By name, in any letter case.
const knob* find_knob(std::string_view name);

}  // namespace troupe::config
