#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/simulator/job_ledger.hpp"

namespace troupe::testing::simulator {

/// What queues one of a few workflows. Their files are real, and shared by all seeds.
std::string describe_some_workflow(dice& chance);

/// Checks that a node is submitted only after its parents have succeeded and as often as it may be, and that
/// a workflow succeeds only if all its nodes have.
class workflow_check {
public:
  workflow_check(scene& where, const job_ledger& ledger) : scene_(where), ledger_(ledger) {}

  void on_new(const known_job& job);
  void on_ended(const known_job& job);

private:
  bool has_succeeded(int workflow, std::string_view node);

  scene& scene_;
  const job_ledger& ledger_;
  /// By workflow and node: the cluster of each try.
  std::map<int, std::map<std::string_view, std::vector<int>>> tries_;
};

}  // namespace troupe::testing::simulator
