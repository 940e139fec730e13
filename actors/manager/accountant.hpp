#pragma once

#include <map>
#include <set>

#include "actors/manager/account.hpp"
#include "actors/protocol/actor.hpp"
#include "actors/protocol/node_messages.hpp"
#include "store/store.hpp"

namespace troupe::actors::manager {

/// Keeps each submitter's decaying usage and what commands have set, and the roll of submitters on whom a
/// restarted negotiator must call. A command is answered once it is on disk; usage is saved now and then.
class accountant : public actor {
public:
  /// A crash forgets the usage of at most this long.
  static constexpr std::chrono::seconds saving_interval{60};

  accountant(shared_policy rules, store::store& stored) : rules_(std::move(rules)), store_(stored) {}

  void wake() override;

private:
  struct open_account {
    account record;
    /// What it has held since `record` was brought up to date.
    usage_changed held;
    time_point since;
  };
  /// From the store.
  struct loaded {
    std::map<std::string, account> accounts;
    std::vector<address> roll;
    std::string error;
  };
  struct saved {
    std::string error;
    std::optional<std::pair<requester, message>> reply;
  };

  void start() override;
  bool receive(const message& content) override;
  void on_loaded(const loaded& stored);
  void on_saved(const saved& result);
  void on_usage(const usage_changed& change);
  void on_roll(const roll_changed& change);
  void on_standings(const find_standings& question);
  void on_find(const find_accounts&);
  void on_change(const change_account& command);
  void on_stop(const stop_role&);

  static loaded load(const store::snapshot& view);
  /// Brought up to date.
  open_account& open(const std::string& name);
  void commit(store::batch changes, std::optional<std::pair<requester, message>> reply = {});
  void save_soon();
  void save(std::optional<std::pair<requester, message>> reply = {});

  shared_policy rules_;
  store::store& store_;
  bool loaded_ = false;
  std::vector<envelope> early_mail_;

  std::map<std::string, open_account> accounts_;
  /// Those that differ from their stored record, or soon will.
  std::set<std::string> unsaved_;
  std::set<address> roll_;
  /// Those on the stored roll who have left. They often return, so they are struck off only at the next save.
  std::set<address> left_;
  std::optional<time_point> next_save_;
};

}  // namespace troupe::actors::manager
