#pragma once

#include <sys/types.h>

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "runtime/process/frames.hpp"
#include "runtime/process/launch/launch_request.hpp"

namespace troupe::process {

/// The node's end of the socket to one helper. Safe to share between threads.
class connection {
public:
  /// Both are called on the switchboard's thread. `on_end` comes last, with the cause, and also follows
  /// `hang_up`. If `on_frame` throws, the connection ends.
  struct handlers {
    std::function<void(const frame&)> on_frame;
    std::function<void(const std::string&)> on_end;
  };

  /// Writes from the calling thread, and leaves to the switchboard only what does not fit.
  void send(std::string frame_bytes);
  void hang_up();

private:
  friend class switchboard;

  void flush();
  void close();

  std::mutex mutex_;
  descriptor socket_;
  int epoll_ = -1;
  frame_writer outgoing_;
  bool awaits_room_ = false;

  // These belong to the switchboard's thread.
  frame_reader incoming_{largest_reply_bytes};
  handlers handlers_;
  std::string cause_ = "it ended unexpectedly";
};

/// Owns the launcher, and the one thread that serves all connections to helpers.
class switchboard {
public:
  struct hooks {
    std::chrono::milliseconds tick_interval;
    std::function<void()> on_tick;
    std::function<void()> on_launcher_lost;
  };

  /// Forks the launcher. `inheritance` is empty, or from `bequeath`. Throws std::system_error.
  switchboard(hooks callbacks, std::string_view inheritance);
  switchboard(const switchboard&) = delete;
  switchboard& operator=(const switchboard&) = delete;
  /// Closes all connections without calling their handlers, and waits a while for the launcher to end.
  ~switchboard();

  /// Starts a helper. Frames can be sent at once. If it cannot start, its connection ends.
  std::shared_ptr<connection> connect(launch_request request, connection::handlers handlers);

  /// Takes a connection out of service, with what is half read and half written. `done` comes on the
  /// switchboard's thread, in place of `on_end`, with a number for the next process; or after it, with -1.
  void park(std::shared_ptr<connection> link, std::function<void(int)> done);

  /// Serves a connection that the process before has parked.
  std::shared_ptr<connection> connect(int number, connection::handlers handlers);

  /// See `lasting_host::bequeath`. Nothing can be connected afterwards.
  std::string bequeath();

private:
  struct parked_connection {
    std::string unread;
    std::string unsent;
    MSGPACK_DEFINE_MAP(unread, unsent)
  };
  /// What lasts across an exec, by descriptor.
  struct lasting_parts {
    std::map<int, parked_connection> connections;
    /// The ids of the launchers that start nothing more.
    std::map<int, pid_t> launchers;
    MSGPACK_DEFINE_MAP(connections, launchers)
  };

  struct pending_launch {
    launch_request request;
    descriptor helper_end;
    std::shared_ptr<connection> link;
    /// The errno, if the connection could not be made.
    int error = 0;
  };

  void run();
  void wake();
  bool send_launches();
  void serve(connection& link, std::uint32_t events);
  void end(connection& link);
  void lose_launcher();
  void stop_thread();
  void park_connections();
  void drop_inherited();
  void reap_retired_launchers();

  hooks hooks_;
  descriptor control_;
  descriptor epoll_;
  descriptor wake_up_;
  pid_t launcher_ = 0;

  std::mutex mutex_;
  std::unordered_map<connection*, std::shared_ptr<connection>> connections_;
  std::deque<pending_launch> launches_;
  std::vector<std::pair<std::shared_ptr<connection>, std::function<void(int)>>> to_park_;
  /// Connections that wait to be adopted.
  std::map<int, parked_connection> inherited_;
  /// This belongs to the switchboard's thread.
  lasting_parts lasting_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace troupe::process
