#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// What the gateway asks the server about a workflow.
namespace troupe::actors {

struct workflow_graph {
  struct node {
    std::string name;
    /// A literal, such as "waiting".
    std::string_view state;
    /// Of its last jobs, or 0.
    int cluster = 0;
    int retries = 0;
    bool is_workflow = false;
    std::string error;
  };
  /// By places in `nodes`.
  struct dependency {
    std::vector<std::uint32_t> parents;
    std::vector<std::uint32_t> children;
  };

  int cluster = 0;
  std::string owner;
  bool has_ended = false;
  std::vector<node> nodes;
  std::vector<dependency> dependencies;
};

/// → `workflow_described`
struct describe_workflow {
  int cluster = 0;
};
struct workflow_described {
  std::shared_ptr<const workflow_graph> graph;
};

}  // namespace troupe::actors
