#pragma once

#include <deque>

#include "net/serving/connection.hpp"
#include "net/serving/growing_body.hpp"

namespace troupe::net::serving {

inline constexpr std::size_t longest_websocket_message = std::size_t{4} << 20;

class websocket_connection : public connection {
public:
  websocket_connection(listener& home, const party& who, served_stream socket, task closed)
      : connection(home, who), link_(std::move(socket)), closed_(std::move(closed)) {}

  void accept(const parsed_request& upgrade) {
    link_.auto_fragment(false);
    link_.read_message_max(longest_websocket_message);
    wait_for_client();
    link_.async_accept(upgrade, then_simply([this] {
                         stop_waiting();
                         read_message();
                         write_next();
                       }));
  }

  void send(std::vector<std::string> texts, task written) {
    if (ended_ || closing_) return;
    batches_.push_back({std::move(texts), std::move(written)});
    if (!busy_) write_next();
  }

  void receive(std::function<void(std::string)> taken) {
    if (ended_) return;
    taken_ = std::move(taken);
    hand_over();
  }

  void pause(std::chrono::milliseconds length, task over) {
    if (ended_) return;
    pause_.expires_after(length);
    pause_.async_wait(then_simply(std::move(over)));
  }

  void close() {
    if (ended_ || std::exchange(closing_, true)) return;
    wait_for_client();
    if (!busy_) write_next();
  }

  /// Pings keep an idle connection known to whatever lies between, and fail once the peer is gone.
  void tick() override {
    connection::tick();
    if (ended_ || busy_ || ++idle_ticks_ < ticks_of_patience / 2) return;
    busy_ = true;
    link_.async_ping({}, then_simply([this] { write_next(); }));
  }

private:
  struct batch {
    std::vector<std::string> texts;
    task written;
    std::size_t sent = 0;
  };

  /// Reading is also what answers the client's pings and its close.
  void read_message() {
    link_.async_read(arriving_, then([this](std::size_t) {
                       has_message_ = true;
                       hand_over();
                     }));
  }

  void hand_over() {
    if (!has_message_ || !taken_) return;
    has_message_ = false;
    const flat_buffer whole = std::exchange(arriving_, {});
    std::exchange(taken_, {})({static_cast<const char*>(whole.data().data()), whole.size()});
    read_message();
  }

  void write_next() {
    idle_ticks_ = 0;
    for (; !batches_.empty() && batches_.front().sent == batches_.front().texts.size();
         batches_.pop_front()) {
      if (batches_.front().written) batches_.front().written();
    }
    busy_ = !batches_.empty() || closing_;
    if (closing_) wait_for_client();
    if (!batches_.empty()) {
      const std::string& text = batches_.front().texts[batches_.front().sent++];
      link_.async_write(asio::buffer(text), then([this](std::size_t) { write_next(); }));
    } else if (closing_) {
      link_.async_close(boost::beast::websocket::close_code::normal, then_simply([this] { end(); }));
    }
  }

  void close_socket() override {
    link_.next_layer().close();
    pause_.cancel();
    taken_ = {};
    closed_();
  }

  websocket_over<served_stream> link_;
  task closed_;
  timer pause_{link_.get_executor()};
  flat_buffer arriving_;
  bool has_message_ = false;
  std::function<void(std::string)> taken_;
  std::deque<batch> batches_;
  /// Whether the handshake or a write is under way.
  bool busy_ = true;
  bool closing_ = false;
  int idle_ticks_ = 0;
};

class websocket_handle : public websocket, public std::enable_shared_from_this<websocket_handle> {
public:
  explicit websocket_handle(std::shared_ptr<inbox> mail) : mail_(std::move(mail)) {}

  void send(std::vector<std::string> texts, task written) override {
    mail_->post(
        [self = shared_from_this(), texts = std::move(texts), written = std::move(written)]() mutable {
          if (const auto open = self->target.lock()) open->send(std::move(texts), std::move(written));
        });
  }

  void receive(std::function<void(std::string)> taken) override {
    mail_->post([self = shared_from_this(), taken = std::move(taken)] {
      if (const auto open = self->target.lock()) open->receive(taken);
    });
  }

  void pause(std::chrono::milliseconds length, task over) override {
    mail_->post([self = shared_from_this(), length, over = std::move(over)] {
      if (const auto open = self->target.lock()) open->pause(length, over);
    });
  }

  void close() override {
    mail_->post([self = shared_from_this()] {
      if (const auto open = self->target.lock()) open->close();
    });
  }

  std::weak_ptr<websocket_connection> target;

private:
  std::shared_ptr<inbox> mail_;
};

}  // namespace troupe::net::serving
