#include "actors/execute/container_settings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "actors/execute/limit_settings.hpp"
#include "actors/protocol/attributes.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/submit/container_request.hpp"
#include "runtime/submit/file_lists.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/web_url.hpp"

namespace troupe::actors::execute {

namespace {

/// HTCondor takes such a knob as an expression if it comes to a string, and otherwise as it stands.
std::optional<classad::expr> words_or_expression(const config::settings& knobs, std::string_view knob) {
  const std::string text = knobs.string(knob);
  if (text.starts_with('-') || text.starts_with('/')) return classad::expr(text);
  return knobs.expression(knob);
}

/// An image that is also an input lies where the transfer put it.
std::string own_image(const classad::ad& job, bool in_place, std::string named) {
  const auto sent = job.string("ContainerImageFullPath");
  if (!sent) return named;
  if (is_url(*sent)) return url_file_name(*sent);
  if (in_place) return submit::path_from(job.string(attr::iwd).value_or(""), *sent);
  const std::filesystem::path tidy = std::filesystem::path(*sent).lexically_normal();
  const bool keeps_path =
      job.boolean(attr::preserve_relative_paths) == true && tidy.is_relative() && *tidy.begin() != "..";
  return keeps_path ? tidy.string() : std::move(named);
}

std::string image_for(const classad::ad& job, const classad::ad& slot, bool in_place,
                      const std::optional<classad::expr>& forced, classad::moment now) {
  const auto named = [&](const classad::name& attribute) {
    return job.string(attribute, &slot, now).value_or("");
  };
  if (std::string image = named("DockerImage"); !image.empty())
    return is_url(image) ? std::move(image) : "docker://" + image;
  if (std::string image = named("ContainerImage"); !image.empty())
    return own_image(job, in_place, std::move(image));
  if (forced) return std::string(classad::evaluate(*forced, slot, &job, now).text());
  std::string image = named("SingularityImage");
  return image.empty() ? named("ApptainerImage") : std::move(image);
}

void check_image_name(const std::string& image) {
  if (image.empty()) throw input_error("the job needs a container, but no string names its image");
  const std::string_view scheme = url_scheme(image);
  if (!scheme.empty() && scheme != "docker" && scheme != "oras" && !is_web_url(image))
    throw input_error(fmt::format("{}:// images cannot be used", scheme));
}

/// What a transfer would have brought.
std::vector<std::string> inputs_in_place(const classad::ad& job) {
  std::vector<std::string> paths = submit::parse_file_list(job.string(attr::transfer_input).value_or(""));
  std::erase(paths, job.string("ContainerImageFullPath").value_or(""));
  if (job.boolean(attr::transfer_executable) != false) paths.push_back(job.string(attr::cmd).value_or(""));
  for (std::string& path : paths) {
    path =
        std::filesystem::path(submit::path_from(job.string(attr::iwd).value_or(""), path)).lexically_normal();
  }
  return paths;
}

}  // namespace

std::string find_container_runtime(const config::settings& knobs) {
  std::string configured = knobs.string("SINGULARITY");
  if (configured.starts_with('/')) return configured;
  if (configured.find('/') != std::string::npos) knobs.reject("SINGULARITY", "must be an absolute path");
  const char* path = std::getenv("PATH");
  for (const std::string& name : split_list(configured.empty() ? "apptainer singularity" : configured)) {
    for (const std::string& folder : split_list(path != nullptr ? path : "/usr/bin", ":")) {
      std::string program = process::join_path(folder, name);
      if (folder.starts_with('/') && ::access(program.c_str(), X_OK) == 0) return program;
    }
  }
  return {};
}

container_settings::container_settings(const config::settings& knobs, const node_identity& node)
    : runtime(node.container_runtime),
      awaits_trial(!runtime.empty()),
      forces(knobs.expression("SINGULARITY_JOB")),
      forced_image(words_or_expression(knobs, "SINGULARITY_IMAGE_EXPR")),
      binds(words_or_expression(knobs, "SINGULARITY_BIND_EXPR")),
      options(words_or_expression(knobs, "SINGULARITY_EXTRA_ARGUMENTS")),
      target_folder(knobs.string("SINGULARITY_TARGET_DIR")),
      cache_bytes(knobs.integer("CONTAINER_CACHE_MAX_BYTES", 0, std::int64_t{1} << 60)),
      patience_s(static_cast<int>(knobs.integer("CONTAINER_IMAGE_TIMEOUT", 1, 1'000'000))) {
  if (!target_folder.empty() && !target_folder.starts_with('/'))
    knobs.reject("SINGULARITY_TARGET_DIR", "must be an absolute path");
  if (awaits_trial) attributes.set(submit::container_trial_pending, true);
  if (forces == classad::expr(false)) forces.reset();
  if (!forces) return;
  attributes.set("SingularityJobExpr", *forces);
  attributes.set(
      attr::requirements,
      classad::parse_expr("START && (MY.HasSingularity =?= true || MY.SingularityJobExpr =!= true)"));
}

bool must_await_trial(const classad::ad& job, const container_settings& machine) {
  return machine.awaits_trial && submit::asks_for_container(job);
}

void add_container(process::run_job& order, const classad::ad& job, const classad::ad& slot,
                   const container_settings& machine, classad::moment now) {
  const auto value_of = [&](const std::optional<classad::expr>& knob) {
    return knob ? classad::evaluate(*knob, slot, &job, now) : classad::value();
  };
  const bool is_forced = value_of(machine.forces).is_true() && runs_in_carved_slot(job);
  if (!is_forced && !submit::asks_for_container(job)) return;
  if (!machine.works) throw input_error("the job needs a container, and this machine runs none");

  const bool in_place = !order.working_folder.empty();
  process::container_order box{
      .runtime = machine.runtime,
      .image = image_for(job, slot, in_place, is_forced ? machine.forced_image : std::nullopt, now),
      .uses_entry_point = job.string("DockerImage") && job.boolean("DockerOverrideEntrypoint") != true &&
                          order.awaits_terminal_ms == 0,
      .target_folder = machine.target_folder.empty() ? job.string("ContainerTargetDir").value_or("")
                                                     : machine.target_folder,
      .binds = split_list(value_of(machine.binds).text()),
      .options = split_list(value_of(machine.options).text(), " \t"),
      .unpacks = machine.unpacks,
      .user = job.string(attr::user).value_or(""),
      .cache_bytes = machine.cache_bytes,
      .always_pulls = iequals(job.string("DockerPullPolicy").value_or(""), "always"),
      .patience_s = machine.patience_s};
  check_image_name(box.image);
  if (in_place) box.visible = inputs_in_place(job);
  if (!slot.string("AssignedGPUs").value_or("").empty()) box.options.emplace_back("--nv");
  if (iequals(job.string("DockerNetworkType").value_or(""), "none"))
    box.options.insert(box.options.end(), {"--net", "--network", "none"});
  if (job.boolean(attr::transfer_executable) == false) order.executable = job.string(attr::cmd).value_or("");
  order.container = std::move(box);
}

}  // namespace troupe::actors::execute
