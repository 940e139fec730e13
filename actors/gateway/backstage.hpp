#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "actors/gateway/access.hpp"
#include "actors/gateway/service.hpp"

namespace troupe::actors::gateway {

class spool_book;

/// Work on many jobs has threads of its own, so that it never holds up small requests.
enum class lane : std::uint8_t { quick, bulk };

inline lane lane_for(std::size_t jobs) {
  return jobs > 200 ? lane::bulk : lane::quick;
}

inline lane lane_for_json(std::size_t bytes) {
  constexpr std::size_t bytes_for_a_job = 256;
  return lane_for(bytes / bytes_for_a_job);
}

/// What requests use of the service. Any thread may call it.
class backstage {
public:
  virtual ~backstage() = default;

  /// What `task` throws is logged, and a request that only it holds is then answered with 500.
  virtual void run(lane where, std::function<void()> task) = 0;
  virtual void tell_actor(message content) = 0;

  /// The gateway counts as busy while the result is held.
  virtual std::shared_ptr<void> stay_busy() = 0;

  virtual const config::settings& configured() const = 0;
  virtual const access& rules() const = 0;
  virtual spool_book& spools() = 0;
  virtual node_facts facts() const = 0;
  virtual std::uint16_t port() const = 0;
  /// Where a client with a token finds the gateway.
  virtual std::string url() const = 0;
};

}  // namespace troupe::actors::gateway
