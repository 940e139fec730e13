#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "cli/output/terminal.hpp"
#include "runtime/classad/forms.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/nvidia.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli {

namespace {

constexpr std::int64_t most_copies = 64;

struct discovery_request {
  enum class naming : std::uint8_t { short_uuid, uuid, index };
  naming ids = naming::short_uuid;
  std::string tag = "GPUs";
  bool properties = false;
  bool extra = false;
  bool heeds_environment = false;
  std::int64_t copies = 1;
  bool divides_memory = false;
  bool packed = false;
  std::optional<nvidia_survey> simulated;
};

/// `models` is "D,N,D,N...": N devices of each of HTCondor's models D.
nvidia_survey simulate_devices(std::string_view models) {
  struct model {
    const char* name;
    double capability;
    std::int64_t memory_mib;
  };
  constexpr std::array<model, 5> known{{{"GeForce GT 330", 1.2, 1024},
                                        {"GeForce GTX 480", 2.0, 1536},
                                        {"Tesla V100-PCIE-16GB", 7.0, 24220},
                                        {"TITAN RTX", 7.5, 24220},
                                        {"A100-SXM4-40GB", 8.0, 40536}}};
  nvidia_survey survey{.cuda_version = 12000};
  const std::vector<std::string> numbers = split_list(models.empty() ? "0" : models);
  for (std::size_t at = 0; at < numbers.size(); at += 2) {
    const std::int64_t which = to_integer(numbers[at]).value_or(-1);
    const std::int64_t count = at + 1 < numbers.size() ? to_integer(numbers[at + 1]).value_or(-1) : 1;
    if (which < 0 || which >= std::ssize(known) || count < 0 || count > most_copies)
      throw input_error(
          "-simulate takes pairs of a model from 0 to 4 and a count up to 64, as in -simulate:3,1,4,2");
    const auto& [name, capability, memory] = known.at(static_cast<std::size_t>(which));
    for (std::int64_t made = 0; made < count; ++made) {
      const auto index = static_cast<unsigned>(survey.devices.size());
      survey.devices.push_back({.index = index,
                                .uuid = fmt::format("GPU-{:08x}-0000-0000-0000-000000000000", index),
                                .name = name,
                                .capability = capability,
                                .memory_mib = memory});
    }
  }
  return survey;
}

discovery_request read_discovery_request(arguments words) {
  using naming = discovery_request::naming;
  discovery_request request;
  const auto name_by = [&](naming chosen) { return [&, chosen](flag_reader&) { request.ids = chosen; }; };
  const auto copy = [&](bool divides) {
    return [&, divides](flag_reader& reader) {
      if (const auto given = reader.optional_value()) {
        request.copies = to_integer(*given).value_or(0);
      } else if (request.copies == 1) {
        request.copies = 2;
      }
      request.divides_memory = divides;
      if (request.copies < 1 || request.copies > most_copies)
        throw input_error(fmt::format("-repeat and -divide take a number from 1 to {}", most_copies));
    };
  };
  const auto usual = [](flag_reader&) {};
  flags line("troupe gpu_discovery [FLAG]...", "Lists this machine's NVIDIA GPUs, as a node finds them.",
             "troupe gpu_discovery -properties");
  line.on("prop|erties", "with an ad of each device's properties", request.properties)
      .on("ext|ra", "and its ClockMhz", request.extra)
      .on("short|-uuid", "", name_by(naming::short_uuid))
      .on("uuid", "name devices by their whole UUIDs", name_by(naming::uuid))
      .on("by-index", "name them CUDA0, CUDA1 and so on", name_by(naming::index))
      .on("tag NAME", "list them as DetectedNAME", request.tag)
      .on("rep|eat [N]", "list each N times, so that N jobs share it; 2 if not given", copy(false))
      .on("div|ide [N]", "the same, and divide its GlobalMemoryMb by N", copy(true))
      .on("pack|ed", "list a device's repetitions together", request.packed)
      .on("dirty|-environment", "only those in CUDA_VISIBLE_DEVICES, if that is set",
          request.heeds_environment)
      .on("sim|ulate", "with :D,N, pretend to find N devices of model D (0 to 4)",
          [&](flag_reader& reader) { request.simulated = simulate_devices(reader.modifiers()); })
      .on("nest|ed", "", usual)
      .on("cuda", "", usual);
  for (const char* spec : {"dyn|amic", "mix|ed", "verb|ose", "diag|nostic", "nvcuda", "cudart"})
    line.ignore(spec);
  for (const char* spec : {"hip", "opencl"}) line.refuse(spec, "Troupe finds only NVIDIA's devices");
  for (const char* spec : {"not-nested", "prefix TEXT", "config", "cron"})
    line.refuse(spec, "Troupe writes only nested ClassAds");
  line.refuse("dev|ice N", "set CUDA_VISIBLE_DEVICES, and give -dirty-environment");
  if (const auto operands = line.parse(words); !operands.empty())
    throw input_error("troupe gpu_discovery takes no argument such as '" + operands.front() + "'");
  if (!classad::is_identifier(request.tag)) throw input_error("-tag takes a name of letters and digits");
  return request;
}

/// As CUDA reads the list: by index or the start of a UUID, up to the first item that names nothing.
std::vector<nvidia_device> visible_devices(const std::vector<nvidia_device>& all, std::string_view list) {
  std::vector<nvidia_device> visible;
  for (const std::string& item : split_list(list)) {
    const std::size_t before = visible.size();
    std::ranges::copy_if(all, std::back_inserter(visible), [&](const nvidia_device& each) {
      return (item == std::to_string(each.index) || (item.size() > 4 && istarts_with(each.uuid, item))) &&
             std::ranges::find(visible, each.uuid, &nvidia_device::uuid) == visible.end();
    });
    if (visible.size() == before) break;
  }
  return visible;
}

std::string id_for(const nvidia_device& device, const nvidia_survey& survey, discovery_request::naming ids) {
  if (ids == discovery_request::naming::uuid || !device.uuid.starts_with("GPU-")) return device.uuid;
  if (ids == discovery_request::naming::index) return fmt::format("CUDA{}", device.index);
  std::string start = device.uuid.substr(0, std::size("GPU-12345678") - 1);
  const auto alike = [&](const nvidia_device& each) { return each.uuid.starts_with(start); };
  return std::ranges::count_if(survey.devices, alike) > 1 ? device.uuid : start;
}

classad::ad properties_of(const nvidia_device& device, const nvidia_survey& survey,
                          const discovery_request& request) {
  classad::ad shown{{"DeviceUuid", device.uuid.substr(device.uuid.starts_with("GPU-") ? 4 : 0)}};
  if (!device.name.empty()) shown.set("DeviceName", device.name);
  if (!device.pci_bus_id.empty()) shown.set("DevicePciBusId", device.pci_bus_id);
  if (device.capability) shown.set("Capability", *device.capability);
  if (device.has_ecc) shown.set("ECCEnabled", *device.has_ecc);
  if (device.memory_mib)
    shown.set("GlobalMemoryMb", *device.memory_mib / (request.divides_memory ? request.copies : 1));
  if (device.clock_mhz && request.extra) shown.set("ClockMhz", static_cast<double>(*device.clock_mhz));
  if (!survey.driver.empty()) shown.set("NvidiaDriver", survey.driver);
  if (const std::optional<int> version = survey.cuda_version) {
    const int tenths = *version / 1000 * 10 + *version % 1000 / 10;
    shown.update({{"MaxSupportedVersion", *version}, {"DriverVersion", tenths / 10.0}});
  }
  return shown;
}

int run_gpu_discovery(arguments words) {
  const discovery_request request = read_discovery_request(words);
  const nvidia_survey survey = request.simulated ? *request.simulated : survey_nvidia_devices();
  for (const std::string& fault : survey.faults) warn(fault);
  const char* visible = request.heeds_environment ? std::getenv("CUDA_VISIBLE_DEVICES") : nullptr;
  std::vector<std::string> ids;
  classad::ad devices;
  for (const nvidia_device& each : visible ? visible_devices(survey.devices, visible) : survey.devices) {
    std::string attribute = ids.emplace_back(id_for(each, survey, request.ids));
    classad::ad shown = properties_of(each, survey, request);
    shown.set("Id", attribute);
    std::ranges::replace_if(
        attribute, [](char letter) { return letter == '-' || letter == '/'; }, '_');
    devices.set(attribute, classad::value(std::move(shown)));
  }
  std::vector<std::string> listed;
  const auto copies = static_cast<std::size_t>(request.copies);
  listed.reserve(ids.size() * copies);
  for (std::size_t place = 0; place < ids.size() * copies; ++place)
    listed.push_back(ids[request.packed ? place / copies : place % ids.size()]);
  std::string text = listed.empty()
                         ? fmt::format("Detected{}=0\n", request.tag)
                         : fmt::format("Detected{}=\"{}\"\n", request.tag, fmt::join(listed, ", "));
  if (request.properties || request.extra) classad::append_long(text, devices);
  write_output(text);
  return 0;
}

const registration gpu_discovery_command({"gpu_discovery", "condor_gpu_discovery", "List this machine's GPUs",
                                          run_gpu_discovery});

}  // namespace

}  // namespace troupe::cli
