#include "actors/queue/claim/file_plan.hpp"

#include <algorithm>
#include <filesystem>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/checkpoint/checkpoints.hpp"
#include "actors/queue/job/job.hpp"
#include "runtime/process/stream/records.hpp"
#include "runtime/submit/file_lists.hpp"
#include "runtime/submit/job_urls.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"
#include "runtime/system/web_url.hpp"

namespace troupe::actors::queue {

namespace {

std::string text_of(const classad::ad& job, const classad::name& attribute) {
  return job.string(attribute).value_or("");
}

std::string last_component(const std::string& path) {
  return is_url(path) ? url_file_name(path) : std::filesystem::path(path).filename().string();
}

bool has_urls(const classad::ad& job) {
  return !submit::url_schemes_of(job).empty();
}

bool shares_files_and_accounts(const classad::ad& job, const classad::ad& slot) {
  static const classad::name uid_domain{"UidDomain"};
  const std::string user = text_of(job, attr::user);
  return iequals(text_of(job, attr::file_system_domain), text_of(slot, attr::file_system_domain)) &&
         iequals(user.substr(user.rfind('@') + 1), text_of(slot, uid_domain));
}

bool same_place(const std::filesystem::path& one, const std::filesystem::path& other) {
  return one.lexically_normal() == other.lexically_normal();
}

file_plan plan_in_place(const classad::ad& job) {
  const std::string iwd = text_of(job, attr::iwd);
  const std::string folder = submit::path_from(iwd, job.string(attr::remote_iwd).value_or(iwd));
  return {.paths = {.working_folder = folder,
                    .executable = submit::path_from(folder, text_of(job, attr::cmd)),
                    .input = standard_file(job, attr::in),
                    .output = standard_file(job, attr::out),
                    .error = standard_file(job, attr::err)}};
}

void plan_inputs(const classad::ad& job, file_plan& plan) {
  const std::string iwd = text_of(job, attr::iwd);
  const bool keep_paths = job.boolean(attr::preserve_relative_paths).value_or(false);
  for (const std::string& entry : submit::parse_file_list(text_of(job, attr::transfer_input))) {
    const std::filesystem::path tidy = std::filesystem::path(entry).lexically_normal();
    const bool keeps_path = keep_paths && !is_url(entry) && tidy.is_relative() && *tidy.begin() != "..";
    std::string name = keeps_path ? tidy.string() : last_component(entry);
    if (name.ends_with('/')) name.pop_back();
    std::string path = submit::path_from(iwd, entry);
    if (name == "." || name == "..") {
      name.clear();
      if (!path.ends_with('/')) path += '/';
    }
    plan.inputs.push_back({std::move(path), std::move(name)});
  }

  // A file that is also listed goes once.
  const auto send_along = [&](const std::string& path, bool executable) {
    std::string name = last_component(path);
    std::erase_if(plan.inputs, [&](const process::input_file& listed) {
      return listed.path == path && listed.name == name;
    });
    plan.inputs.push_back({path, name, executable});
    return name;
  };
  const std::string command = text_of(job, attr::cmd);
  plan.paths.input = standard_file(job, attr::in);
  if (!plan.paths.input.empty() && job.boolean(attr::transfer_in).value_or(true)) {
    plan.paths.input = send_along(plan.paths.input, false);
  }
  plan.paths.executable = command;
  if (job.boolean(attr::transfer_executable).value_or(true)) {
    plan.paths.executable =
        std::string(process::sandbox_marker) + '/' + send_along(submit::path_from(iwd, command), true);
  }
  plan.paths.has_inputs = !plan.inputs.empty();
  plan.shares_inputs = job.integer(attr::total_submit_procs).value_or(1) > 1 ||
                       (job.string("ContainerImageFullPath") && job.boolean("ContainerIsCommon") != false);
}

void plan_outputs(const classad::ad& job, const std::vector<submit::output_remap>& remaps, file_plan& plan) {
  process::output_placement& back = plan.outputs.emplace();
  back.folder = text_of(job, attr::iwd);
  const std::optional<std::string> listed = job.string(attr::transfer_output);
  back.selection = {.new_files = !listed,
                    .names = submit::parse_file_list(listed.value_or("")),
                    .keep_relative_paths = job.boolean(attr::preserve_relative_paths).value_or(false)};
  const std::string& shared_url = back.selection.destination = text_of(job, submit::output_destination);
  for (const auto& [name, path] : remaps) {
    const bool is_stream = name == text_of(job, attr::out) || name == text_of(job, attr::err);
    const bool goes_below = !shared_url.empty() && !is_stream && !is_url(path) && !path.starts_with('/');
    back.remaps.push_back(
        {name, goes_below ? url_below(shared_url, path) : submit::path_from(back.folder, path)});
  }

  // Sets where the job writes one of its streams, and returns the user's file if that is fed while it runs.
  const auto route = [&](const classad::name& file, const classad::name& transferred,
                         const classad::name& streamed, const char* in_sandbox,
                         std::string& written) -> std::string {
    std::string destination = standard_file(job, file);
    if (destination.empty()) return {};
    const std::string given = text_of(job, file);
    written = job.boolean(transferred).value_or(true) ? in_sandbox : given;
    if (written != in_sandbox) return {};
    std::erase(back.selection.names, given);  // People list it among the outputs too.
    const auto remapped = std::ranges::find(back.remaps, given, &process::remap::name);
    if (remapped != back.remaps.end()) destination = remapped->path;
    if (destination == shared_url) destination = url_below(shared_url, in_sandbox);
    if (job.boolean(streamed).value_or(false)) {
      if (is_url(destination)) throw input_error("Standard output or error cannot be streamed to a URL");
      return destination;
    }
    back.remaps.push_back({in_sandbox, destination});
    return {};
  };
  job_paths& paths = plan.paths;
  plan.streamed_output =
      route(attr::out, attr::transfer_out, attr::stream_out, process::sandbox_stdout, paths.output);
  const std::string error_file = standard_file(job, attr::err);
  if (error_file != shared_url && same_place(error_file, standard_file(job, attr::out))) {
    paths.error = paths.output;
  } else {
    plan.streamed_error =
        route(attr::err, attr::transfer_err, attr::stream_err, process::sandbox_stderr, paths.error);
  }
  paths.stream_output = !plan.streamed_output.empty();
  paths.stream_error = !plan.streamed_error.empty();
}

/// Leaves the remaps to URLs to the keeper, and tells it of the job's own plugins.
void plan_urls(const classad::ad& job, file_plan& plan) {
  process::output_placement& back = *plan.outputs;
  for (const auto& [name, path] : std::exchange(back.remaps, {})) {
    (is_url(path) ? back.selection.uploads : back.remaps).push_back({process::tidy_name(name), path});
    if (!is_url(path)) back.selection.kept_back.push_back(back.remaps.back().name);
  }
  process::url_options& options = plan.paths.terms.urls.emplace();
  for (const auto& [scheme, path] : submit::parse_plugins(text_of(job, submit::transfer_plugins))) {
    const auto sent =
        std::ranges::find(plan.inputs, last_component(path),
                          [](const process::input_file& input) { return last_component(input.name); });
    if (sent == plan.inputs.end()) throw input_error("The plugin " + path + " is not among the job's inputs");
    options.plugins.push_back({scheme, sent->name});
  }
}

}  // namespace

bool allows_transfer(const classad::ad& job) {
  return !runs_beside_server(job) && !iequals(text_of(job, attr::should_transfer_files), "NO");
}

bool needs_transfer(const classad::ad& job, const classad::ad& slot) {
  return allows_transfer(job) &&
         (iequals(text_of(job, attr::should_transfer_files), "YES") ||
          !shares_files_and_accounts(job, slot) || has_urls(job) || !checkpoint_of(job).empty());
}

file_plan plan_files(const classad::ad& job, bool transfer) {
  if (!allows_transfer(job) && has_urls(job)) {
    throw input_error("A URL as an input or output needs file transfer, in the vanilla universe");
  }
  // Also for a job in place, which the machine may yet refuse.
  const auto remaps = submit::parse_remaps(text_of(job, attr::transfer_output_remaps));
  if (!transfer) return plan_in_place(job);
  file_plan plan;
  plan_inputs(job, plan);
  plan_outputs(job, remaps, plan);
  if (has_urls(job)) plan_urls(job, plan);
  return plan;
}

bool returns_outputs(const classad::ad& job, const process::job_ended& ended) {
  return !iequals(text_of(job, attr::when_to_transfer_output), "ON_SUCCESS") ||
         (!ended.by_signal && ended.code == job.integer(attr::success_exit_code).value_or(0));
}

std::string standard_file(const classad::ad& job, const classad::name& attribute) {
  const std::string given = text_of(job, attribute);
  if (given.empty() || given == "/dev/null") return {};
  return submit::path_from(text_of(job, attr::iwd), given);
}

}  // namespace troupe::actors::queue
