#include "runtime/submit/container_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "runtime/submit/file_lists.hpp"
#include "runtime/submit/job_paths.hpp"
#include "runtime/submit/universe.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

std::span<const classad::name> image_attributes() {
  static const std::array<classad::name, 4> names{"DockerImage", "ContainerImage", "SingularityImage",
                                                  "ApptainerImage"};
  return names;
}

bool names_an_image(const classad::expr& given) {
  return given != classad::expr() && given != "" && given != false;
}

bool asks_for_container(const classad::ad& job) {
  static const std::array<classad::name, 2> wishes{"WantDocker", "WantContainer"};
  const auto is_set = [&](const classad::name& attribute) {
    const classad::expr* given = job.find(attribute);
    return given != nullptr && names_an_image(*given);
  };
  return std::ranges::any_of(image_attributes(), is_set) || std::ranges::any_of(wishes, is_set);
}

bool is_container_ability(const classad::name& attribute) {
  static const std::array<classad::name, 6> abilities{"HasSingularity", "HasContainer", "HasDocker",
                                                      "HasDockerURL",   "HasSIF",       "HasSandboxImage"};
  return std::ranges::count(abilities, attribute) > 0;
}

std::optional<std::string> lack_in_container(const classad::ad& job) {
  if (!asks_for_container(job)) return std::nullopt;
  const auto chosen = universe_numbered(job.integer("JobUniverse").value_or(0)).value_or(universe::vanilla);
  if (chosen != universe::vanilla)
    return fmt::format("the job asks for a container, which the {} universe cannot give", name_of(chosen));
  const std::string network = job.string("DockerNetworkType").value_or("host");
  if (!iequals(network, "host") && !iequals(network, "none"))
    return fmt::format("docker_network_type must be host or none, not '{}'", network);
  if (!job.string("ContainerTargetDir").value_or("/").starts_with('/'))
    return "container_target_dir must be an absolute path";
  return std::nullopt;
}

void fit_container_to_slot(classad::ad& job, const classad::ad& slot) {
  if (!asks_for_container(job)) return;
  // A slot whose trial is pending gives the job back.
  if (slot.boolean("HasSingularity") != true && slot.boolean(container_trial_pending) != true) {
    throw input_error(fmt::format(
        "The job needs a container, and {} runs none. Add TARGET.HasSingularity to the job's Requirements",
        slot.string("Name").value_or("its machine")));
  }
  static const classad::expr reaches_folder = classad::parse_expr(
      "MY.WantSandboxImage && MY.FileSystemDomain == TARGET.FileSystemDomain && "
      "splitUserName(MY.User)[1] == TARGET.UidDomain");
  const std::string image = job.string("ContainerImageFullPath").value_or("");
  std::vector<std::string> inputs = parse_file_list(job.string("TransferInput").value_or(""));
  if (!url_scheme(image).empty() || job.contains(spool_attribute) ||
      !classad::evaluate(reaches_folder, job, &slot).is_true() || std::erase(inputs, image) == 0)
    return;
  job.update({{"TransferInput", fmt::to_string(fmt::join(inputs, ","))},
              {"ContainerImage", path_from(job.string("Iwd").value_or(""), image)},
              {"ContainerImageFullPath", classad::expr()}});
}

}  // namespace troupe::submit
