#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "actors/gateway/requests.hpp"
#include "actors/protocol/gateway_messages.hpp"
#include "net/http.hpp"

// From the protocol's answers to JSON.
namespace troupe::actors::gateway {

/// A server that may have some of the jobs that were named, and has not said.
struct missing_server {
  /// Empty for those that only the manager knows of.
  std::string name;
  std::string cause;
  bool may_have_acted = false;
};

/// Of several servers' jobs.
struct merged_page {
  std::vector<classad::ad> jobs;
  std::optional<std::string> next;
};

/// A JSON array of strings.
std::string json_texts(const std::vector<std::string>& texts);
/// Appends the projected attributes and all that those refer to.
void append_projected(std::string& out, const classad::ad& source, const projection& shown);

/// For when nothing was found without them.
net::response missing_reply(const std::vector<missing_server>& missing);

net::response refusal_reply(const refusal& refused);
net::response submitted_reply(const jobs_submitted& done, std::span<const std::string> warnings);
net::response totals_reply(const queue_summary& summary);

/// These show what `append_projected` does.
net::response job_reply(const classad::ad& job, const projection& shown);
net::response page_reply(const jobs_found& page, const projection& shown);
net::response page_reply(const merged_page& page, const projection& shown,
                         const std::vector<missing_server>& missing);

net::response changes_reply(const jobs_changed& done, const std::vector<missing_server>& missing = {});
/// For a change of the one `id`: an error that says why, if nothing changed.
net::response short_change_reply(const jobs_changed& done, std::string_view id,
                                 const std::vector<missing_server>& missing = {});

/// These read back another server's replies. Shared clusters are in them only if it was asked for its own
/// jobs.
jobs_changed read_changes(std::string_view body);
std::set<int> shared_clusters_in(const classad::ad& reply);

std::string event_text(const feed_event& event);
std::string behind_text(std::uint64_t oldest);
std::string feed_error_text(std::string_view cause);
/// The same for an answer that is an error.
std::string error_event_text(const net::response& refused);

}  // namespace troupe::actors::gateway
