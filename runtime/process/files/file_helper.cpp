#include "runtime/process/files/file_helper.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "runtime/process/files/lane_worker.hpp"
#include "runtime/process/frames.hpp"
#include "runtime/process/launch/identity.hpp"
#include "runtime/process/launch/launch_request.hpp"
#include "runtime/system/error.hpp"

namespace troupe::process {
namespace {

/// One that is too large fails its own request, and not all of the user's others with the helper.
std::string reply_frame(std::uint64_t lane, const file_reply& reply) {
  std::string bytes = encode_frame(0, lane, reply);
  if (bytes.size() <= largest_reply_bytes) return bytes;
  return encode_frame(
      0, lane,
      file_reply{.failed = {EFBIG, "the files are too many to list at once, or their names too long"},
                 .part = {{}, true}});
}

/// Gives each lane that has work a thread to itself, so that none waits for another.
class lane_scheduler : public std::enable_shared_from_this<lane_scheduler> {
public:
  explicit lane_scheduler(int socket) : socket_(socket) {}

  void add(std::uint64_t id, file_request request) {
    std::unique_lock lock(mutex_);
    auto& served = lanes_[id];
    if (!served) served = std::make_shared<lane>(id);
    served->requests.push_back(std::move(request));
    schedule(served, lock);
  }

  void close(std::uint64_t id) {
    std::unique_lock lock(mutex_);
    auto entry = lanes_.extract(id);
    if (!entry) return;
    entry.mapped()->requests.clear();
    entry.mapped()->closed = true;
    schedule(entry.mapped(), lock);
  }

  /// Gives the lanes a moment to remove their unfinished outputs.
  void close_all() {
    std::unique_lock lock(mutex_);
    while (!lanes_.empty()) {
      const std::uint64_t id = lanes_.begin()->first;
      lock.unlock();
      close(id);
      lock.lock();
    }
    all_done_.wait_for(lock, std::chrono::seconds(2), [&] { return scheduled_lanes_ == 0; });
  }

private:
  struct lane {
    explicit lane(std::uint64_t lane_id) : id(lane_id) {}
    std::uint64_t id;
    std::deque<file_request> requests;
    std::optional<lane_worker> worker{std::in_place};
    bool scheduled = false;
    bool closed = false;
  };

  /// May release the lock.
  void schedule(const std::shared_ptr<lane>& next, std::unique_lock<std::mutex>& lock) {
    if (std::exchange(next->scheduled, true)) return;
    ++scheduled_lanes_;
    ready_.push_back(next);
    if (ready_.size() > free_threads_) add_thread();
    lock.unlock();
    work_ready_.notify_one();
  }

  void add_thread() {
    try {
      std::thread([self = shared_from_this()] { self->work(); }).detach();
      ++threads_;
      ++free_threads_;
    } catch (const std::system_error&) {
      // At the user's limit of processes, lanes have to take turns.
      if (threads_ == 0) throw;
    }
  }

  void work() {
    std::unique_lock lock(mutex_);
    while (work_ready_.wait_for(lock, std::chrono::seconds(10), [&] { return !ready_.empty(); })) {
      const auto next = std::move(ready_.front());
      ready_.pop_front();
      --free_threads_;
      drain(*next, lock);
      ++free_threads_;
      next->scheduled = false;
      if (--scheduled_lanes_ == 0) all_done_.notify_all();
    }
    --free_threads_;
    --threads_;
  }

  void drain(lane& served, std::unique_lock<std::mutex>& lock) {
    while (!served.requests.empty()) {
      file_request request = std::move(served.requests.front());
      served.requests.pop_front();
      lock.unlock();
      reply(reply_frame(served.id, served.worker->perform(std::move(request))));
      lock.lock();
    }
    if (!served.closed) return;
    lock.unlock();
    served.worker.reset();
    lock.lock();
  }

  void reply(std::string bytes) {
    const std::scoped_lock lock(reply_mutex_);
    replies_.add(std::move(bytes));
    for (replies_.flush(socket_); !replies_.empty(); replies_.flush(socket_)) {
      pollfd room{socket_, POLLOUT, 0};
      ::poll(&room, 1, -1);
    }
  }

  int socket_;
  std::mutex reply_mutex_;
  frame_writer replies_;

  std::mutex mutex_;
  std::condition_variable work_ready_;
  std::condition_variable all_done_;
  std::unordered_map<std::uint64_t, std::shared_ptr<lane>> lanes_;
  std::deque<std::shared_ptr<lane>> ready_;
  std::size_t scheduled_lanes_ = 0;
  std::size_t threads_ = 0;
  std::size_t free_threads_ = 0;
};

}  // namespace

void serve_files(int socket) {
  // Whatever the account was called, access(2) must answer for it and not for root.
  if (!give_up_root()) throw_errno("cannot give up root");
  // Each transfer in progress holds a descriptor.
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);

  const auto lanes = std::make_shared<lane_scheduler>(socket);
  frame_reader reader;
  for (pollfd node{socket, POLLIN, 0};;) {
    ::poll(&node, 1, -1);
    // What a dead node left unread is not begun: its successor may be doing the same work.
    if ((node.revents & POLLHUP) != 0 || !reader.receive(socket)) break;
    while (const auto received = reader.next()) {
      if (received->kind == close_lane_kind) {
        lanes->close(received->lane);
      } else {
        lanes->add(received->lane, decode_alternative<file_request>(*received));
      }
    }
  }
  lanes->close_all();
}

}  // namespace troupe::process
