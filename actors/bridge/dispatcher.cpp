#include "actors/bridge/dispatcher.hpp"

#include <fmt/format.h>

#include "actors/bridge/bridge.hpp"

namespace troupe::actors::bridge {

bool dispatcher::receive(const message& content) {
  const auto* order = content.get<bridge_order>();
  if (!order) return false;
  const bridge_key& key = order->bridge;
  auto [entry, is_new] = bridges_.try_emplace(key);
  if (is_new) {
    entry->second = world().spawn(fmt::format("bridge/{}/{}", key.owner, key.resource),
                                  std::make_unique<bridge>(key, settings_));
  }
  send(entry->second, content);
  return true;
}

}  // namespace troupe::actors::bridge
