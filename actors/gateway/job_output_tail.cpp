#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "actors/gateway/inner_request.hpp"
#include "actors/gateway/job_output.hpp"
#include "actors/gateway/parameters.hpp"
#include "actors/gateway/replies.hpp"
#include "net/output_cursor.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::gateway {
namespace {

/// Less a last character that has not all arrived.
std::string_view whole_characters(std::string_view bytes) {
  for (std::size_t length = 1; length <= std::min<std::size_t>(3, bytes.size()); ++length) {
    const int leading_ones = std::countl_one(static_cast<unsigned char>(bytes[bytes.size() - length]));
    if (leading_ones == 1) continue;
    const bool is_cut = leading_ones <= 4 && static_cast<std::size_t>(leading_ones) > length;
    return is_cut ? bytes.substr(0, bytes.size() - length) : bytes;
  }
  return bytes;
}

/// Lives in the callback that it waits for, which never comes once the socket has closed.
struct output_tail {
  inner_client client;
  std::string job;
  std::string stream;
  net::output_cursor cursor;
  std::shared_ptr<net::websocket> socket = {};

  void ask(std::function<void(net::response)> answered) const {
    client.send({.path = fmt::format("/v1/jobs/{}/output", job),
                 .query = {{"stream", stream}, {"offset", std::to_string(cursor.offset())}}},
                std::move(answered));
  }

  void ask_again() const {
    ask([self = *this](const net::response& answer) mutable { self.take(answer); });
  }

  void end_with(std::vector<std::string> texts) const {
    socket->send(std::move(texts), {});
    socket->close();
  }

  void take(const net::response& answer) {
    try {
      pass_on(answer);
    } catch (const std::exception& error) {
      end_with({feed_error_text(error.what())});
    }
  }

  void pass_on(const net::response& answer) {
    if (answer.status != 200) return end_with({error_event_text(answer)});
    const net::output_place place = net::read_output_place(answer.headers);
    std::vector<std::string> texts;
    if (cursor.starts_again(place)) {
      texts.emplace_back(R"({"event":"restart"})");
      return socket->send(std::move(texts), [*this] { ask_again(); });
    }
    const bool is_all = place.offset + std::ssize(answer.body) >= place.size;
    const bool is_last = is_all && place.has_ended;
    const std::string_view bytes = is_last ? answer.body : whole_characters(answer.body);
    cursor.advance(place, std::ssize(bytes));
    if (!bytes.empty()) {
      texts.push_back(fmt::format(R"({{"event":"output","offset":{},"next":{},"text":{}}})", place.offset,
                                  cursor.offset(), net::json_string(bytes)));
    }
    if (is_last) {
      texts.emplace_back(R"({"event":"end"})");
      return end_with(std::move(texts));
    }
    socket->send(std::move(texts), [*this, is_all] {
      is_all ? socket->pause(cursor.pause(), [*this] { ask_again(); }) : ask_again();
    });
  }
};

/// Reading is what answers a client's pings.
void ignore_messages(const std::shared_ptr<net::websocket>& socket) {
  socket->receive([socket](const std::string& /*text*/) { ignore_messages(socket); });
}

}  // namespace

void follow_output(conversation& talk) {
  const net::request& request = talk.request();
  const std::string job = text_parameter(request, "job");
  parse_id(job);
  const output_tail tail{inner_client(talk), job, text_parameter(request, "stream"),
                         net::output_cursor(whole_parameter(request, "offset", 0, -INT64_MAX))};
  if (!talk.call().wants_websocket)
    throw input_error("/v1/tail is a WebSocket; the request must ask for the upgrade");
  // A first refusal is the answer to the upgrade.
  tail.ask([tail = tail, self = talk.shared_from_this()](net::response first) mutable {
    if (first.status != 200) return self->reply(std::move(first));
    tail.socket = self->upgrade();
    ignore_messages(tail.socket);
    tail.take(first);
  });
}

}  // namespace troupe::actors::gateway
