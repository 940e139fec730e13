#include "actors/membership/registry.hpp"

#include <fmt/format.h>

#include "actors/membership/role_names.hpp"
#include "actors/protocol/node_messages.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::membership {
namespace {

constexpr std::size_t most_hosts = 16;

std::string short_line(std::string_view text) {
  return one_line(text.substr(0, 255));
}

}  // namespace

void registry::start() {
  store_.read([tell = world().own_mailbox()](const store::snapshot& stored) {
    try {
      tell(loaded{roster::read(stored), ""});
    } catch (const std::exception& error) {
      tell(loaded{{}, error.what()});
    }
  });
}

bool registry::receive(const message& content) {
  if (dispatch(content, this, &registry::on_loaded, &registry::on_committed)) return true;
  if (early_) {
    early_->push_back(mail());
    return true;
  }
  try {
    return dispatch(content, this, &registry::on_invite, &registry::on_cancel, &registry::on_join,
                    &registry::on_report, &registry::on_list, &registry::on_revoke, &registry::on_peer_up,
                    &registry::on_peer_down);
  } catch (const input_error& error) {
    if (mail().ticket != 0) {
      answer(asker(), refusal{refusal::kind::invalid, error.what()});
    } else {
      world().log(fmt::format("Ignoring a report from node {}: {}", sender().node, error.what()));
    }
    return true;
  }
}

void registry::on_loaded(loaded& result) {
  if (!result.error.empty())
    return send(local(names::node), fail_node{"cannot read the registry: " + result.error});
  roster_ = std::move(result.found);
  revoked_.insert(settings_.revoked.begin(), settings_.revoked.end());
  for (auto& [id, node] : roster_.nodes) {
    if (node.revoked) revoked_.insert(id);
    node.revoked = revoked_.contains(id);
  }
  const std::vector<envelope> waiting = *std::exchange(early_, std::nullopt);
  for (const envelope& each : waiting) deliver(each);
}

void registry::commit(store::batch changes, std::function<void()> then) {
  after_commits_.push_back(std::move(then));
  store_.commit(std::move(changes),
                [tell = world().own_mailbox()](std::string error) { tell(committed{std::move(error)}); });
}

void registry::commit_and_answer(store::batch changes, message content) {
  commit(std::move(changes), [this, to = asker(), content = std::move(content)] { answer(to, content); });
}

void registry::on_committed(const committed& result) {
  const std::function<void()> then = std::move(after_commits_.front());
  after_commits_.pop_front();
  if (!result.error.empty())
    return send(local(names::node), fail_node{"cannot write the registry: " + result.error});
  if (then) then();
}

void registry::on_report(const node_report& report) {
  const std::string& id = sender().node;
  const auto known = roster_.nodes.find(id);
  node_record node = known == roster_.nodes.end() ? node_record() : known->second;
  if (revoked_.contains(id)) return;
  const bool renewed = review_certificate(node, report);
  node.network = short_line(report.network);
  node.address = short_line(report.address);
  node.version = short_line(report.version);
  node.last_seen = unix_time();

  pool_news news{revoked_ids(), node.certificate == report.certificate ? "" : node.certificate};
  roster_.nodes[id] = std::move(node);
  const bool is_back = heard_.insert_or_assign(id, now()).second;
  if (is_back) world().log(fmt::format("{} ({}) is up", roster_.nodes.at(id).name, id));
  if (renewed || is_back || !news.certificate.empty()) {
    commit_and_answer(roster_.save_node(id), std::move(news));
  } else {
    answer(asker(), std::move(news));
  }
}

bool registry::review_certificate(node_record& node, const node_report& report) {
  const std::string& id = sender().node;
  // The manager makes its own at each start, and a store from a backup may not know a node.
  const bool adopts = node.certificate.empty() || (id == world().self().node && !heard_.contains(id));
  if (adopts) {
    if (net::member_in(report.certificate).id != id || !settings_.authority.has_issued(report.certificate))
      throw input_error("its certificate is not its own");
    node.set_certificate(report.certificate);
  }
  std::vector<std::string> hosts = serves_people(node.roles) ? report.hosts : std::vector<std::string>();
  std::erase_if(hosts, std::not_fn(net::is_host));
  hosts.resize(std::min(hosts.size(), most_hosts));
  const bool is_old = node.expires - unix_time() < (net::certificate_lifetime - renewal_age).count();
  if (!is_old && hosts == node.hosts) return adopts;
  node.set_certificate(
      settings_.authority.issue({id, node.name, node.roles, hosts}, node.public_key, unix_time()));
  world().log(fmt::format("Renewed the certificate of {} ({})", node.name, id));
  return true;
}

void registry::on_list(const list_nodes&) {
  node_list listing;
  for (const auto& [id, node] : roster_.nodes) {
    listing.nodes.push_back({id, node.name, listed_names(node.roles), node.network, node.address,
                             node.version, health_of(id, node), node.last_seen, node.expires});
  }
  std::ranges::stable_sort(listing.nodes, {}, &listed_node::name);
  answer(asker(), std::move(listing));
}

std::string registry::health_of(const std::string& id, const node_record& node) const {
  if (node.revoked) return "revoked";
  if (node.expires <= unix_time()) return "expired";
  const auto heard = heard_.find(id);
  return heard != heard_.end() && now() - heard->second < longest_silence ? "up" : "down";
}

std::string registry::id_named(const std::string& name) const {
  if (roster_.nodes.contains(to_lower(name))) return to_lower(name);
  std::vector<std::string> ids;
  for (const auto& [id, node] : roster_.nodes) {
    if (iequals(node.name, name) && !node.revoked) ids.push_back(id);
  }
  if (ids.size() == 1) return ids.front();
  if (ids.empty())
    throw input_error(fmt::format("there is no node {:.255}; 'troupe nodes' lists them", name));
  throw input_error(fmt::format("{} nodes are called {}; give the id of one", ids.size(), name));
}

void registry::on_revoke(const revoke_node& order) {
  const std::string id = id_named(order.node);
  if (id == world().self().node) throw input_error("the manager cannot be revoked");
  node_record& node = roster_.nodes.at(id);
  node.revoked = true;
  revoked_.insert(id);
  heard_.erase(id);
  world().log(fmt::format("{} revoked {} ({})", order.by.user, node.name, id));
  commit(roster_.save_node(id), [this, to = asker(), done = node_revoked{id, node.name}] {
    const pool_news news{revoked_ids()};
    send(local(names::steward), news);
    for (const auto& [other, when] : heard_) {
      if (other != world().self().node) send({other, names::steward}, news);
    }
    answer(to, done);
  });
}

void registry::on_peer_up(const peer_up& peer) {
  send({peer.node, names::steward}, pool_news{.revoked = revoked_ids(), .wants_report = true});
}

void registry::on_peer_down(const peer_down& peer) {
  if (heard_.erase(peer.node) == 0 || !roster_.nodes.contains(peer.node)) return;
  node_record& node = roster_.nodes.at(peer.node);
  node.last_seen = unix_time();
  world().log(fmt::format("{} ({}) is down", node.name, peer.node));
  commit(roster_.save_node(peer.node));
}

}  // namespace troupe::actors::membership
