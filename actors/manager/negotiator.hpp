#pragma once

#include <map>
#include <optional>
#include <set>

#include "actors/manager/cycle_gate.hpp"
#include "actors/manager/offer_book.hpp"
#include "actors/protocol/link_messages.hpp"
#include "actors/protocol/monitoring_messages.hpp"
#include "actors/protocol/node_identity.hpp"
#include "actors/protocol/share_messages.hpp"
#include "actors/shares/cycle.hpp"

namespace troupe::actors::manager {

struct negotiator_settings {
  /// Throws input_error for a knob that will not do.
  negotiator_settings(const config::settings& knobs, const node_identity& node);

  address collector;
  duration interval;
  shared_policy rules;
  bool full_debug;
};

/// Starts a cycle whenever demand or an offer changes, and at intervals while jobs wait. What changes during
/// a cycle merges into the next.
///
/// negotiator.cpp passes reports on to the groups, negotiator_cycle.cpp gathers a snapshot and acts on the
/// cycle's outcome, and negotiator_answers.cpp answers questions from such a snapshot.
class negotiator : public actor {
public:
  explicit negotiator(negotiator_settings settings)
      : settings_(std::move(settings)), offers_(settings_.rules) {}

  void wake() override;

private:
  struct reporter {
    std::string name;
    /// Of its last report, unless reports have been lost since.
    std::optional<std::uint64_t> number;
    time_point heard;
  };
  struct group_actor {
    address where;
    /// How many `group_status` it has been asked for.
    std::uint64_t told = 0;
  };
  /// The making of `pool_`.
  struct survey {
    bool for_cycle = false;
    std::size_t groups_to_hear = 0;
    /// How many job attributes the groups were told of.
    std::size_t attributes = 0;
    /// How many offers had to be listed anew.
    std::size_t machines_visited = 0;
  };

  void start() override;
  bool receive(const message& content) override;
  void on_roll(const roll_loaded& roll);
  void on_demand(submitter_demand& demand);
  void on_offer(const offer_changed& change);
  void on_declined(const grants_declined& declined);
  void on_status(const group_status& status);
  void on_peer_up(const peer_up& peer);
  void on_peer_down(const peer_down& peer);
  void on_standings_changed(const standings_changed&) { request_cycle(); }
  void on_count_cycles(const count_cycles&) { answer(asker(), counted_); }
  void pass_on(const address& submitter, submitter_demand demand);
  void tell_group(shares::group_id id, message content);
  void keep_house();

  void request_cycle();
  void begin_survey();
  void on_group(group_demand& demand);
  void find_priorities();
  void on_standings(const standings_found& found);
  void negotiate(std::size_t machines_listed);
  void count_cycle(const shares::outcome& decided, duration taken);
  void hand_out(const shares::snapshot& pool, const shares::outcome& decided);
  void preempt(const shares::snapshot& pool, const shares::outcome& decided);
  void log_cycle(const shares::snapshot& pool, const shares::outcome& decided);

  void answer_questions();
  void answer_question(const envelope& question, const shares::snapshot& pool);

  negotiator_settings settings_;
  offer_book offers_;
  std::map<address, reporter> reporters_;
  /// The submitters with idle jobs.
  std::set<address> waiting_;

  /// Those that ever had a submitter.
  std::map<shares::group_id, group_actor> groups_;
  /// Those that may have one now. No other is polled.
  std::set<shares::group_id> occupied_;
  /// Those in which the last cycle recalled claims.
  std::set<shares::group_id> recalling_;

  bool roll_loaded_ = false;
  /// Those that came before the roll.
  std::vector<envelope> early_reports_;
  cycle_gate gate_;
  std::optional<survey> survey_;
  std::vector<envelope> questions_;
  bool cycle_wanted_ = false;
  /// Kept from survey to survey, so that each only pays for what has changed. Its offers are from before the
  /// poll: a core that falls free during it may still count against its last holder.
  shares::snapshot pool_;
  /// As of each group's last answer to a poll.
  std::map<shares::group_id, std::map<address, shares::claim_set>> claims_;
  cycles_counted counted_;
  /// Repeated until the claims end, since they may be lost.
  std::map<claim_id, std::pair<address, preempt_claim>> evictions_;
  time_point next_cycle_;
  time_point next_housekeeping_;
};

}  // namespace troupe::actors::manager
