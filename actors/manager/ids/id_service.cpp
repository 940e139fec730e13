#include "actors/manager/ids/id_service.hpp"

#include "actors/protocol/node_messages.hpp"
#include "store/store.hpp"

namespace troupe::actors::manager {

void id_service::start() {
  // If only the role has restarted, the last commit of the service before may still be on its way.
  store_.commit({}, [post = world().own_mailbox()](std::string error) { post(stored{std::move(error)}); });
}

bool id_service::receive(const message& content) {
  if (dispatch(content, this, &id_service::on_stored, &id_service::on_loaded)) return true;
  if (ledger_)
    return dispatch(content, this, &id_service::on_application, &id_service::on_take, &id_service::on_list);
  early_mail_.push_back(mail());
  return true;
}

void id_service::on_stored(stored& result) {
  if (!result.error.empty()) return send(local(names::node), fail_node{result.error});
  if (result.answer) return answer(result.answer->first, std::move(result.answer->second));
  store_.read([post = world().own_mailbox()](const store::snapshot& view) {
    try {
      const auto record = view.get(id_ledger::key);
      post(record ? id_ledger::read(*record) : id_ledger{});
    } catch (const std::exception& fault) {
      post(stored{std::string("the record of servers' ids cannot be read: ") + fault.what()});
    }
  });
}

void id_service::on_loaded(id_ledger& loaded) {
  ledger_ = std::move(loaded);
  ledger_->keep_at(world().self().node);
  for (const envelope& early : std::exchange(early_mail_, {})) deliver(early);
}

void id_service::on_application(const apply_for_ids& wanted) {
  ledger_->retire(is_revoked_);
  std::visit([this](auto verdict) { answer_when_durable(std::move(verdict)); },
             ledger_->apply(sender().node, wanted));
}

void id_service::on_take(const take_id&) {
  if (const auto id = ledger_->take(sender().node)) answer_when_durable(id_taken{*id});
}

void id_service::on_list(const list_servers&) {
  ledger_->retire(is_revoked_);
  answer(asker(), server_list{ledger_->names()});
}

void id_service::answer_when_durable(message content) {
  store::batch changes;
  if (std::string record = ledger_->record(); record != last_record_)
    changes.put(id_ledger::key, last_record_ = std::move(record));
  store_.commit(std::move(changes), [post = world().own_mailbox(),
                                     due = std::pair(asker(), std::move(content))](std::string error) {
    post(stored{std::move(error), due});
  });
}

}  // namespace troupe::actors::manager
