#pragma once

#include <vector>

#include "actors/protocol/gateway_messages.hpp"
#include "actors/protocol/server_messages.hpp"
#include "actors/queue/queue_settings.hpp"
#include "runtime/process/file_messages.hpp"

// What the server accepts into the queue, whoever made the ads.
namespace troupe::actors::queue {

/// Whether this node can run the user's jobs with that user's rights and no others.
std::optional<refusal> check_submitter(const caller& by, const queue_settings& settings);

/// Only the server sets these.
const std::vector<classad::name>& server_attributes();

/// The server reads these within `attribute_steps`, and would treat the job wrongly if it missed one.
const std::vector<classad::name>& fact_attributes();
/// Whether the attribute takes more than that.
bool is_too_costly(const classad::ad& job, const classad::name& fact);

/// Throws input_error if the job lacks what has no default.
void fill_defaults(classad::ad& job, const classad::expr& filesystem_domain);

/// Replaces whatever the ads say of ids, owner and past runs with the truth, and fills in defaults.
void complete(submit_jobs& request, const queue_settings& settings, std::int64_t now);

struct admitted {
  /// The user's files that must be in order.
  std::vector<process::path_check> checks;
  std::optional<std::string> warning;
};

/// Follows `complete` and the site's `screening`. Throws input_error for a job that is malformed or needs
/// what Troupe cannot do.
admitted admit(submit_jobs& request, const queue_settings& settings, std::int64_t now);

/// Throws input_error for attributes that nobody may edit, or that ask for what Troupe cannot do.
void admit_edit(const classad::ad& attributes);

/// Throws input_error if the command moves jobs into a group that the caller may not use. An admin may move
/// any job into any group.
void admit_group_change(const change_jobs& command, const queue_settings& settings);

/// Why a server of that UID_DOMAIN cannot give this one jobs.
std::optional<std::string> foreign_domain(const std::string& uid_domain, const queue_settings& settings);

/// Returns the owner. Throws input_error for jobs that are malformed, or that this node could not run.
std::string admit_parcel(const job_parcel& arrived, const queue_settings& settings);

/// The folders and logs of these jobs. Their inputs may be missing, as for a job that is held for that.
std::vector<process::path_check> paths_needed_by(const job_parcel& arrived);

}  // namespace troupe::actors::queue
