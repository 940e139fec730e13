#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "cli/client/client.hpp"
#include "runtime/config/settings.hpp"
#include "runtime/submit/submission.hpp"

// The steps from a submit file to queued jobs. None of them prints anything.
namespace troupe::cli {

/// Adds a word of a command line to `preset` if it is NAME=VALUE, and says whether it was.
bool take_assignment(std::string_view word, submit::assignments& preset);

/// `-` is standard input.
submit::submit_file read_submit_file(const std::string& path);

/// Expands `file` in this process's folder, as its user unless an `owner` is given. Any valid job passes.
submit::submission expand_here(const submit::submit_file& file, const config::settings& settings,
                               std::function<std::int64_t()> reserve_cluster, const std::string& owner = {});

/// The same for jobs that are to run on `node`: what Troupe cannot do yet is refused by name.
submit::submission prepare(const submit::submit_file& file, const config::settings& settings, client& node);

/// Queues all the jobs or none; there must be at least one. The receipt's warnings are the description's and
/// then the server's.
submit_receipt post(const submit::submission& cluster, client& node);

/// After a failed `post`: if the node answers, the jobs were refused. Otherwise they may be queued.
bool still_answers(client& node);

}  // namespace troupe::cli
