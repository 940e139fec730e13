#pragma once

#include <map>
#include <memory>

#include "actors/bridge/bridge_settings.hpp"
#include "actors/protocol/bridge_messages.hpp"

namespace troupe::actors::bridge {

/// Starts a bridge for each remote system and user, and passes the server's orders on to it.
class dispatcher : public actor {
public:
  explicit dispatcher(std::shared_ptr<const bridge_settings> settings) : settings_(std::move(settings)) {}

private:
  bool receive(const message& content) override;

  std::shared_ptr<const bridge_settings> settings_;
  std::map<bridge_key, address> bridges_;
};

}  // namespace troupe::actors::bridge
