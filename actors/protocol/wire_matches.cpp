#include "actors/protocol/match_messages.hpp"
#include "actors/protocol/share_messages.hpp"
#include "actors/protocol/wire.hpp"

/// An item of a list does not start as part of a blank message.
template <>
struct msgpack::adaptor::convert<troupe::actors::job_request> {
  const msgpack::object& operator()(const msgpack::object& packed,
                                    troupe::actors::job_request& request) const {
    request.msgpack_unpack(packed);
    if (!request.ad) throw msgpack::type_error();
    return packed;
  }
};

namespace troupe::actors {

std::vector<wire_type> match_wire_types() {
  return {
      wire<submitter_demand>("submitter_demand", {role::schedd}, "negotiator"),
      wire<resend_demand>("resend_demand", {role::negotiator}, "submitter/"),
      wire<widen_requests>("widen_requests", {role::negotiator}, "submitter/"),
      wire<claims_granted>("claims_granted", {role::negotiator}, "submitter/"),
      wire<grants_declined>("grants_declined", {role::schedd}, "negotiator"),
      wire<claims_recalled>("claims_recalled", {role::negotiator}, "submitter/"),
      wire<preempt_claim>("preempt_claim", {role::negotiator}, "machine"),

      wire<explain_job>("explain_job", {role::master}, "negotiator"),
      wire<job_explained>("job_explained", {role::negotiator}, "gateway"),
      wire<find_quotas>("find_quotas", {role::master}, "negotiator"),
      wire<quotas_found>("quotas_found", {role::negotiator}, "gateway"),
      wire<find_accounts>("find_accounts", {role::master}, "accountant"),
      wire<accounts_found>("accounts_found", {role::negotiator}, "gateway"),
      // Whoever has root on a mere execute node is no admin of the pool.
      wire<change_account>("change_account", {role::schedd, role::collector, role::negotiator}, "accountant"),
      wire<account_changed>("account_changed", {role::negotiator}, "gateway"),
  };
}

}  // namespace troupe::actors
