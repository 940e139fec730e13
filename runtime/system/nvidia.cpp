#include "runtime/system/nvidia.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <memory>
#include <stdexcept>

namespace troupe {

namespace {

/// The part of NVML's interface that is used here. Its header comes only with the CUDA toolkit.
class nvml {
public:
  using device = void*;
  static constexpr int success = 0, driver_not_loaded = 9, function_not_found = 13, gpu_not_found = 28;
  static constexpr int multiprocessor_clock = 1;
  struct memory {
    unsigned long long total, free, used;
  };
  struct pci_info {
    std::array<char, 16> short_bus_id;
    std::array<unsigned, 5> numbers;
    std::array<char, 32> bus_id;
  };

  explicit operator bool() const { return library_ != nullptr; }

  /// The arguments must have exactly the function's types. An old driver lacks some functions.
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(::dlsym(library_.get(), name));
    return function ? function(arguments...) : function_not_found;
  }

  template <class... Device>
  std::string text(const char* name, Device... of) const {
    constexpr unsigned longest = 96;
    std::array<char, longest + 1> buffer{};
    return call(name, of..., buffer.data(), longest) == success ? buffer.data() : "";
  }

  std::string cause(int code) const {
    const auto function = reinterpret_cast<const char* (*)(int)>(::dlsym(library_.get(), "nvmlErrorString"));
    const char* words = function ? function(code) : nullptr;
    return fmt::format("{} (NVML error {})", words ? words : "unknown", code);
  }

private:
  struct closer {
    void operator()(void* library) const { ::dlclose(library); }
  };
  std::unique_ptr<void, closer> library_{::dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL)};
};

/// What a GPU's MIG instances have in common with it.
nvidia_device read_board(const nvml& driver, nvml::device board, unsigned index) {
  nvidia_device found{.index = index};
  if (int major = 0, minor = 0;
      driver.call("nvmlDeviceGetCudaComputeCapability", board, &major, &minor) == nvml::success)
    found.capability = (major * 10 + minor) / 10.0;
  if (int current = 0, pending = 0;
      driver.call("nvmlDeviceGetEccMode", board, &current, &pending) == nvml::success)
    found.has_ecc = current != 0;
  if (unsigned clock = 0;
      driver.call("nvmlDeviceGetMaxClockInfo", board, nvml::multiprocessor_clock, &clock) == nvml::success)
    found.clock_mhz = clock;
  if (nvml::pci_info pci{}; driver.call("nvmlDeviceGetPciInfo_v3", board, &pci) == nvml::success)
    found.pci_bus_id = pci.short_bus_id.data();
  return found;
}

/// The board itself, or in MIG mode its instances, whose numbers may have gaps.
std::vector<nvml::device> usable_parts(const nvml& driver, nvml::device board) {
  unsigned is_split = 0;
  unsigned pending = 0;
  if (driver.call("nvmlDeviceGetMigMode", board, &is_split, &pending) != nvml::success || is_split == 0)
    return {board};
  unsigned most = 0;
  driver.call("nvmlDeviceGetMaxMigDeviceCount", board, &most);
  std::vector<nvml::device> parts;
  for (unsigned index = 0; index < most; ++index) {
    nvml::device part = nullptr;
    if (driver.call("nvmlDeviceGetMigDeviceHandleByIndex", board, index, &part) == nvml::success)
      parts.push_back(part);
  }
  return parts;
}

void survey_board(const nvml& driver, unsigned index, nvidia_survey& survey) {
  const auto leave_out = [&](std::string_view cause) {
    survey.faults.push_back(fmt::format("GPU {} is left out: {}", index, cause));
  };
  nvml::device board = nullptr;
  if (const int code = driver.call("nvmlDeviceGetHandleByIndex_v2", index, &board); code != nvml::success)
    return leave_out(driver.cause(code));
  const nvidia_device common = read_board(driver, board, index);
  const std::vector<nvml::device> parts = usable_parts(driver, board);
  if (parts.empty()) leave_out("it is in MIG mode and has no instances");
  for (const nvml::device part : parts) {
    nvidia_device found = common;
    found.uuid = driver.text("nvmlDeviceGetUUID", part);
    found.name = driver.text("nvmlDeviceGetName", part);
    if (nvml::memory bytes{}; driver.call("nvmlDeviceGetMemoryInfo", part, &bytes) == nvml::success)
      found.memory_mib = static_cast<std::int64_t>(bytes.total >> 20);
    if (found.uuid.empty()) {
      leave_out("the driver gives no UUID for it");
    } else {
      survey.devices.push_back(std::move(found));
    }
  }
}

}  // namespace

bool has_nvidia_library() {
  return static_cast<bool>(nvml());
}

nvidia_survey survey_nvidia_devices() {
  const nvml driver;
  if (!driver) return {};
  int code = driver.call("nvmlInit_v2");
  if (code == nvml::driver_not_loaded || code == nvml::gpu_not_found) return {};
  unsigned count = 0;
  if (code == nvml::success) code = driver.call("nvmlDeviceGetCount_v2", &count);
  if (code != nvml::success) throw std::runtime_error("NVIDIA's driver fails: " + driver.cause(code));

  nvidia_survey survey{.driver = driver.text("nvmlSystemGetDriverVersion")};
  if (int version = 0; driver.call("nvmlSystemGetCudaDriverVersion", &version) == nvml::success)
    survey.cuda_version = version;
  for (unsigned index = 0; index < count; ++index) survey_board(driver, index, survey);
  driver.call("nvmlShutdown");
  return survey;
}

}  // namespace troupe
