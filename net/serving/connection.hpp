#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "net/served_stream.hpp"
#include "net/server.hpp"

// The parts of `server`. They are headers of server.cpp alone, so that Beast is compiled once. Everything in
// them runs on the server's thread, except the two handles, which reach it through the inbox.
namespace troupe::net::serving {

using task = std::function<void()>;

/// Silence is counted in ticks and not read off a clock: a server that was stopped for an hour sees one tick
/// when it goes on, and reads what its clients sent meanwhile.
inline constexpr int ticks_of_patience = 6;

using timer =
    asio::basic_waitable_timer<std::chrono::steady_clock, asio::wait_traits<std::chrono::steady_clock>,
                               asio::io_context::executor_type>;

/// The way to the server's thread. It outlives the server, and then drops what it is given.
class inbox {
public:
  explicit inbox(asio::io_context& io) : io_(&io) {}

  void post(task work) {
    const std::scoped_lock lock(mutex_);
    if (io_ != nullptr) asio::post(*io_, std::move(work));
  }

  void seal() {
    const std::scoped_lock lock(mutex_);
    io_ = nullptr;
  }

private:
  std::mutex mutex_;
  asio::io_context* io_;
};

class connection;

/// Accepts clients on one socket, and owns their connections.
class listener {
public:
  listener(asio::io_context& io, descriptor socket, int family, const server_options& server_options,
           std::shared_ptr<inbox> server_inbox)
      : options(server_options),
        mail(std::move(server_inbox)),
        guests(options.shares),
        io_(io),
        family_(family),
        socket_(adopt_socket(io, std::move(socket), family)),
        ticker_(io.get_executor()) {}

  void await_clients();
  void add(std::shared_ptr<connection> client);
  void remove(crowd::ticket client);
  int native_handle() { return socket_.native_handle(); }

  const server_options& options;
  std::shared_ptr<inbox> mail;
  server_callbacks callbacks;
  crowd guests;

private:
  void accept_clients();
  void welcome(descriptor accepted);
  bool make_room_for(crowd::ticket newcomer);
  void await_tick();

  asio::io_context& io_;
  int family_;
  stream socket_;
  timer ticker_;
  std::unordered_map<crowd::ticket, std::shared_ptr<connection>> clients_;
  bool accepting_ = false;
  bool ticking_ = false;
};

class connection : public std::enable_shared_from_this<connection> {
public:
  connection(listener& home, const party& who) : ticket(home.guests.enter(who)), home_(home) {}
  virtual ~connection() = default;

  virtual void tick() {
    if (ticks_left_ && (*ticks_left_)-- == 0) end();
  }

  bool waits_for_client() const { return ticks_left_.has_value(); }

  void end() {
    if (std::exchange(ended_, true)) return;
    const auto kept = shared_from_this();
    close_socket();
    home_.remove(ticket);
  }

  const crowd::ticket ticket;

protected:
  /// Closes the socket, which fails whatever is under way on it.
  virtual void close_socket() = 0;

  void wait_for_client() { ticks_left_ = ticks_of_patience; }
  void stop_waiting() { ticks_left_.reset(); }

  /// A handler that goes on with `next`, or ends the connection if the operation failed.
  on_bytes then(std::function<void(std::size_t)> next) {
    return [self = shared_from_this(), next = std::move(next)](error_code error, std::size_t count) {
      if (error) self->end();
      if (!self->ended_) next(count);
    };
  }

  on_done then_simply(task next) {
    return [handler = then([next = std::move(next)](std::size_t) { next(); })](error_code error) {
      handler(error, 0);
    };
  }

  listener& home_;
  bool ended_ = false;

private:
  std::optional<int> ticks_left_;
};

}  // namespace troupe::net::serving
