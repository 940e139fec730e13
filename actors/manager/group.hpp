#pragma once

#include <map>
#include <vector>

#include "actors/manager/claim_ledger.hpp"
#include "actors/protocol/actor.hpp"

namespace troupe::actors::manager {

/// One accounting group: its submitters, their demand, and the claims that count against its quota.
class group : public actor {
public:
  explicit group(shares::group_id id) : id_(id) {}

  void wake() override;

private:
  struct sent_grants {
    claims_granted sent;
    time_point when;
  };
  struct member {
    std::string name;
    std::vector<job_request> requests;
    /// In the order of `name`'s `<`.
    std::vector<classad::name> attributes;
    bool asked_to_widen = false;
    /// Grants that `requests` do not allow for yet, oldest first.
    std::vector<sent_grants> unseen;
    /// How many of those each request has.
    std::map<std::uint64_t, std::int64_t> granted;
    std::vector<claim_id> recalls;
  };

  bool receive(const message& content) override;
  void on_report(member_report& report);
  void on_vanished(const slots_vanished& slots);
  void on_found(const slots_found& slots);
  void on_poll(const poll_group& poll);
  void on_awards(group_awards& decided);

  void send_grants(const address& to, member& submitter, std::vector<grant> grants);
  void settle_grants(const address& from, member& submitter, std::uint64_t last_seen,
                     std::span<const claim_id> still_carved);
  void report_status(bool changed);

  shares::group_id id_;
  std::map<address, member> members_;
  claim_ledger claims_;
  std::uint64_t handled_ = 0;
};

}  // namespace troupe::actors::manager
