#include "runtime/submit/container_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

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

void check_container_support(const classad::ad& job, const classad::ad& slot) {
  if (!asks_for_container(job) || slot.boolean("HasSingularity") == true) return;
  throw input_error(fmt::format(
      "The job needs a container, and {} runs none. Add TARGET.HasSingularity to the job's Requirements",
      slot.string("Name").value_or("its machine")));
}

}  // namespace troupe::submit
