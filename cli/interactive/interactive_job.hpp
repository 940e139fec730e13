#pragma once

#include <functional>
#include <memory>

#include "cli/client/client.hpp"
#include "cli/interactive/local_terminal.hpp"
#include "runtime/config/settings.hpp"
#include "runtime/submit/submission.hpp"

// What `condor_submit -interactive` does beyond an ordinary submission.
namespace troupe::cli::interactive {

/// For a command line that names no submit file.
submit::submit_file default_description(const config::settings& settings);

/// The first job of `file`, with a program that only waits for the shell to end.
submit::submission interactive_job(
    submit::submit_file file, const std::function<submit::submission(const submit::submit_file&)>& expand);

/// Calls `report`, waits for the job, runs the shell, and waits for the outputs. Returns the shell's status.
/// If `signals` began before the job was queued, no Ctrl-C can leave the job behind.
int attend(
    client& node, std::int64_t cluster, const std::function<void()>& report = [] {},
    std::unique_ptr<signal_watch> signals = std::make_unique<signal_watch>());

}  // namespace troupe::cli::interactive
