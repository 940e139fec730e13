#pragma once

#include <functional>
#include <string>
#include <vector>

#include "actors/gateway/conversation.hpp"
#include "actors/gateway/replies.hpp"

namespace troupe::actors::gateway {

/// A command on jobs, in the form in which any server takes it.
struct job_order {
  std::string path;
  /// The request's body, less "select".
  classad::ad details;
  std::vector<job_selector> select;

  enum class repetition : std::uint8_t {
    /// A job that was changed is not changed again.
    is_refused,
    /// It is changed again, to the same.
    is_harmless,
    is_harmful,
  };
  repetition repeated = repetition::is_refused;
  /// For a move: the node at which a job is where it should be.
  std::string destination = {};
};

job_order order_for(const change_jobs& change);

bool names_ids(const std::vector<job_selector>& select);

/// Carries out the order on this server's jobs, and on those that it names by id wherever they are. A job
/// that is moving is waited for. `missing` names the servers that may have more of those jobs, or may have
/// changed some.
void change_anywhere(
    conversation& talk, job_order order,
    std::function<void(conversation&, const jobs_changed&, const std::vector<missing_server>& missing)> next);

}  // namespace troupe::actors::gateway
