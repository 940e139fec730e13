#include "net/server.hpp"

#include <algorithm>
#include <csignal>
#include <deque>
#include <thread>

#include "net/serving/http_connection.hpp"
#include "net/sockets.hpp"
#include "runtime/system/descriptor_reserve.hpp"

namespace troupe::net::serving {

void listener::await_clients() {
  if (std::exchange(accepting_, true)) return;
  socket_.async_wait(stream::wait_read, on_done([this](error_code) {
                       accepting_ = false;
                       accept_clients();
                     }));
}

void listener::accept_clients() {
  // Between batches, those who are in get to say who they are.
  constexpr int clients_at_once = 16;
  for (int count = 0; count < clients_at_once; ++count) {
    descriptor accepted(::accept4(socket_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!accepted && errno == EAGAIN) break;
    // Out of descriptors, most likely. Trying again at once would spin.
    if (!accepted || is_in_reserve(accepted.get(), descriptor_use::client)) return await_tick();
    welcome(std::move(accepted));
  }
  await_clients();
}

void listener::welcome(descriptor accepted) {
  const peer from =
      family_ == AF_UNIX ? peer{peer_uid(accepted.get())} : peer{.address = peer_address(accepted.get())};
  const auto client =
      std::make_shared<http_connection>(*this, adopt_socket(io_, std::move(accepted), family_), from);
  add(client);
  if (clients_.size() > options.max_connections && !make_room_for(client->ticket)) return client->turn_away();
  client->start();
}

/// Whoever has the most loses one: the oldest on which we wait for the client, or else the newest.
bool listener::make_room_for(crowd::ticket newcomer) {
  const std::set<crowd::ticket>& most = guests.largest();
  // A user would rather be told than lose what is under way.
  if (most.contains(newcomer) && !guests.party_of(newcomer).is_stranger) return false;
  const auto owing =
      std::ranges::find_if(most, [&](auto each) { return clients_.at(each)->waits_for_client(); });
  const crowd::ticket loser = owing != most.end() ? *owing : *most.rbegin();
  if (loser != newcomer) clients_.at(loser)->end();
  return loser != newcomer;
}

void listener::add(std::shared_ptr<connection> client) {
  const crowd::ticket ticket = client->ticket;
  clients_.emplace(ticket, std::move(client));
  await_tick();
}

void listener::remove(crowd::ticket client) {
  guests.leave(client);
  clients_.erase(client);
  await_clients();
}

void listener::await_tick() {
  if (std::exchange(ticking_, true)) return;
  ticker_.expires_after(options.patience / ticks_of_patience);
  ticker_.async_wait(on_done([this](error_code) {
    ticking_ = false;
    for (const auto& [ticket, client] : std::vector(clients_.begin(), clients_.end())) client->tick();
    await_clients();
    if (!clients_.empty()) await_tick();
  }));
}

}  // namespace troupe::net::serving

namespace troupe::net {

struct server::state {
  explicit state(server_options given) : options(std::move(given)) {
    listeners.emplace_back(io, listen_tcp(options.interface, options.port), AF_INET, options, mail);
    options.port = local_port(listeners.front().native_handle());
    if (options.interface != "127.0.0.1" && options.interface != "0.0.0.0")
      listeners.emplace_back(io, listen_tcp("127.0.0.1", options.port), AF_INET, options, mail);
    listeners.emplace_back(io, listen_unix(options.socket), AF_UNIX, options, mail);
  }

  server_options options;
  asio::io_context io{1};
  std::shared_ptr<serving::inbox> mail = std::make_shared<serving::inbox>(io);
  std::deque<serving::listener> listeners;
  std::thread thread;
};

server::server(server_options options) : state_(std::make_unique<state>(std::move(options))) {}

server::~server() {
  std::error_code ignored;
  std::filesystem::remove(state_->options.socket, ignored);
  // Behind the answers that are already on their way.
  state_->mail->post([this] { state_->io.stop(); });
  state_->mail->seal();
  if (state_->thread.joinable()) state_->thread.join();
}

std::uint16_t server::port() const {
  return state_->options.port;
}

void server::start(const server_callbacks& callbacks) {
  for (auto& each : state_->listeners) {
    each.callbacks = callbacks;
    each.await_clients();
  }
  state_->thread = std::thread([&io = state_->io] {
    // OpenSSL writes to a socket without MSG_NOSIGNAL.
    sigset_t broken_pipe;
    ::sigemptyset(&broken_pipe);
    ::sigaddset(&broken_pipe, SIGPIPE);
    ::pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
    const auto busy = asio::make_work_guard(io);
    io.run();
  });
}

}  // namespace troupe::net
