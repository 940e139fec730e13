#include "actors/broker/broker.hpp"

#include <fmt/format.h>

namespace troupe::actors::broker {

namespace {

/// Counts outlast a restart or a broken link, but glideins come and go for ever.
constexpr duration memory_of_a_node = std::chrono::hours(1);
constexpr duration sweep_interval = std::chrono::minutes(1);

}  // namespace

void broker::start() {
  send(local(names::link), repeat_cards{});
}

bool broker::receive(const message& content) {
  return dispatch(content, this, &broker::on_data, &broker::on_credit, &broker::on_open, &broker::on_closed,
                  &broker::on_ask_dial_back, &broker::on_card, &broker::on_peer_down, &broker::on_ask_traffic,
                  &broker::on_count_relayed);
}

void broker::on_card(peer_card& linked) {
  const std::string id = linked.card.id;
  departed_.erase(id);
  linked_[id] = std::move(linked.card);
}

void broker::on_peer_down(const peer_down& lost) {
  linked_.erase(lost.node);
  std::vector<std::uint64_t> broken;
  for (const auto& [pair, id] : circuit_ids_) {
    if (pair.first == lost.node || pair.second == lost.node) broken.push_back(id);
  }
  for (const std::uint64_t id : broken) close(id, "the broker has lost its link to " + lost.node);
  departed_[lost.node] = now() + memory_of_a_node;
  world().wake_at(now() + sweep_interval);
}

void broker::wake() {
  std::erase_if(departed_, [&](const auto& entry) { return entry.second <= now(); });
  const auto is_known = [&](const std::string& node) {
    return linked_.contains(node) || departed_.contains(node);
  };
  std::erase_if(counted_, [&](const auto& entry) {
    return !is_known(entry.first.first) || !is_known(entry.first.second);
  });
  if (!departed_.empty()) world().wake_at(now() + sweep_interval);
}

std::string broker::objection(const std::string& target, net::route_kind kind,
                              const std::string& detour) const {
  const auto from = linked_.find(sender().node);
  const auto to = linked_.find(target);
  if (from == linked_.end() || to == linked_.end() || from == to) return "its broker has no link to it";
  const auto choose = detour.empty() ? net::choose_route : net::route_from_outside;
  const net::route_kind proper = choose(from->second.contact, to->second.contact).kind;
  if (proper == kind) return {};
  return fmt::format("the broker refuses a {} where the route is {}", to_string(kind), to_string(proper));
}

void broker::on_ask_dial_back(const ask_dial_back& request) {
  std::string cause = objection(request.target, net::route_kind::dial_back, request.detour);
  if (!cause.empty()) return send(sender(), dial_back_refused{request.target, std::move(cause)});
  const node_card& caller = linked_.at(sender().node);
  send({request.target, names::link}, dial_back{caller.id, caller.contact.address, request.detour});
}

void broker::on_open(const open_circuit& request) {
  std::string cause = objection(request.target, net::route_kind::relay, request.detour);
  if (circuits_.contains(request.circuit)) cause = "the circuit's id is in use";
  if (!cause.empty()) return send(sender(), circuit_closed{request.circuit, std::move(cause)});

  const std::string& caller = sender().node;
  const std::string& target = request.target;
  if (const auto old = circuit_ids_.find({caller, target}); old != circuit_ids_.end())
    close(old->second, "a new circuit replaces it");
  circuit_ids_[{caller, target}] = request.circuit;
  circuits_[request.circuit] = {circuit_end{caller, 0, &counted_[{caller, target}]},
                                circuit_end{target, 0, &counted_[{target, caller}]}};
  send({target, names::link}, circuit_offered{request.circuit, caller});
  world().log(fmt::format("Relaying between {} and {}{}", describe(linked_.at(caller)),
                          describe(linked_.at(target)),
                          request.detour.empty() ? "" : fmt::format(", since {:.300}", request.detour)));
}

std::pair<broker::circuit_end*, broker::circuit_end*> broker::ends_of(std::uint64_t id) {
  const auto found = circuits_.find(id);
  if (found == circuits_.end()) return {};
  auto& [caller, target] = found->second;
  if (caller.node == sender().node) return {&caller, &target};
  if (target.node == sender().node) return {&target, &caller};
  return {};
}

void broker::on_data(circuit_data& data) {
  const auto [near, far] = ends_of(data.circuit);
  // So the ends learn that a broker which has started again has forgotten their circuit.
  if (!near) return send(sender(), circuit_closed{data.circuit, "the broker has no such circuit"});
  near->in_flight += data.bytes.size();
  if (near->in_flight > circuit_window) return close(data.circuit, near->node + " has overrun its window");
  near->sent->bytes += data.bytes.size();
  ++near->sent->messages;
  all_bytes_ += data.bytes.size();
  send({far->node, names::link}, std::move(data));
}

void broker::on_credit(const circuit_credit& credit) {
  const auto [near, far] = ends_of(credit.circuit);
  if (!near) return;
  far->in_flight -= std::min(credit.bytes, far->in_flight);
  send({far->node, names::link}, credit);
}

void broker::on_closed(const circuit_closed& end) {
  if (ends_of(end.circuit).first) close(end.circuit, "the connection was closed");
}

void broker::close(std::uint64_t id, const std::string& cause) {
  const auto closed = circuits_.extract(id);
  const auto& [caller, target] = closed.mapped();
  circuit_ids_.erase({caller.node, target.node});
  for (const circuit_end& end : closed.mapped()) {
    if (linked_.contains(end.node)) send({end.node, names::link}, circuit_closed{id, cause});
  }
  world().log(fmt::format("No longer relaying between {} and {}: {}. In all, {} bytes in {} messages",
                          caller.node, target.node, cause, caller.sent->bytes + target.sent->bytes,
                          caller.sent->messages + target.sent->messages));
}

void broker::on_count_relayed(const count_relayed&) {
  answer(asker(), relayed_counted{all_bytes_});
}

void broker::on_ask_traffic(const ask_traffic& question) {
  const auto counted = [&](const node_pair& pair) {
    const auto found = counted_.find(pair);
    return found == counted_.end() ? traffic{} : found->second;
  };
  answer(asker(),
         relay_traffic{counted({question.from, question.to}), counted({question.to, question.from})});
}

}  // namespace troupe::actors::broker
