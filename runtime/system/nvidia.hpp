#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// NVIDIA's GPUs, through NVML: the driver's library, which unlike nvidia-smi's output is a stable interface.
namespace troupe {

/// A GPU, or a MIG instance of one. What the driver cannot tell is absent or empty.
struct nvidia_device {
  /// The GPU's number in nvidia-smi, which its MIG instances share.
  unsigned index = 0;
  /// "GPU-..." or "MIG-...".
  std::string uuid;
  std::string name;
  std::string pci_bus_id;
  std::optional<double> capability;
  std::optional<std::int64_t> memory_mib;
  std::optional<bool> has_ecc;
  std::optional<unsigned> clock_mhz;
};

struct nvidia_survey {
  std::string driver;
  /// The newest CUDA that the driver runs: 12040 for 12.4.
  std::optional<int> cuda_version;
  /// A GPU in MIG mode is here only by its instances.
  std::vector<nvidia_device> devices;
  /// A sentence for each device that was left out.
  std::vector<std::string> faults;
};

/// Whether the library is installed. It does not touch the devices.
bool has_nvidia_library();

/// Finds nothing where there is no driver, and throws std::runtime_error if the driver fails. A broken device
/// can make it hang, so a node calls it in another process.
nvidia_survey survey_nvidia_devices();

}  // namespace troupe
