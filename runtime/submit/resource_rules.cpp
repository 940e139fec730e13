#include <fmt/format.h>

#include <array>
#include <cctype>

#include "runtime/submit/rules.hpp"
#include "runtime/submit/sizes.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

/// The command, or else the site's default. `undefined` asks for nothing.
std::optional<command> find_request(job_draft& job, std::string_view name, const classad::name& attribute,
                                    std::string_view default_knob) {
  auto given = job.find({name, attribute.text()});
  if (!given && !job.has(attribute)) given = job.knob_as_command(default_knob);
  if (given && iequals(given->text, "undefined")) return std::nullopt;
  return given;
}

void check_unit_given(job_draft& job, const command& given, std::int64_t unit) {
  const std::string& strictness = job.knob("SUBMIT_REQUEST_MISSING_UNITS");
  if (strictness.empty() || std::isalpha(static_cast<unsigned char>(given.text.back())) != 0) return;
  if (istarts_with(given.source->name, "JOB_DEFAULT_")) return;
  const std::string remark =
      fmt::format("give a unit, such as MB or GB. Without one this is in {}", unit == kibibyte ? "KB" : "MB");
  if (iequals(strictness, "error")) given.reject(remark);
  job.warn(given, remark);
}

classad::expr size_or_expression(job_draft& job, const command& given, std::int64_t unit) {
  if (const auto size = parse_size(given.text, unit)) {
    check_unit_given(job, given, unit);
    return *size;
  }
  try {
    return job.expression(given.text);
  } catch (const input_error& error) {
    given.reject(fmt::format("this is no size, such as 512M or 2 GB, and no expression ({})", error.what()));
  }
}

/// The sizes of a list, of which the last may be an expression.
std::vector<classad::expr> size_steps(job_draft& job, command given, std::int64_t unit) {
  std::vector<classad::expr> steps;
  std::size_t start = 0;
  for (auto comma = given.text.find(','); comma != std::string::npos; comma = given.text.find(',', start)) {
    const auto size = parse_size(std::string_view(given.text).substr(start, comma - start), unit);
    if (!size) break;
    steps.emplace_back(*size);
    start = comma + 1;
  }
  given.text = std::string(trim(std::string_view(given.text).substr(start)));
  if (!given.text.empty()) steps.push_back(size_or_expression(job, given, unit));
  return steps;
}

/// Whether the text starts as `1,5GB` or `2,048` do: a number with a comma in it, not a list of sizes.
bool has_comma_in_number(std::string_view text) {
  const auto comma = text.find_first_not_of("0123456789");
  if (comma == 0 || comma > 3 || text[comma] != ',') return false;
  const std::size_t digits =
      std::min(text.find_first_not_of("0123456789", comma + 1), text.size()) - comma - 1;
  return digits >= 1 && digits <= 3;
}

/// After a comma stand the sizes for later tries, as in `retry_request_memory`.
void set_sized_request(job_draft& job, std::string_view name, const classad::name& attribute,
                       std::string_view default_knob, std::int64_t unit) {
  const auto later = job.find({fmt::format("retry_{}", name)});
  const auto given = find_request(job, name, attribute, default_knob);
  if (!given) return;
  if (has_comma_in_number(given->text)) {
    given->reject(
        "write a number without commas, and with a point for decimals; give each size of a list its unit");
  }
  std::vector<classad::expr> steps = size_steps(job, *given, unit);
  job.set(attribute, steps.front());
  steps.erase(steps.begin());
  if (steps.empty() && later) steps = size_steps(job, *later, unit);
  if (!steps.empty()) job.set("Retry" + attribute.text(), classad::value(std::move(steps)));
}

/// CUDA's number for a version: 11020 for 11.2.
std::optional<std::int64_t> cuda_number(std::string_view version) {
  const auto point = version.find('.');
  const auto major = to_integer(version.substr(0, point));
  const auto minor = point == std::string_view::npos ? 0 : to_integer(version.substr(point + 1));
  if (!major || !minor || *major < 0 || *major > 1'000'000 || *minor < 0 || *minor > 99) return std::nullopt;
  return *major > 1000 ? *major : *major * 1000 + *minor * 10;
}

void set_gpu_properties(job_draft& job) {
  job.set_expression("RequireGPUs", {"require_gpus", "RequireGPUs"});
  job.set_expression("GPUsMinCapability", {"gpus_minimum_capability", "GPUsMinCapability"});
  job.set_expression("GPUsMaxCapability", {"gpus_maximum_capability", "GPUsMaxCapability"});
  if (const auto memory = job.find({"gpus_minimum_memory", "GPUsMinMemory"})) {
    job.set("GPUsMinMemory", size_or_expression(job, *memory, mebibyte));
  }
  if (const auto runtime = job.find({"gpus_minimum_runtime", "GPUsMinRuntime"})) {
    const auto number = cuda_number(runtime->text);
    job.set("GPUsMinRuntime", number ? classad::expr(*number) : job.expression(*runtime));
  }
}

}  // namespace

void set_cpus(job_draft& job) {
  static const classad::name attribute{"RequestCpus"};
  if (const auto given = find_request(job, "request_cpus", attribute, "JOB_DEFAULT_REQUESTCPUS")) {
    job.set(attribute, job.expression(*given));
  }
}

void set_memory(job_draft& job) {
  static const classad::name attribute{"RequestMemory"};
  // A batch system has a default of its own, and kills a job that outgrows what it asked for.
  if (goes_to_batch_system(job) && !job.find({"request_memory", "RequestMemory"})) return;
  set_sized_request(job, "request_memory", attribute, "JOB_DEFAULT_REQUESTMEMORY", mebibyte);
  if (const auto most = job.find({"retry_request_memory_max"})) {
    job.set("MaxRequestMemory", size_or_expression(job, *most, mebibyte));
  }
  if (const auto increase = job.find({"retry_request_memory_increase"})) {
    const auto size = parse_size(increase->text, mebibyte);
    job.set("NextRequestMemory",
            size ? job.expression(fmt::format("RequestMemory + {}", *size)) : job.expression(*increase));
  }
}

void set_disk(job_draft& job) {
  static const classad::name attribute{"RequestDisk"};
  set_sized_request(job, "request_disk", attribute, "JOB_DEFAULT_REQUESTDISK", kibibyte);
}

void set_size_estimates(job_draft& job) {
  for (const auto& [name, attribute] : {std::pair{"image_size", "ImageSize"}, {"disk_usage", "DiskUsage"}}) {
    const auto given = job.find({name, attribute});
    if (!given) continue;
    const std::int64_t size = parse_size(given->text, kibibyte).value_or(0);
    if (size < 1) given->reject("must be a size above zero, such as 512M");
    job.set(attribute, size);
  }
}

void set_gpus(job_draft& job) {
  static const classad::name attribute{"RequestGPUs"};
  const auto given = find_request(job, "request_gpus", attribute, "JOB_DEFAULT_REQUESTGPUS");
  if (given) job.set(attribute, job.expression(*given));
  if (given || job.has(attribute) || job.find({"MY.RequestGPUs"})) {
    set_gpu_properties(job);
  } else if (const auto property =
                 job.find({"require_gpus", "gpus_minimum_capability", "gpus_maximum_capability",
                           "gpus_minimum_memory", "gpus_minimum_runtime"})) {
    job.warn(*property, "this has no effect without request_gpus");
  }
  if (const auto version = job.find({"cuda_version", "CUDAVersion"})) {
    const auto number = cuda_number(version->text);
    if (!number) version->reject("must be a version such as 11 or 11.2");
    // Here, unlike above, HTCondor counts minor versions in ones.
    const bool is_dotted = version->text.find('.') != std::string::npos;
    job.set("CUDAVersion", is_dotted ? *number / 1000 * 1000 + *number % 1000 / 10 : *number);
  }
}

void set_custom_resource(job_draft& job, const macro& defined) {
  constexpr std::array<std::string_view, 4> standard{"request_cpus", "request_memory", "request_disk",
                                                     "request_gpus"};
  const std::string name = to_lower(defined.name);
  const std::string resource = defined.name.substr(std::string_view("request_").size());
  if (std::ranges::find(standard, name) != standard.end() || name == "require_gpus" || resource.size() < 2 ||
      resource.starts_with('_') || !classad::is_identifier("Request" + resource)) {
    return;
  }
  if (name.starts_with("require_")) {
    if (!job.macros().read("request_" + resource).value) return;
    if (const auto given = job.find(job.macros().read(name)))
      job.set("Require" + resource, job.expression(*given));
    return;
  }
  const auto given = job.find(job.macros().read(name));
  if (!given) return;
  const bool is_gpu_memory = name == "request_gpu_memory" || name == "request_gpus_memory";
  if (is_gpu_memory || name == "request_cpu" || name == "request_gpu") {
    job.warn(*given, fmt::format("this is no submit command. Did you mean '{}'?",
                                 is_gpu_memory ? "gpus_minimum_memory" : name + "s"));
    return;
  }
  constexpr std::array<std::string_view, 4> resources{"cpus", "memory", "disk", "gpus"};
  if (const auto nearest = iequals(resource, "mem") ? "memory" : nearest_name(resource, resources)) {
    const std::string doubt =
        fmt::format("this asks for a resource named {}. Did you mean 'request_{}'?", resource, *nearest);
    if (parse_size(given->text, 1) && !job.constant(*given).as_real()) given->reject(doubt);
    job.warn(*given, doubt);
  }
  job.set("Request" + resource, job.expression(*given));
}

}  // namespace troupe::submit
