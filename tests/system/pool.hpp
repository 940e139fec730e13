#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/client.hpp"
#include "tests/scratch_folder.hpp"
#include "tests/system/processes.hpp"

namespace troupe::testing {

/// One message of the gateway's event feed.
struct job_event {
  std::int64_t seq = 0;
  std::string job;
  std::string event;
  std::string reason;
  std::optional<int> exit_code;
  std::optional<int> signal;
};

struct pool_options {
  /// Lines of configuration, after those that give every role, 4 CPUs and 4 GiB. A personal pool takes only
  /// `NAME = value`, through its environment.
  std::string knobs;
  /// No configuration file, and no node until a command starts one.
  bool personal = false;
  /// The node keeps the root that the test has.
  bool with_root = false;
};

/// A throw-away pool of the built program. Its node and commands run as `account::unprivileged()`, in a
/// working folder that is theirs. Whatever a test cannot go on without throws std::runtime_error.
class pool {
public:
  explicit pool(const pool_options& options = {});
  pool(const pool&) = delete;
  pool& operator=(const pool&) = delete;
  ~pool();

  /// The working folder, and files in it.
  std::filesystem::path folder() const { return root_ / "work"; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return folder() / name; }
  /// Creates the file and its folders. A script gets its run bit.
  void write(const std::filesystem::path& name, std::string_view text) const;
  std::string read(const std::filesystem::path& name) const { return read_file(folder() / name); }
  bool exists(const std::filesystem::path& name) const { return std::filesystem::exists(folder() / name); }
  /// Copies the contents of `source` into the working folder.
  void copy_in(const std::filesystem::path& source) const;

  const account& user() const { return user_; }
  std::filesystem::path local_dir() const { return root_ / "state/troupe"; }
  std::filesystem::path socket() const { return local_dir() / "gateway.sock"; }

  /// A shell line, with `troupe` and the `condor_` names on its PATH; to adjust before it is run.
  invocation command(std::string line, std::string input = "") const;
  outcome run(std::string line, std::string input = "") const;
  /// The standard output of a line that must succeed.
  std::string output(const std::string& line, std::string input = "") const;
  /// One program in the background; signals reach the program itself.
  child_process start(const std::string& line) const { return child_process(command("exec " + line)); }

  /// Submits a description, with `queue` added if it has none, and returns the id of its first job. A
  /// `script` becomes its executable, run by /bin/sh.
  std::string submit(std::string description, std::string_view script = "");

  /// The first such event that no earlier call has returned. The feed is followed from its beginning and
  /// across restarts. An empty `job` is any job.
  job_event await(std::string_view event, std::string_view job = "");
  /// Likewise, the first of `terminated`, `held` and `removed`.
  job_event await_end(std::string_view job = "");

  /// Through the Unix socket, as the test's own account.
  net::response request(const net::request& message) const;
  /// From the queue or history. A string comes without quotes, and a missing attribute as "undefined".
  std::string attribute(std::string_view job, const std::string& name) const;

  /// Runs `condor_master -f` until it answers. A configured pool's constructor does so.
  void start_node();
  /// Through `troupe stop`. Returns what a node from `start_node` printed, and its status.
  outcome stop_node();
  /// SIGKILL for the node alone, or for its helpers and jobs too.
  void kill_node();
  void kill_family();
  /// The node that answers now.
  process_handle node() const;
  bool answers() const;

private:
  job_event await_any(const std::vector<std::string_view>& events, std::string_view job);
  job_event read_event();
  outcome forget_node();
  void hand_over(const std::filesystem::path& tree) const;

  scratch_folder root_;
  account user_ = account::unprivileged();
  bool with_root_;
  std::map<std::string, std::string> environment_;
  std::unique_ptr<child_process> node_;
  std::optional<net::websocket_reader> feed_;
  std::int64_t last_seq_ = 0;
  std::vector<job_event> unclaimed_;
  int scripts_ = 0;
};

}  // namespace troupe::testing
