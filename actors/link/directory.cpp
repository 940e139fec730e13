#include "actors/link/directory.hpp"

#include <fmt/format.h>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::link {

bool directory::receive(const message& content) {
  return dispatch(content, this, &directory::on_find, &directory::on_card, &directory::on_peer_down,
                  &directory::on_ask_route, &directory::on_link_state, &directory::on_traffic);
}

void directory::on_card(peer_card& linked) {
  const std::string id = linked.card.id;
  cards_[id] = std::move(linked.card);
}

void directory::on_peer_down(const peer_down& lost) {
  cards_.erase(lost.node);
}

void directory::on_find(const find_node& question) {
  auto found = cards_.find(question.node);
  if (question.node == aliases::negotiator)
    found = std::ranges::find_if(cards_, [](const auto& each) { return each.second.runs(role::negotiator); });
  answer(asker(),
         node_found{question.node, found == cards_.end() ? std::nullopt : std::optional(found->second)});
}

const node_card& directory::node_called(const std::string& word) const {
  std::vector<const node_card*> named;
  std::vector<const node_card*> abbreviated;
  for (const auto& [id, card] : cards_) {
    if (id == word) return card;
    if (iequals(card.name, word)) named.push_back(&card);
    const std::string_view first_word = std::string_view(card.name).substr(0, card.name.find_first_of(".@"));
    if (istarts_with(id, word) || iequals(first_word, word)) abbreviated.push_back(&card);
  }
  const std::vector<const node_card*>& fitting = named.empty() ? abbreviated : named;
  if (fitting.empty()) {
    throw input_error(fmt::format(
        "no node that is linked to the manager is called {:.200}; 'troupe nodes' lists them", word));
  }
  if (fitting.size() > 1) {
    throw input_error(fmt::format("{} nodes fit {:.200}, such as {} and {}; give an id", fitting.size(), word,
                                  describe(*fitting[0]), describe(*fitting[1])));
  }
  return *fitting.front();
}

void directory::on_ask_route(const ask_route& question) {
  route_report report;
  try {
    report.from = node_called(question.from);
    report.to = node_called(question.to);
    if (report.from.id == report.to.id)
      throw input_error(fmt::format("both are {}, which needs no route to itself", describe(report.to)));
  } catch (const input_error& fault) {
    return answer(asker(), route_report{.error = fault.what()});
  }
  send({report.from.id, names::link}, ask_link{report.to.id}, ++last_ticket_);
  inquiries_[last_ticket_] = {asker(), std::move(report), now() + patience};
  wake();
}

void directory::on_link_state(link_state& state) {
  const auto found = inquiries_.find(mail().ticket);
  if (found == inquiries_.end() || found->second.report.from.id != sender().node) return;
  route_report& report = found->second.report;
  const std::optional<link_path>& path = report.link.emplace(std::move(state)).path;
  if (!path || !cards_.contains(path->relay)) return finish(mail().ticket);
  send({path->relay, names::broker}, ask_traffic{report.from.id, report.to.id}, mail().ticket);
}

void directory::on_traffic(const relay_traffic& counted) {
  const auto found = inquiries_.find(mail().ticket);
  if (found == inquiries_.end()) return;
  found->second.report.relayed = counted;
  finish(mail().ticket);
}

void directory::finish(std::uint64_t ticket) {
  auto done = inquiries_.extract(ticket);
  answer(done.mapped().asking, std::move(done.mapped().report));
}

void directory::wake() {
  while (!inquiries_.empty()) {
    const auto& [ticket, oldest] = *inquiries_.begin();
    if (now() < oldest.deadline) return world().wake_at(oldest.deadline);
    finish(ticket);
  }
}

}  // namespace troupe::actors::link
