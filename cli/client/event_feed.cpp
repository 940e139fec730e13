#include "cli/client/event_feed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "cli/client/reply.hpp"
#include "runtime/classad/json.hpp"

namespace troupe::cli {

namespace {

constexpr std::chrono::milliseconds reconnect_pause{100};

feed_event parse_feed_event(std::string_view text) {
  static const classad::name kind{"event"}, seq{"seq"}, time{"time"}, job{"job"}, owner{"owner"},
      exit_code{"exit_code"}, signal{"signal"}, reason{"reason"};
  const auto message = classad::parse_json_ad(text);
  feed_event event;
  event.kind = required_string(message, kind);
  if (event.kind == "behind") throw feed_behind(required_string(message, "error"));
  if (event.kind == "error") throw net::connection_broke(required_string(message, "error"));
  const std::string id = required_string(message, job);
  const auto dot = id.find('.');
  const auto cluster = to_integer(std::string_view(id).substr(0, dot));
  const auto proc = to_integer(std::string_view(id).substr(dot + 1));
  if (dot == std::string::npos || !cluster || !proc) refuse_reply("a job's id");
  event.cluster = *cluster;
  event.proc = *proc;
  event.seq = required_integer(message, seq);
  event.time = required_integer(message, time);
  event.owner = required_string(message, owner);
  event.exit_code = message.integer(exit_code);
  event.signal = message.integer(signal);
  event.reason = message.string(reason).value_or("");
  return event;
}

}  // namespace

event_feed::event_feed(net::server_place place, std::int64_t after, std::chrono::milliseconds patience,
                       std::string server)
    : place_(std::move(place)), server_(std::move(server)), after_(after), patience_(patience) {}

std::optional<feed_event> event_feed::next(std::chrono::milliseconds timeout) {
  using clock = std::chrono::steady_clock;
  const auto deadline = clock::now() + timeout;
  const auto time_left = [&] {
    return std::max(std::chrono::ceil<std::chrono::milliseconds>(deadline - clock::now()),
                    std::chrono::milliseconds::zero());
  };
  do {
    try {
      if (reader_ || reconnect()) {
        const auto text = reader_->read(time_left());
        away_since_.reset();
        if (!text) return std::nullopt;
        feed_event event = parse_feed_event(*text);
        after_ = event.seq;
        return event;
      }
    } catch (const net::connection_broke&) {
      reader_.reset();
    }
    if (!away_since_) away_since_ = clock::now();
    if (clock::now() - *away_since_ >= patience_) {
      throw input_error(fmt::format("the node at {} has stopped", net::to_string(place_)));
    }
    std::this_thread::sleep_for(std::min(reconnect_pause, time_left()));
  } while (clock::now() < deadline);
  return std::nullopt;
}

bool event_feed::reconnect() {
  net::request upgrade;
  upgrade.path = "/v1/events";
  upgrade.query["after"] = std::to_string(after_);
  if (!server_.empty()) upgrade.headers["Troupe-Server"] = server_;
  try {
    auto opened = net::websocket_reader::open(place_, upgrade);
    if (const auto* refusal = std::get_if<net::response>(&opened)) {
      if (refusal->status == 503) return false;
      throw input_error(cause_of(*refusal));
    }
    reader_ = std::get<net::websocket_reader>(std::move(opened));
    return true;
  } catch (const net::nobody_listens&) {
    return false;
  }
}

}  // namespace troupe::cli
