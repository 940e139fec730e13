#include "runtime/process/launch/switchboard.hpp"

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
  return true;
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

switchboard::switchboard(hooks callbacks)
    : hooks_(std::move(callbacks)),
      epoll_(::epoll_create1(EPOLL_CLOEXEC)),
      wake_up_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  descriptor launcher_end;
  if (!epoll_ || !wake_up_ || !make_socket_pair(SOCK_SEQPACKET, control_, launcher_end) ||
      !watch(epoll_.get(), EPOLL_CTL_ADD, wake_up_.get(), EPOLLIN, &wake_up_) ||
      !watch(epoll_.get(), EPOLL_CTL_ADD, control_.get(), EPOLLOUT | EPOLLET, &control_)) {
    throw_errno("cannot connect to the launcher");
  }
  // The node's signals are for the node's own threads.
  const signals_blocked blocked;
  launcher_ = ::fork();
  if (launcher_ == 0) run_launcher(launcher_end.get());
  if (launcher_ < 0) throw_errno("cannot start the launcher");
  thread_ = std::thread([this] { run(); });
}

switchboard::~switchboard() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake();
  thread_.join();
  for (const auto& [address, link] : connections_) {
    link->close();
    link->handlers_ = {};
  }
  // The launcher takes the end of its input as the order to finish, and its own end closes the socket.
  ::shutdown(control_.get(), SHUT_WR);
  pollfd gone{control_.get(), 0, 0};
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  while (::poll(&gone, 1, poll_timeout(deadline)) < 0 && errno == EINTR) continue;
  ::waitpid(launcher_, nullptr, gone.revents != 0 ? 0 : WNOHANG);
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
      if (event.data.ptr != &wake_up_ && event.data.ptr != &control_) {
        serve(*static_cast<connection*>(event.data.ptr), event.events);
        continue;
      }
      may_launch = true;
      if ((event.events & EPOLLHUP) != 0) lose_launcher();
    }
    // After the batch, because a failed launch ends a connection that the batch may name.
    if (may_launch && !send_launches()) return;
    if (const auto now = std::chrono::steady_clock::now(); now >= tick_at) {
      tick_at = now + hooks_.tick_interval;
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
