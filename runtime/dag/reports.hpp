#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/classad/ad.hpp"
#include "runtime/dag/progress.hpp"

// The files and attributes in which a workflow tells how far it is, in HTCondor's formats.
namespace troupe::dag {

/// A node's state as users see it, numbered as in a node status file. A step that is due but has not started
/// is `ready`.
enum class node_status : std::uint8_t { waiting, ready, pre, queued, post, done, failed, futile };

struct job_counts {
  std::size_t idle = 0;
  std::size_t running = 0;
  std::size_t held = 0;
};

/// What is under way, which the facts do not tell.
class activity {
public:
  virtual ~activity() = default;
  virtual bool runs_pre_script(node_index node) const = 0;
  virtual std::size_t pre_scripts() const = 0;
  virtual job_counts jobs_of(node_index node) const = 0;
  virtual job_counts all_jobs() const = 0;
};

class reports {
public:
  reports(const progress& state, const activity& under_way, std::int64_t now)
      : state_(state), under_way_(under_way), now_(now) {}

  node_status status_of(node_index node) const;

  /// DAG_NodesDone and its like.
  classad::ad attributes() const;
  /// For FILE.dagman.out. It has the seven columns that other tools can read, with futile nodes as not ready.
  std::string table() const;
  std::string rescue() const;
  std::string node_statuses(bool has_ended) const;
  std::string dot() const;

private:
  std::size_t count(node_status of) const;

  const progress& state_;
  const activity& under_way_;
  std::int64_t now_;
};

/// A line of FILE.dagman.out.
std::string report_line(std::int64_t now, std::string_view text);

}  // namespace troupe::dag
