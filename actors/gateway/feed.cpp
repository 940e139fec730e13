#include "actors/gateway/feed.hpp"

#include <fmt/format.h>

#include "actors/gateway/inquiry.hpp"
#include "actors/gateway/replies.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {
namespace {

/// Lives in the callback that it waits for. A socket that has closed never reports a page written, which ends
/// it.
struct follower {
  std::shared_ptr<backstage> stage;
  std::shared_ptr<net::websocket> socket;
  /// Empty on the Unix socket.
  std::string token;

  void ask_after(std::uint64_t position) const {
    answer_slot slot(
        [*this](const message& answer) { stage->run(lane::quick, [*this, answer] { take(answer); }); });
    stage->tell_actor(inquiry{{.name = names::server}, read_feed{position}, std::move(slot)});
  }

  void take(const message& answer) const {
    if (const auto* refused = answer.get<refusal>()) return end_with(feed_error_text(refused->cause));
    if (!token.empty() && !stage->rules().tokens().holder(token, std::chrono::system_clock::now()))
      return end_with(feed_error_text("the token has expired or been revoked"));
    const feed_page& page = *answer.get<feed_page>();
    if (page.behind) return end_with(behind_text(*page.behind));
    std::vector<std::string> texts;
    texts.reserve(page.events.size());
    for (const feed_event& event : page.events) texts.push_back(event_text(event));
    socket->send(std::move(texts), [*this, position = page.position] { ask_after(position); });
  }

  void end_with(std::string text) const {
    socket->send({std::move(text)}, {});
    socket->close();
  }
};

}  // namespace

void follow_feed(conversation& talk) {
  const auto after = read_position(talk.request().query);
  if (!talk.call().wants_websocket)
    throw input_error("/v1/events is a WebSocket; the request must ask for the upgrade");
  // "Now" is fixed before the upgrade, so a client that acts once it is connected sees the effect.
  talk.ask<feed_page>(names::server, read_feed{}, [after](conversation& resumed, const feed_page& now) {
    if (after > now.position) {
      throw input_error(fmt::format("\"after\" is {}, but the newest event is {}", *after, now.position));
    }
    follower{resumed.stage(), resumed.upgrade(), resumed.call().caller}.ask_after(
        after.value_or(now.position));
  });
}

}  // namespace troupe::actors::gateway
