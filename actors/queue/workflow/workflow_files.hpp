#pragma once

#include <string>
#include <string_view>

#include "actors/queue/file_lane.hpp"
#include "runtime/dag/errands.hpp"
#include "runtime/dag/reports.hpp"

namespace troupe::actors::queue {

process::workflow_errand to_request(const dag::errand& order);

/// Writes the files in which a workflow reports, through its owner's helper. A slow disk makes reports rarer,
/// and never holds the workflow up.
class workflow_files {
public:
  workflow_files(process::host& host, const std::string& owner, context& world, std::string report_path)
      : world_(world), lane_(host, owner, world), report_path_(std::move(report_path)) {}

  /// Adds a line to FILE.dagman.out at the next `flush`.
  void say(std::string_view text);
  void flush();
  void write(dag::file_text file) { lane_.send(to_request({.write = std::move(file)})); }

  /// Adds the table, and writes the node status file and the DOT file if they are due. Returns when one of
  /// those will be.
  time_point update(const dag::plan& rules, const dag::reports& now, bool has_changed);
  void update_last(const dag::plan& rules, const dag::reports& now);

  /// Whether the reply is for one of these writes.
  bool take(const lane_reply& mail);
  bool is_writing() const { return lane_.unanswered() > 0; }

private:
  /// A file that is written anew as the workflow goes on.
  struct picture {
    time_point not_before;
    bool is_stale = true;
  };

  void write_dot(const dag::plan& rules, const dag::reports& now);

  context& world_;
  file_lane lane_;
  std::string report_path_;
  std::string lines_;
  picture status_;
  picture dot_;
  int dots_written_ = 0;
  std::string last_failure_;
};

}  // namespace troupe::actors::queue
