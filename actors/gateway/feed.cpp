#include "actors/gateway/feed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "actors/gateway/inquiry.hpp"
#include "actors/gateway/json_object.hpp"
#include "actors/gateway/parameters.hpp"
#include "actors/gateway/replies.hpp"
#include "actors/gateway/socket_requests.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {
namespace {

/// Which events a client wants. An empty set lets all pass.
class event_filter {
public:
  event_filter(const net::request& request, const access& rules) {
    const find_jobs wanted = read_job_query(request.query, job_source::queue).search;
    for (const id_pattern& each : wanted.ids) ids_.emplace(each.cluster, each.proc);
    for (const std::string& user : wanted.owners) owners_.insert(rules.owner_named(user));
    std::vector<std::string_view> known;
    for (int kind = 0; kind <= static_cast<int>(event_kind::moved_in); ++kind)
      known.push_back(to_string(static_cast<event_kind>(kind)));
    for (const std::string& word : split_list(text_parameter(request, "events"))) {
      require_known(word, known, "event");
      kinds_.insert(to_lower(word));
    }
  }

  bool passes(const feed_event& event) const {
    if (!kinds_.empty() && !kinds_.contains(to_string(event.kind))) return false;
    return (ids_.empty() && owners_.empty()) || owners_.contains(event.owner) ||
           ids_.contains({event.job.cluster, std::nullopt}) ||
           ids_.contains({event.job.cluster, event.job.proc});
  }

private:
  std::set<std::pair<int, std::optional<int>>> ids_;
  std::set<std::string> owners_;
  std::set<std::string, std::less<>> kinds_;
};

/// Lives in the callback that it waits for. A socket that has closed never reports a page written, which ends
/// it.
struct follower {
  std::shared_ptr<backstage> stage;
  std::shared_ptr<net::websocket> socket;
  /// Empty on the Unix socket.
  std::string token;
  std::shared_ptr<const event_filter> filter;

  void ask_after(std::uint64_t position) const {
    answer_slot slot(
        [*this](const message& answer) { stage->run(lane::quick, [*this, answer] { take(answer); }); });
    stage->tell_actor(inquiry{{.name = names::server}, read_feed{position}, std::move(slot)});
  }

  void take(const message& answer) const {
    try {
      pass_on(answer);
    } catch (const std::exception& error) {
      end_with(feed_error_text(error.what()));
    }
  }

  void pass_on(const message& answer) const {
    if (const auto* refused = answer.get<refusal>()) return end_with(feed_error_text(refused->cause));
    if (!token.empty() && !stage->rules().tokens().holder(token, std::chrono::system_clock::now()))
      return end_with(feed_error_text("the token has expired or been revoked"));
    const feed_page& page = *answer.get<feed_page>();
    if (page.behind) return end_with(behind_text(*page.behind));
    std::vector<std::string> texts;
    texts.reserve(page.events.size());
    for (const feed_event& event : page.events) {
      if (filter->passes(event)) texts.push_back(event_text(event));
    }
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
  const auto filter = std::make_shared<const event_filter>(talk.request(), talk.stage()->rules());
  if (!talk.call().wants_websocket)
    throw input_error("/v1/events is a WebSocket; the request must ask for the upgrade");
  // "Now" is fixed before the upgrade, so a client that acts once it is connected sees the effect.
  talk.ask<feed_page>(names::server, read_feed{}, [=](conversation& resumed, const feed_page& now) {
    if (after > now.position) {
      throw input_error(fmt::format("\"after\" is {}, but the newest event is {}", *after, now.position));
    }
    const auto socket = resumed.upgrade();
    follower{resumed.stage(), socket, resumed.call().caller, filter}.ask_after(after.value_or(now.position));
    serve_socket_requests(inner_client(resumed), socket);
  });
}

}  // namespace troupe::actors::gateway
