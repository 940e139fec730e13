#include "cli/interactive/interactive_job.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "cli/interactive/attach.hpp"
#include "cli/output/terminal.hpp"
#include "cli/submission.hpp"
#include "runtime/submit/universe.hpp"

namespace troupe::cli::interactive {

submit::submit_file default_description(const config::settings& settings) {
  const std::string path = settings.string("INTERACTIVE_SUBMIT_FILE");
  submit::submit_file file;
  if (path.empty()) {
    file.name = "the command line";
  } else {
    file = read_submit_file(path);
  }
  file.preset.emplace_back("description", "Interactive job");
  return file;
}

submit::submission interactive_job(
    submit::submit_file file, const std::function<submit::submission(const submit::submit_file&)>& expand) {
  if (file.bytes.empty() && !file.queue) file.queue = "";
  file.preset.emplace(file.preset.begin(), "MY.InteractiveConnectTimeout", "180");
  // The keeper ends this program's input when the shell has ended, or has not come.
  file.appended.insert(
      file.appended.end(),
      {"executable = /bin/sh", "transfer_executable = false",
       "shell =", R"(arguments = "-c 'read line; exit 0'")", "MY.InteractiveJob = true",
       "if defined interactive_executable",
       "warning : interactive_executable has no effect: the job only waits for its shell", "endif"});
  submit::submission cluster = expand(file);
  if (cluster.jobs.empty()) throw input_error(file.name + " describes no job");
  // Not at first, since the container and docker universes are vanilla too, and keep their images.
  if (cluster.cluster_ad.integer("JobUniverse") != static_cast<int>(submit::universe::vanilla)) {
    file.appended.emplace_back("universe = vanilla");
    cluster = expand(file);
  }
  cluster.jobs.resize(1);
  return cluster;
}

int attend(client& node, std::int64_t cluster, const std::function<void()>& report,
           std::unique_ptr<signal_watch> signals) {
  const shell_request request{.job = fmt::format("{}.0", cluster),
                              .shells = own_shell(),
                              .has_tty = ::isatty(STDIN_FILENO) == 1,
                              .ends_job = true};
  const auto announce = [&] {
    report();
    write_output("Waiting for job to start...\n");
  };
  const int status = attach(
      node, request, {.waits = true, .removes_on_interrupt = true, .announce = announce}, std::move(signals));
  if (status != status_connection_lost) await_job_end(node, request.job);
  return status;
}

}  // namespace troupe::cli::interactive
