#pragma once

#include <span>
#include <string>

#include "actors/gateway/requests.hpp"
#include "actors/protocol/gateway_messages.hpp"
#include "net/http.hpp"

// From the protocol's answers to JSON.
namespace troupe::actors::gateway {

net::response refusal_reply(const refusal& refused);
net::response submitted_reply(const jobs_submitted& done, std::span<const std::string> warnings);
net::response totals_reply(const queue_summary& summary);

/// These show the projected attributes and all that those refer to.
net::response job_reply(const classad::ad& job, const projection& shown);
net::response page_reply(const jobs_found& page, const projection& shown);
net::response machines_reply(const ads_found& found, const machine_query& query);

net::response changes_reply(const jobs_changed& done);
/// For a change of the one `id`: an error that says why, if nothing changed.
net::response short_change_reply(const jobs_changed& done, std::string_view id);

std::string event_text(const feed_event& event);
std::string behind_text(std::uint64_t oldest);
std::string feed_error_text(std::string_view cause);

}  // namespace troupe::actors::gateway
