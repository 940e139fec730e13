#include "actors/gateway/forwarding/server_directory.hpp"

#include <algorithm>

#include "actors/protocol/listing_messages.hpp"
#include "actors/protocol/server_messages.hpp"

namespace troupe::actors::gateway {

bool server_directory::receive(const envelope& mail) {
  if (dispatch(mail.content, this, &server_directory::on_find)) return true;
  if (!due_ || mail.ticket != ticket_) return false;
  if (auto* listed = mail.content.get<server_list>()) {
    manager_ = mail.from.node;
    listed_ = std::move(*listed);
  } else if (const auto* found = mail.content.get<ads_found>()) {
    reporting_.emplace();
    for (const auto& each : found->ads) reporting_->insert(each->string(attr::troupe_node).value_or(""));
  }
  answer_if_complete();
  return true;
}

void server_directory::on_find(find_servers& wanted) {
  waiting_.push_back(std::move(wanted.answer));
  if (!due_) ask_manager();
  if (manager_is_away_) answer_all();
}

void server_directory::ask_manager() {
  listed_.reset();
  reporting_.reset();
  world_.post({aliases::manager, names::ids}, {.content = list_servers{}, .ticket = ++ticket_});
  world_.post({aliases::manager, names::collector},
              {.content = find_ads{ad_type::schedd}, .ticket = ticket_});
  due_ = world_.now() + (known_ ? usual_patience : first_patience);
  world_.wake_at(*due_);
}

void server_directory::answer_if_complete() {
  if (!listed_ || !reporting_) return;
  known_.emplace();
  for (const auto& [node, name] : listed_->names) known_->push_back({node, name, reporting_->contains(node)});
  std::ranges::stable_sort(*known_, {}, &pool_server::name);
  due_.reset();
  manager_is_away_ = false;
  if (is_needed_) world_.wake_at(next_refresh_.emplace(world_.now() + refresh_interval));
  answer_all();
}

void server_directory::answer_all() {
  for (answer_slot& each : std::exchange(waiting_, {}))
    each.fill(servers_found{known_.value_or(std::vector<pool_server>()), !manager_is_away_});
}

void server_directory::on_peer_up(const peer_up& peer) {
  if (!peer.roles.contains(role::registry)) return;
  manager_is_away_ = false;
  if (due_ || is_needed_) ask_manager();
}

void server_directory::on_peer_down(const peer_down& peer) {
  if (peer.node != manager_) return;
  manager_is_away_ = true;
  answer_all();
}

void server_directory::wake() {
  if (next_refresh_ && *next_refresh_ <= world_.now()) {
    next_refresh_.reset();
    if (!due_) ask_manager();
  }
  if (next_refresh_) world_.wake_at(*next_refresh_);
  if (!due_) return;
  if (world_.now() < *due_) return world_.wake_at(*due_);
  due_.reset();
  manager_is_away_ = true;
  answer_all();
}

}  // namespace troupe::actors::gateway
