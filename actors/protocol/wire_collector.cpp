#include "actors/protocol/collector_messages.hpp"
#include "actors/protocol/gateway_messages.hpp"
#include "actors/protocol/wire.hpp"

namespace troupe::actors {

std::vector<wire_type> collector_wire_types() {
  return {
      wire<machine_report>("machine_report", {role::startd}, "collector"),
      wire<resend_report>("resend_report", {role::collector}, "machine"),
      wire<server_report>("server_report", {role::schedd}, "collector"),
      wire<watch_offers>("watch_offers", {role::negotiator}, "collector"),
      wire<offer_changed>("offer_changed", {role::collector}, "negotiator"),
      wire<find_ads>("find_ads", {role::master}, "collector"),
      wire<ads_found>("ads_found", {role::collector}, "gateway"),
  };
}

}  // namespace troupe::actors
