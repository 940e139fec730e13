#include "actors/protocol/gateway_messages.hpp"
#include "actors/protocol/listing_messages.hpp"
#include "actors/protocol/order_messages.hpp"
#include "actors/protocol/wire.hpp"

namespace troupe::actors {

std::vector<wire_type> collector_wire_types() {
  return {
      wire<machine_report>("machine_report", {role::startd}, "collector"),
      wire<resend_report>("resend_report", {role::collector}, "machine node"),
      wire<server_report>("server_report", {role::schedd}, "collector"),
      wire<watch_offers>("watch_offers", {role::negotiator}, "collector"),
      wire<offer_changed>("offer_changed", {role::collector}, "negotiator"),
      wire<find_ads>("find_ads", {role::master}, "collector"),
      wire<ads_found>("ads_found", {role::collector}, "gateway"),
      wire<list_ads>("list_ads", {role::master}, "collector"),
      wire<node_ads>("node_ads", {role::master}, "collector"),
      wire<advertise_ads>("advertise_ads", {role::master}, "collector"),
      wire<ads_changed>("ads_changed", {role::collector}, "gateway"),
      wire<relayed_machine>("relayed_machine", {role::collector}, "collector"),
      wire<relayed_ads>("relayed_ads", {role::collector}, "collector"),
      wire<resend_relayed>("resend_relayed", {role::collector}, "collector"),
      wire<node_order>("node_order", {role::registry}, "node"),
      wire<order_answer>("order_answer", {role::master}, "gateway"),
  };
}

}  // namespace troupe::actors
