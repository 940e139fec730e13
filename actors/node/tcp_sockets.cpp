#include "actors/node/tcp_sockets.hpp"

#include <sys/socket.h>

#include <caf/actor_system_config.hpp>
#include <caf/io/broker.hpp>
#include <caf/io/middleman.hpp>

#include "actors/link/sockets.hpp"
#include "actors/node/shell.hpp"
#include "net/host_port.hpp"
#include "net/interfaces.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::node {

namespace {

using caf::io::connection_handle;
using link::connection_id;

/// CAF clears all of a connection's buffer before each read, so it is large only while reads fill it.
constexpr std::size_t small_read_bytes = std::size_t{4} << 10;
constexpr std::size_t large_read_bytes = std::size_t{64} << 10;

/// Everything here but `spawn` runs on the I/O loop.
class loop_sockets : public link::sockets,
                     public shell_maker,
                     public std::enable_shared_from_this<loop_sockets> {
public:
  loop_sockets(std::function<std::vector<descriptor>()> open_port, std::shared_ptr<worker_pool> resolver)
      : open_port_(std::move(open_port)), resolver_(std::move(resolver)) {}

  caf::actor spawn(const std::shared_ptr<role_run>& run, named_actor& part) override;

  void listen(mailbox link) override {
    link_ = std::move(link);
    for (descriptor& listener : open_port_()) broker_->add_doorman(listener.release());
  }

  connection_id dial(const std::string& address) override {
    const connection_id id = ++last_id_;
    connections_[id];
    try {
      const net::host_port target = net::parse_host_port(address);
      if (net::is_ipv4(target.host)) {
        connect(id, target.host, target.port);
      } else {
        look_up(id, target);
      }
    } catch (const input_error& fault) {
      link_(link::socket_closed{id, fault.what()});
    }
    return id;
  }

  void write(connection_id id, std::string_view bytes) override {
    const auto found = connections_.find(id);
    if (found == connections_.end()) return;
    connection& open = found->second;
    // CAF would copy the bytes, and ask epoll for room that is nearly always there. A failure shows there
    // too.
    if (open.backlog == 0 && !open.handle.invalid()) {
      const ssize_t sent =
          ::send(static_cast<int>(open.handle.id()), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
      if (bytes.empty()) return;
    }
    open.backlog += bytes.size();
    if (open.handle.invalid()) {
      open.early += bytes;
    } else {
      transmit(open, bytes);
    }
  }

  std::size_t backlog(connection_id id) const override {
    const auto found = connections_.find(id);
    return found == connections_.end() ? 0 : found->second.backlog;
  }

  void close(connection_id id) override {
    const auto closed = connections_.extract(id);
    if (!closed || closed.mapped().handle.invalid()) return;
    const connection_handle handle = closed.mapped().handle;
    ids_.erase(handle);
    // CAF would keep the socket for as long as a stalled peer leaves its backlog unread.
    ::shutdown(static_cast<int>(handle.id()), SHUT_RDWR);
    broker_->close(handle);
  }

private:
  class socket_shell;

  struct connection {
    /// Invalid while a name is looked up; what is written meanwhile waits in `early`.
    connection_handle handle;
    std::string early;
    std::size_t backlog = 0;
    /// Lets the resolver skip a dial that has been given up.
    std::shared_ptr<bool> wanted = std::make_shared<bool>();
  };

  void look_up(connection_id id, const net::host_port& target) {
    resolver_->post(
        [id, target, wanted = std::weak_ptr(connections_[id].wanted), shell = broker_->address()] {
          if (wanted.expired()) return;
          const std::vector<std::string> found = net::look_up_host(target.host);
          // One attempt after another takes turns among a name's addresses.
          const std::string address = found.empty() ? "" : found[id % found.size()];
          if (const auto handle = caf::actor_cast<caf::actor>(shell))
            caf::anon_send(handle, id, address, target.port);
        });
  }

  /// CAF waits for the socket to connect as it would for room to write, and reports a failure as a close.
  void connect(connection_id id, const std::string& address, std::uint16_t port) {
    if (!connections_.contains(id)) return;
    if (address.empty()) return link_(link::socket_closed{id, "the host's name has no IPv4 address"});
    try {
      connection& open = adopt(id, broker_->add_scribe(net::begin_connect(address, port).release()));
      if (!open.early.empty()) transmit(open, std::exchange(open.early, {}));
    } catch (const std::system_error& fault) {
      link_(link::socket_closed{id, fault.what()});
    }
  }

  connection& adopt(connection_id id, connection_handle handle) {
    broker_->configure_read(handle, caf::io::receive_policy::at_most(small_read_bytes));
    broker_->ack_writes(handle, true);
    ids_[handle] = id;
    connection& open = connections_[id];
    open.handle = handle;
    return open;
  }

  void transmit(const connection& open, std::string_view bytes) {
    broker_->write(open.handle, bytes.size(), bytes.data());
    broker_->flush(open.handle);
  }

  std::function<std::vector<descriptor>()> open_port_;
  std::shared_ptr<worker_pool> resolver_;
  caf::io::broker* broker_ = nullptr;
  mailbox link_;
  std::unordered_map<connection_id, connection> connections_;
  /// A handle is a descriptor, and so is used again.
  std::unordered_map<connection_handle, connection_id> ids_;
  connection_id last_id_ = 0;
};

class loop_sockets::socket_shell : public shell<caf::io::broker> {
public:
  socket_shell(caf::actor_config& config, std::shared_ptr<role_run> run, named_actor* part,
               std::shared_ptr<loop_sockets> sockets)
      : shell(config, std::move(run), part), own_(std::move(sockets)) {
    own_->broker_ = this;
  }

  caf::behavior make_behavior() override {
    return handlers().or_else(
        [this](const caf::io::new_data_msg& data) {
          const auto found = own_->ids_.find(data.handle);
          if (found == own_->ids_.end()) return;
          const std::size_t next_read =
              data.buf.size() < small_read_bytes ? small_read_bytes : large_read_bytes;
          configure_read(data.handle, caf::io::receive_policy::at_most(next_read));
          hand_over({link::socket_data{found->second, {data.buf.data(), data.buf.size()}}});
        },
        [this](const caf::io::data_transferred_msg& progress) {
          if (const auto found = own_->ids_.find(progress.handle); found != own_->ids_.end())
            own_->connections_.at(found->second).backlog = progress.remaining;
        },
        [this](const caf::io::new_connection_msg& call) {
          const connection_id id = ++own_->last_id_;
          own_->adopt(id, call.handle);
          hand_over({link::socket_accepted{id, remote_addr(call.handle)}});
        },
        [this](const caf::io::connection_closed_msg& end) {
          const auto closed = own_->ids_.extract(end.handle);
          if (!closed) return;
          own_->connections_.erase(closed.mapped());
          hand_over({link::socket_closed{closed.mapped()}});
        },
        [this](connection_id id, const std::string& address, std::uint16_t port) {
          own_->connect(id, address, port);
        },
        [](const caf::io::acceptor_closed_msg&) {});
  }

  void on_exit() override {
    while (!own_->connections_.empty()) own_->close(own_->connections_.begin()->first);
    shell::on_exit();
  }

private:
  std::shared_ptr<loop_sockets> own_;
};

caf::actor loop_sockets::spawn(const std::shared_ptr<role_run>& run, named_actor& part) {
  caf::actor_system& system = run->home->system;
  caf::actor_config config(&system.middleman().backend());
  return system.spawn_class<socket_shell, caf::no_spawn_options>(config, run, &part, shared_from_this());
}

}  // namespace

link_ground make_tcp_sockets(std::function<std::vector<descriptor>()> open_port,
                             std::shared_ptr<worker_pool> resolver) {
  const auto sockets = std::make_shared<loop_sockets>(std::move(open_port), std::move(resolver));
  return {sockets, sockets};
}

void enable_io_loop(caf::actor_system_config& system) {
  system.load<caf::io::middleman>();
  system.set("middleman.workers", 0);  // They are for BASP, which no port of Troupe's speaks.
}

}  // namespace troupe::actors::node
