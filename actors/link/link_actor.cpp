#include "actors/link/link_actor.hpp"

#include "actors/link/router.hpp"
#include "actors/protocol/link_messages.hpp"
#include "runtime/system/overloaded.hpp"

namespace troupe::actors::link {

namespace {

/// To itself, behind all that is in its mailbox, so that those messages are written together.
struct flush_batches {};

constexpr const char* told_of_peers[] = {names::machine,    names::server,   names::collector,
                                         names::negotiator, names::registry, names::gateway};
constexpr const char* told_of_cards[] = {names::directory, names::broker};

/// What needs the actor's context, and so exists from its start.
struct link_parts {
  link_parts(context& world, const link_settings& settings, sockets& network, store::store& stored)
      : complain(world),
        relayed(world),
        book(world, stored),
        table(world, settings, complain),
        routes({world, settings, complain, network, relayed, table, book}) {}

  sparing_log complain;
  circuits relayed;
  contact_book book;
  link_table table;
  router routes;
};

class link_actor : public actor {
public:
  link_actor(link_settings settings, std::shared_ptr<sockets> network, store::store& stored)
      : settings_(std::move(settings)), network_(std::move(network)), stored_(stored) {}

  void wake() override {
    own_->table.wake();
    follow_events();
    own_->routes.wake();
    follow_events();
    if (now() >= renew_contacts_at_) {
      renew_contacts_at_ = now() + std::chrono::days(1);
      for (const node_card& card : own_->table.cards()) own_->book.remember(card);
    }
  }

private:
  void start() override {
    network_->listen(world().own_mailbox());
    own_ = std::make_unique<link_parts>(world(), settings_, *network_, stored_);
    for (const char* name : told_of_cards) send(local(name), peer_card{settings_.self});
  }

  bool receive(const message& content) override {
    using self = link_actor;
    const bool is_known = dispatch(
        content, this, &self::on_outbound, &self::on_socket_data, &self::on_flush, &self::on_circuit_data,
        &self::on_circuit_credit, &self::on_circuit_offered, &self::on_circuit_closed,
        &self::on_socket_accepted, &self::on_socket_closed, &self::on_node_found, &self::on_dial_back,
        &self::on_dial_back_refused, &self::on_ask_link, &self::on_repeat_cards, &self::on_contacts_loaded);
    follow_events();
    return is_known;
  }

  void follow_events() {
    while (auto event = own_->table.next_event()) {
      std::visit(overloaded{[&](arrival& next) { world().post(local(next.receiver), std::move(next.mail)); },
                            [&](const dial_answered& dial) { own_->routes.on_answered(dial); },
                            [&](const dial_failed& dial) { own_->routes.on_failed(dial); },
                            [&](const link_made& link) { on_link_made(link); },
                            [&](const link_lost& link) { on_link_lost(link.node); }},
                 *event);
    }
    if (own_->table.has_batches() && !std::exchange(flush_queued_, true))
      send(world().self(), flush_batches{});
  }

  void on_link_made(const link_made& link) {
    own_->book.remember(link.card);
    own_->routes.on_linked(link.card.id);
    for (const char* name : told_of_cards) send(local(name), peer_card{link.card});
    for (const char* name : told_of_peers) send(local(name), peer_up{link.card.id, link.roles});
  }

  void on_link_lost(const std::string& node) {
    for (const connection_id circuit : own_->relayed.through(node))
      end_circuit(circuit, "the link to the broker is down");
    own_->routes.on_lost(node);
    for (const char* name : told_of_cards) send(local(name), peer_down{node});
    for (const char* name : told_of_peers) send(local(name), peer_down{node});
  }

  void on_outbound(outbound& parcel) { own_->routes.forward(std::move(parcel)); }

  void on_flush(const flush_batches&) {
    flush_queued_ = false;
    own_->table.flush();
  }

  void on_socket_accepted(const socket_accepted& call) {
    own_->table.accept(*network_, call.connection, call.origin);
  }
  void on_socket_data(const socket_data& data) { own_->table.received(data.connection, data.bytes); }
  void on_socket_closed(const socket_closed& end) { own_->table.closed(end.connection, end.cause); }

  bool is_from_own_broker() const { return sender().node == own_->routes.resolve(own_broker); }

  void on_circuit_offered(const circuit_offered& offer) {
    if (is_from_own_broker() && own_->relayed.accept(sender().node, offer.circuit))
      own_->table.accept(own_->relayed, offer.circuit, offer.caller + " through the broker");
  }

  void on_circuit_data(const circuit_data& data) {
    if (!own_->relayed.passes(sender().node, data.circuit)) return;
    own_->relayed.taken_here(data.circuit, data.bytes.size());
    own_->table.received(data.circuit, data.bytes);
  }

  void on_circuit_credit(const circuit_credit& credit) {
    if (own_->relayed.passes(sender().node, credit.circuit))
      own_->relayed.taken_there(credit.circuit, credit.bytes);
  }

  void on_circuit_closed(const circuit_closed& end) {
    if (own_->relayed.passes(sender().node, end.circuit)) end_circuit(end.circuit, end.cause);
  }

  void end_circuit(connection_id circuit, const std::string& cause) {
    own_->relayed.forget(circuit);
    own_->table.closed(circuit, cause);
  }

  void on_dial_back(const dial_back& order) {
    if (is_from_own_broker()) own_->routes.on_dial_back(order);
  }
  void on_dial_back_refused(const dial_back_refused& answer) {
    own_->routes.on_refused(sender().node, answer);
  }
  void on_node_found(const node_found& answer) { own_->routes.on_found(answer); }

  void on_ask_link(const ask_link& question) {
    const link_table::peer* linked = own_->table.find(question.peer);
    answer(asker(), link_state{linked ? std::optional(linked->path) : std::nullopt});
  }

  void on_repeat_cards(const repeat_cards&) {
    send(sender(), peer_card{settings_.self});
    for (node_card& card : own_->table.cards()) send(sender(), peer_card{std::move(card)});
  }

  void on_contacts_loaded(contact_book::loaded& found) {
    own_->book.restore(found);
    own_->routes.retry_all();
  }

  const link_settings settings_;
  std::shared_ptr<sockets> network_;
  store::store& stored_;
  std::unique_ptr<link_parts> own_;
  bool flush_queued_ = false;
  time_point renew_contacts_at_;
};

}  // namespace

std::unique_ptr<actor> make_link_actor(link_settings settings, std::shared_ptr<sockets> network,
                                       store::store& stored) {
  return std::make_unique<link_actor>(std::move(settings), std::move(network), stored);
}

}  // namespace troupe::actors::link
