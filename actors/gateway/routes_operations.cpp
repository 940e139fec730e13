#include <fmt/format.h>

#include <set>

#include "actors/gateway/ad_listing.hpp"
#include "actors/gateway/parameters.hpp"
#include "actors/gateway/replies.hpp"
#include "actors/gateway/routes.hpp"
#include "actors/protocol/attributes.hpp"
#include "actors/protocol/listing_messages.hpp"
#include "actors/protocol/order_messages.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::gateway {
namespace {

void get_ads(conversation& talk) {
  net::query_map parameters = talk.request().query;
  parameters.erase("type");
  std::string type = text_parameter(talk.request(), "type");
  reply_with_ads(talk, std::move(type), read_machine_query(parameters));
}

void check_posted_ad(const classad::ad& ad, bool invalidates, std::size_t number) {
  const auto has_text = [&](const classad::name& key) { return !ad.string(key).value_or("").empty(); };
  if (!invalidates && !(has_text(attr::my_type) && has_text(attr::name)))
    throw input_error(fmt::format("ad {} needs a MyType and a Name", number));
  if (invalidates && !(has_text(attr::target_type) && has_text(attr::name)) &&
      !ad.contains(attr::requirements))
    throw input_error(fmt::format("ad {} needs Requirements, or a TargetType and a Name", number));
}

void post_ads(conversation& talk) {
  if (!talk.by().admin) return talk.reply(net::error_response(403, "only an admin may post ads"));
  const auto body = json_object::parse(talk.request().body);
  body.allow_only({"update", "invalidate"});
  advertise_ads request{.invalidate = body.has("invalidate")};
  if (body.has("update") == request.invalidate) throw input_error(R"(give either "update" or "invalidate")");
  auto ads = body.objects(request.invalidate ? "invalidate" : "update");
  for (classad::ad& ad : *ads) {
    check_posted_ad(ad, request.invalidate, request.ads.size() + 1);
    request.ads.push_back(share(std::move(ad)));
  }
  talk.ask<ads_changed>(talk.stage()->facts().collector, std::move(request),
                        [](conversation& resumed, const ads_changed& done) {
                          resumed.reply({200, fmt::format("{{\"count\":{}}}\n", done.count)});
                        });
}

/// Whether a word names an ad's node, from the most to the least exact way.
using node_naming = bool (*)(const classad::ad& ad, std::string_view word);
constexpr node_naming node_namings[] = {
    [](const classad::ad& ad, std::string_view word) {
      return ad.evaluate(attr::troupe_node).text() == word || iequals(ad.evaluate(attr::name).text(), word) ||
             ad.evaluate(attr::my_address).text() == word;
    },
    [](const classad::ad& ad, std::string_view word) {
      const std::string name = ad.string(attr::name).value_or("");
      const std::string_view owner =
          ad.contains("SlotType") ? std::string_view(name).substr(name.find('@') + 1) : name;
      return iequals(owner, word) || iequals(owner.substr(0, owner.find('@')), word);
    },
    [](const classad::ad& ad, std::string_view word) {
      const std::string host = ad.string(attr::machine).value_or("");
      return iequals(host, word) || iequals(host.substr(0, host.find('.')), word);
    },
};

/// All that `find_named_node` reads.
projection naming_attributes() {
  return {attr::name, attr::machine, attr::my_address, attr::troupe_advertised,
          "SlotType", "DynamicSlot", "ScheddName"};
}

/// Returns the node's id, or nothing. If the word names a dynamic slot, it goes into `order`.
std::optional<std::string> find_named_node(const ads_found& found, const std::string& word,
                                           node_order& order) {
  for (const node_naming names_it : node_namings) {
    std::set<std::string> nodes;
    for (const shared_ad& ad : found.ads) {
      if (ad->contains(attr::troupe_advertised) || ad->contains("ScheddName") || !names_it(*ad, word))
        continue;
      nodes.insert(ad->string(attr::troupe_node).value_or(""));
      if (ad->contains("DynamicSlot") && iequals(ad->evaluate(attr::name).text(), word)) order.slot = word;
    }
    if (nodes.size() == 1) return *nodes.begin();
    if (nodes.size() > 1)
      throw input_error(fmt::format("{} names several nodes; use one of {}", word, fmt::join(nodes, ", ")));
  }
  return std::nullopt;
}

void give_order(conversation& talk, const std::string& node, const node_order& order) {
  talk.ask<order_answer>(
      address{node, names::node}, order, [](conversation& resumed, const order_answer& got) {
        if (!got.refused.empty()) return resumed.reply(net::error_response(409, got.refused));
        resumed.reply({200, fmt::format("{{\"node\":{},\"run\":{}}}\n", net::json_string(got.node),
                                        net::json_string(got.run))});
      });
}

/// An empty name is this node.
void order_named_node(conversation& talk, const std::string& name, const node_order& order) {
  if (name.empty()) return give_order(talk, "", order);
  talk.ask<order_answer>(names::node, node_order{}, [=](conversation& asked, const order_answer& own) {
    if (name == own.node) return give_order(asked, "", order);
    asked.ask<ads_found>(
        asked.stage()->facts().collector, list_ads{.attributes = naming_attributes()},
        [=](conversation& resumed, ads_found& found) {
          node_order exact = order;
          const auto node = find_named_node(found, name, exact);
          if (!node)
            return resumed.reply(net::error_response(404, "the pool has no node, machine or slot " + name));
          if (*node != own.node && !own.is_manager)
            return resumed.reply(
                net::error_response(403, name + " is another node, and takes orders only from the manager"));
          if (!exact.slot.empty() && exact.what != node_order::kind::vacate)
            throw input_error(name + " is one slot, and this order is for a whole node");
          give_order(resumed, *node, exact);
        });
  });
}

void post_order(conversation& talk) {
  if (!talk.by().admin)
    return talk.reply(net::error_response(403, "only an admin may give orders to a node"));
  const auto body = json_object::parse(talk.request().body);
  body.allow_only({"order", "node", "pace", "reason", "then"});
  const node_order order{
      .what = choose<node_order::kind>(body.text("order").value_or(""),
                                       {"describe", "restart", "off", "drain", "cancel_drain", "vacate"},
                                       "order"),
      .by = talk.by().user,
      .how = choose<pace>(body.text("pace").value_or("graceful"), {"peaceful", "graceful", "quick", "fast"},
                          "pace"),
      .reason = one_line(body.text("reason").value_or("")),
      .resume_on_completion = choose<bool>(body.text("then").value_or("stay"), {"stay", "resume"}, "value")};
  order_named_node(talk, body.text("node").value_or(""), order);
}

const std::vector<route> operation_table{
    {"GET", "/v1/ads", get_ads, {"constraint", "projection", "type"}},
    {"POST", "/v1/ads", post_ads},
    {"POST", "/v1/orders", post_order},
};

}  // namespace

std::vector<route> operation_routes() {
  return operation_table;
}

}  // namespace troupe::actors::gateway
