#pragma once

#include <optional>
#include <string>
#include <vector>

#include "actors/protocol/gateway_messages.hpp"
#include "actors/queue/job/system_policy.hpp"
#include "runtime/submit/transform.hpp"
#include "runtime/submit/user_maps.hpp"

namespace troupe::actors::queue {

class job_table;

struct submit_requirement {
  std::string name;
  classad::expr test;
  classad::expr reason;
  bool is_warning = false;
};

struct mail_settings {
  /// Empty if the server sends no mail.
  std::string program;
  /// It takes sendmail's arguments and a message with headers.
  bool is_sendmail = false;
  std::string domain;
  std::string sender;
  std::string signature;
};

/// What a site's configuration demands of the jobs of one server. docs/policy.md describes it.
struct site_policy {
  /// Throws input_error, with the file and line, for a rule that will not do.
  explicit site_policy(const config::settings& knobs);

  bool screens_jobs() const { return !transforms.empty() || !requirements.empty(); }

  /// Why the queue has no room for `count` more jobs of `owner`. `arriving` jobs, of all owners and of this
  /// one, have been let in and are not in the table yet.
  struct arrivals {
    std::int64_t all = 0;
    std::int64_t own = 0;
  };
  std::optional<refusal> lack_of_room(const job_table& jobs, const std::string& owner, std::int64_t count,
                                      arrivals arriving, bool is_node) const;

  /// Why the caller may not make this change to any job.
  std::optional<refusal> objection_to(const change_jobs& command) const;

  system_policy periodic;
  /// For the transforms and requirements.
  submit::user_maps maps;
  std::vector<submit::transform> transforms;
  /// The transforms' names, as `SiteTransforms` has them.
  std::string transform_names;
  std::vector<submit_requirement> requirements;
  /// A transform or requirement names it, so a submission needs its id before it is screened.
  bool reads_cluster_id = false;
  std::vector<classad::name> immutable_attributes;
  std::vector<classad::name> protected_attributes;
  std::optional<std::int64_t> most_jobs;
  std::optional<std::int64_t> most_jobs_of_owner;
  std::optional<std::int64_t> most_running;
  mail_settings mail;
};

}  // namespace troupe::actors::queue
