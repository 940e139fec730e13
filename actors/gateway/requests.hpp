#pragma once

#include <chrono>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "actors/gateway/json_object.hpp"
#include "actors/protocol/gateway_messages.hpp"
#include "net/http.hpp"
#include "runtime/submit/submission.hpp"

// From what clients send to the protocol's messages, less the caller. Every fault throws input_error.
namespace troupe::actors::gateway {

/// The attributes to show; empty for all.
using projection = std::vector<classad::name>;

/// "12" or "12.3".
id_pattern parse_id(std::string_view text);
std::string id_text(const id_pattern& id);
/// "12.3" alone.
job_id parse_one_job(std::string_view text);

struct job_query {
  find_jobs search;
  projection shown;
};
job_query read_job_query(const net::query_map& query, job_source source);

struct machine_query {
  find_ads search;
  std::optional<classad::expr> constraint;
  projection shown;
};
machine_query read_machine_query(const net::query_map& query);

/// The `after` of a feed or a page.
std::optional<std::uint64_t> read_position(const net::query_map& query);

/// A description to expand, or ads that are ready.
std::variant<submit::submit_form, submit::submission> read_submission(std::string_view body);

/// Empty if there is none.
std::string read_idempotency_key(const net::header_map& headers);

/// The body's "select"; empty if it has none.
std::vector<job_selector> read_selectors(const json_object& body);

std::string_view action_word(job_action action);
change_jobs read_change(std::string_view body);
change_jobs read_short_change(job_action action, std::string_view id, std::string_view body);

std::chrono::seconds read_token_lifetime(std::string_view body);

}  // namespace troupe::actors::gateway
