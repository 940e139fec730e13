#include "runtime/process/launch/switchboard.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "runtime/process/child_signals.hpp"
#include "runtime/process/launch/launcher_process.hpp"
#include "runtime/process/transfer.hpp"
#include "runtime/system/descriptor_reserve.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::process {
namespace {

bool watch(int epoll, int operation, int fd, std::uint32_t events, void* tag) {
  epoll_event event{events, {tag}};
  return ::epoll_ctl(epoll, operation, fd, &event) == 0;
}

bool make_socket_pair(int type, descriptor& first, descriptor& second) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0) return false;
  first = descriptor(ends[0]);
  second = descriptor(ends[1]);
  // The usual room is less than a file's chunk, which would then take two turns.
  const int room = 2 * chunk_bytes;
  for (const int end : ends) ::setsockopt(end, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
  return true;
}

/// Shuts our side of each socket, and waits a few seconds at most until the peers have closed theirs.
void see_off(const std::vector<int>& sockets) {
  for (const int socket : sockets) ::shutdown(socket, SHUT_WR);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  for (const int socket : sockets) {
    pollfd gone{socket, 0, 0};
    while (::poll(&gone, 1, poll_timeout(deadline)) < 0 && errno == EINTR) continue;
  }
}

/// Blocks all signals in this thread while it lives, and so in the processes and threads made meanwhile.
class signals_blocked {
public:
  signals_blocked() {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  signals_blocked(const signals_blocked&) = delete;
  signals_blocked& operator=(const signals_blocked&) = delete;
  ~signals_blocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
  sigset_t before_{};
};

}  // namespace

void connection::send(std::string frame_bytes) {
  const std::scoped_lock lock(mutex_);
  if (!socket_) return;
  outgoing_.add(std::move(frame_bytes));
  if (!awaits_room_) flush();
}

/// The caller holds the lock.
void connection::flush() {
  outgoing_.flush(socket_.get());
  if (awaits_room_ != outgoing_.empty()) return;
  awaits_room_ = !awaits_room_;
  watch(epoll_, EPOLL_CTL_MOD, socket_.get(), awaits_room_ ? EPOLLIN | EPOLLOUT : EPOLLIN, this);
}

void connection::hang_up() {
  const std::scoped_lock lock(mutex_);
  if (socket_) ::shutdown(socket_.get(), SHUT_RDWR);
}

void connection::close() {
  const std::scoped_lock lock(mutex_);
  if (!socket_) return;
  // Closing alone does neither of these while some fork of the node still holds the socket.
  watch(epoll_, EPOLL_CTL_DEL, socket_.get(), 0, nullptr);
  ::shutdown(socket_.get(), SHUT_RDWR);
  socket_.reset();
  outgoing_ = {};
}

switchboard::switchboard(hooks callbacks, std::string_view inheritance)
    : hooks_(std::move(callbacks)),
      epoll_(::epoll_create1(EPOLL_CLOEXEC)),
      wake_up_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  descriptor launcher_end;
  if (!epoll_ || !wake_up_ || !make_socket_pair(SOCK_SEQPACKET, control_, launcher_end) ||
      !watch(epoll_.get(), EPOLL_CTL_ADD, wake_up_.get(), EPOLLIN, &wake_up_) ||
      !watch(epoll_.get(), EPOLL_CTL_ADD, control_.get(), EPOLLOUT | EPOLLET, &control_)) {
    throw_errno("cannot connect to the launcher");
  }
  if (!inheritance.empty()) lasting_ = decode<lasting_parts>(inheritance);
  inherited_ = std::exchange(lasting_.connections, {});
  for (const auto& [socket, parked] : inherited_) ::fcntl(socket, F_SETFD, FD_CLOEXEC);
  for (const auto& [socket, pid] : lasting_.launchers) {
    ::fcntl(socket, F_SETFD, FD_CLOEXEC);
    watch(epoll_.get(), EPOLL_CTL_ADD, socket, 0, &lasting_);
  }
  // The node's signals are for the node's own threads.
  const signals_blocked blocked;
  launcher_ = ::fork();
  if (launcher_ == 0) run_launcher(launcher_end.get());
  if (launcher_ < 0) throw_errno("cannot start the launcher");
  thread_ = std::thread([this] { run(); });
}

void switchboard::stop_thread() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake();
  thread_.join();
  lasting_.launchers.emplace(control_.release(), launcher_);
}

switchboard::~switchboard() {
  stop_thread();
  drop_inherited();
  for (const auto& [socket, parked] : lasting_.connections) ::close(socket);
  for (const auto& [address, link] : connections_) {
    link->close();
    link->handlers_ = {};
  }
  // A launcher takes the end of its input as the order to finish, and its own end closes the socket.
  std::vector<int> sockets;
  sockets.reserve(lasting_.launchers.size());
  for (const auto& [socket, pid] : lasting_.launchers) sockets.push_back(socket);
  see_off(sockets);
  reap_retired_launchers();
  for (const auto& [socket, pid] : lasting_.launchers) ::close(socket);
}

std::string switchboard::bequeath() {
  stop_thread();
  drop_inherited();
  // A file helper that went on could write to a log while its successor checks it.
  std::vector<int> sockets;
  sockets.reserve(connections_.size());
  for (const auto& [address, link] : connections_) sockets.push_back(link->socket_.get());
  launches_.clear();
  see_off(sockets);
  for (const auto& [socket, parked] : lasting_.connections) ::fcntl(socket, F_SETFD, 0);
  for (const auto& [socket, pid] : lasting_.launchers) {
    send_launch(socket, {.retire = true}, -1);
    ::fcntl(socket, F_SETFD, 0);
  }
  return encode(lasting_);
}

void switchboard::drop_inherited() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [socket, parked] : std::exchange(inherited_, {})) ::close(socket);
}

void switchboard::reap_retired_launchers() {
  std::erase_if(lasting_.launchers, [&](const auto& launcher) {
    pollfd gone{launcher.first, 0, 0};
    if (::poll(&gone, 1, 0) != 1) return false;
    watch(epoll_.get(), EPOLL_CTL_DEL, launcher.first, 0, nullptr);
    ::close(launcher.first);
    ::waitpid(launcher.second, nullptr, 0);
    return true;
  });
}

void switchboard::park(std::shared_ptr<connection> link, std::function<void(int)> done) {
  {
    const std::scoped_lock lock(mutex_);
    to_park_.emplace_back(std::move(link), std::move(done));
  }
  wake();
}

void switchboard::park_connections() {
  std::unique_lock lock(mutex_);
  const auto waiting = std::exchange(to_park_, {});
  lock.unlock();
  for (const auto& [link, done] : waiting) {
    int socket = -1;
    {
      const std::scoped_lock both(mutex_, link->mutex_);
      if (connections_.erase(link.get()) > 0) socket = link->socket_.release();
      if (socket >= 0) lasting_.connections[socket] = {link->incoming_.unread(), link->outgoing_.unsent()};
    }
    watch(epoll_.get(), EPOLL_CTL_DEL, socket, 0, nullptr);
    link->handlers_ = {};
    done(socket);
  }
}

std::shared_ptr<connection> switchboard::connect(int number, connection::handlers handlers) {
  auto link = std::make_shared<connection>();
  link->epoll_ = epoll_.get();
  link->handlers_ = std::move(handlers);
  const std::scoped_lock lock(mutex_, link->mutex_);
  connections_.emplace(link.get(), link);
  if (auto parked = inherited_.extract(number)) {
    link->socket_ = descriptor(number);
    link->incoming_.resume(std::move(parked.mapped().unread));
    link->outgoing_.add(std::move(parked.mapped().unsent));
  }
  if (watch(epoll_.get(), EPOLL_CTL_ADD, link->socket_.get(), EPOLLIN, link.get())) {
    link->flush();
  } else {
    launches_.push_back({.link = link, .error = errno});
    wake();
  }
  return link;
}

void switchboard::wake() {
  ::eventfd_write(wake_up_.get(), 1);
}

std::shared_ptr<connection> switchboard::connect(launch_request request, connection::handlers handlers) {
  auto link = std::make_shared<connection>();
  link->epoll_ = epoll_.get();
  link->handlers_ = std::move(handlers);
  pending_launch launch{std::move(request), {}, link};
  {
    const std::scoped_lock lock(mutex_, link->mutex_);
    if (!make_socket_pair(SOCK_STREAM, link->socket_, launch.helper_end) ||
        !watch(epoll_.get(), EPOLL_CTL_ADD, link->socket_.get(), EPOLLIN, link.get())) {
      launch.error = errno;
    } else if (launch.request.is_keeper && is_in_reserve(launch.helper_end.get(), descriptor_use::claim)) {
      launch.error = EMFILE;
      link->socket_.reset();
      launch.helper_end.reset();
    }
    connections_.emplace(link.get(), link);
    launches_.push_back(std::move(launch));
  }
  wake();
  return link;
}

void switchboard::run() {
  ::pthread_setname_np(::pthread_self(), "troupe-helpers");
  std::array<epoll_event, 64> events{};
  auto tick_at = std::chrono::steady_clock::now() + hooks_.tick_interval;
  for (;;) {
    const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), poll_timeout(tick_at));
    bool may_launch = false;
    for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(std::max(count, 0)))) {
      if (event.data.ptr == &lasting_) {
        reap_retired_launchers();
        continue;
      }
      if (event.data.ptr != &wake_up_ && event.data.ptr != &control_) {
        serve(*static_cast<connection*>(event.data.ptr), event.events);
        continue;
      }
      may_launch = true;
      if ((event.events & EPOLLHUP) != 0) lose_launcher();
    }
    // After the batch, because a failed launch ends a connection that the batch may name.
    if (may_launch && !send_launches()) return;
    if (may_launch) park_connections();
    if (const auto now = std::chrono::steady_clock::now(); now >= tick_at) {
      tick_at = now + hooks_.tick_interval;
      drop_inherited();
      hooks_.on_tick();
    }
  }
}

void switchboard::lose_launcher() {
  watch(epoll_.get(), EPOLL_CTL_DEL, control_.get(), 0, nullptr);
  if (hooks_.on_launcher_lost) hooks_.on_launcher_lost();
}

/// Returns false when the switchboard is stopping.
bool switchboard::send_launches() {
  eventfd_t ignored = 0;
  ::eventfd_read(wake_up_.get(), &ignored);
  std::unique_lock lock(mutex_);
  while (!stopping_ && !launches_.empty()) {
    pending_launch& next = launches_.front();
    const int error =
        next.error != 0 ? next.error : send_launch(control_.get(), next.request, next.helper_end.get());
    if (error == EAGAIN) break;
    const auto link = std::move(next.link);
    launches_.pop_front();
    if (error == 0) continue;
    lock.unlock();
    link->cause_ = error == EPIPE || error == ECONNRESET
                       ? "the launcher has died, so the node must be restarted"
                       : "it cannot be started: " + std::generic_category().message(error);
    end(*link);
    lock.lock();
  }
  return !stopping_;
}

void switchboard::serve(connection& link, std::uint32_t events) {
  std::unique_lock lock(link.mutex_);
  if ((events & EPOLLOUT) != 0) link.flush();
  const int socket = link.socket_.get();
  lock.unlock();
  if (events == EPOLLOUT) return;
  try {
    const bool open = link.incoming_.receive(socket);
    while (const auto received = link.incoming_.next()) {
      if (received->kind == last_words_kind) {
        link.cause_ = one_line(received->body);
      } else {
        link.handlers_.on_frame(*received);
      }
    }
    if (open) return;
  } catch (const std::exception& error) {
    link.cause_ = std::string("its message was not understood: ") + error.what();
  }
  end(link);
}

void switchboard::end(connection& link) {
  std::unique_lock lock(mutex_);
  const auto kept_alive = connections_.extract(&link);
  lock.unlock();
  if (!kept_alive) return;
  link.close();
  std::exchange(link.handlers_, {}).on_end(link.cause_);
}

}  // namespace troupe::process
