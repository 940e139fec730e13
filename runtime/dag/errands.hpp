#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/classad/codec.hpp"
#include "runtime/dag/plan.hpp"
#include "runtime/dag/request.hpp"

// What a workflow asks of its owner's file helper, where a `clerk` does it.
namespace troupe::dag {

/// Read the workflow, and set aside the rescue files that it outdates. The answer is its encoded plan.
struct load_order {
  request asked;
  std::string knobs;
  std::int64_t now = 0;
  TROUPE_FIELDS(asked, knobs, now)
};

/// Make the ads of one node's jobs. The answer is `node_jobs`.
struct expand_order {
  /// The workflow's own. A SUBDAG inherits from it.
  request asked;
  std::string knobs;
  std::int64_t now = 0;
  std::string owner;
  std::string folder;
  description source;
  std::vector<variable> variables;
  bool is_retry = false;
  /// For $(Cluster).
  std::optional<int> cluster;
  TROUPE_FIELDS(asked, knobs, now, owner, folder, source, variables, is_retry, cluster)
};

struct node_jobs {
  /// The description reads $(Cluster), and the order had none. There are no jobs then.
  bool needs_cluster = false;
  classad::ad cluster_ad;
  std::vector<classad::ad> jobs;
  std::vector<std::string> warnings;
  TROUPE_FIELDS(needs_cluster, cluster_ad, jobs, warnings)
};

struct file_text {
  std::string path;
  std::string text;
  /// Otherwise the file is replaced, whole and durably.
  bool appends = false;
  TROUPE_FIELDS(path, text, appends)
};

/// One of the three. The answer to `write` is empty.
struct errand {
  std::optional<load_order> load;
  std::optional<expand_order> expand;
  std::optional<file_text> write;
  TROUPE_FIELDS(load, expand, write)
};

}  // namespace troupe::dag
