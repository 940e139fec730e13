#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace troupe::cli {

bool is_workflow_file(std::string_view name);

/// `troupe run FILE.dag`: queues the workflow and follows it to its end. Returns the command's exit status.
int run_workflow(const std::vector<std::string>& operands);

}  // namespace troupe::cli
