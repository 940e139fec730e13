#include "actors/gateway/requests.hpp"
#include "net/host_port.hpp"
#include "net/url.hpp"
#include "runtime/classad/work.hpp"
#include "tests/fuzz/targets.hpp"

namespace troupe::fuzz {

namespace {

namespace gateway = actors::gateway;

void check_target(std::string_view text) {
  net::target asked;
  if (!is_accepted([&] { asked = net::parse_target(text); })) return;
  const net::target again = net::parse_target(net::format_target(asked.path, asked.query));
  require(again.path == asked.path && again.query == asked.query, "a target can be passed on", text);
  is_accepted([&] { gateway::read_job_query(asked.query, actors::job_source::queue); });
  is_accepted([&] { gateway::read_machine_query(asked.query); });
}

/// A form reads no file and runs no command.
void expand_body(std::string_view body) {
  static const auto configured = config::settings::from_text("MAX_JOBS_PER_SUBMISSION = 50");
  const auto given = gateway::read_submission(body);
  if (const auto* form = std::get_if<submit::submit_form>(&given))
    submit::expand(*form, {"ada", "/home/ada", 1'000'000'000, [] { return 7; }}, configured);
}

}  // namespace

void try_gateway(std::string_view input) {
  const classad::work_allowance allowance(steps_for_an_input);
  require(net::url_decode(net::url_encode(input)) == input, "percent-encoding is exact");
  check_target(input);
  is_accepted([&] { net::parse_host_port(input); });
  is_accepted([&] { expand_body(input); });
  is_accepted([&] { gateway::read_change(input); });
  is_accepted([&] { gateway::read_short_change(actors::job_action::edit, "1.0", input); });
  is_accepted([&] { gateway::read_token_lifetime(input); });
}

}  // namespace troupe::fuzz
