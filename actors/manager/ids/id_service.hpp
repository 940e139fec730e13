#pragma once

#include "actors/manager/ids/id_ledger.hpp"
#include "actors/protocol/actor.hpp"
#include "actors/protocol/forward_messages.hpp"

namespace troupe::store {
class store;
}

namespace troupe::actors::manager {

/// Keeps the `id_ledger` on the manager, and answers only with what is on disk.
class id_service : public actor {
public:
  id_service(store::store& stored, std::function<bool(const std::string& node)> is_revoked)
      : store_(stored), is_revoked_(std::move(is_revoked)) {}

private:
  struct stored {
    std::string error;
    std::optional<std::pair<requester, message>> answer = {};
  };

  void start() override;
  bool receive(const message& content) override;
  void on_stored(stored& result);
  void on_loaded(id_ledger& loaded);
  void on_application(const apply_for_ids& wanted);
  void on_take(const take_id&);
  void on_list(const list_servers&);
  void answer_when_durable(message content);

  store::store& store_;
  std::function<bool(const std::string&)> is_revoked_;
  std::optional<id_ledger> ledger_;
  std::string last_record_;
  std::vector<envelope> early_mail_;
};

}  // namespace troupe::actors::manager
