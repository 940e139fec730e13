#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "net/client.hpp"
#include "runtime/system/error.hpp"

namespace troupe::cli {

struct feed_event {
  std::int64_t seq = 0;
  std::int64_t time = 0;
  std::int64_t cluster = 0;
  std::int64_t proc = 0;
  std::string owner;
  /// "submitted", "started", "evicted", "terminated", "requeued", "held", "released", "removed" or "edited".
  std::string kind;
  std::optional<std::int64_t> exit_code;
  std::optional<std::int64_t> signal;
  std::string reason;
};

/// The node no longer has the next event. Start again from a query.
class feed_behind : public input_error {
public:
  using input_error::input_error;
};

/// A node's events in order, without gap or repeat, also across a restart of the node. It never starts one.
class event_feed {
public:
  /// Connects at the first `next`. `server` is as in `endpoint`.
  event_feed(net::server_place place, std::int64_t after, std::chrono::milliseconds patience,
             std::string server = {});

  /// The next event, or nothing if none came within `timeout`; zero takes what has already arrived. Throws
  /// feed_behind, or input_error once the node has been away for longer than the patience.
  std::optional<feed_event> next(std::chrono::milliseconds timeout);

  /// False while the node is away.
  bool connected() const { return reader_.has_value(); }

private:
  bool reconnect();

  net::server_place place_;
  std::string server_;
  std::int64_t after_;
  std::chrono::milliseconds patience_;
  std::optional<net::websocket_reader> reader_;
  std::optional<std::chrono::steady_clock::time_point> away_since_;
};

}  // namespace troupe::cli
