#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/submit/job_draft.hpp"
#include "runtime/submit/queue_statement.hpp"

namespace troupe::submit {

/// What a `queue` statement goes through.
struct item_list {
  std::vector<std::string> variables;
  /// Before any slice. A statement with only a count has one empty row.
  std::vector<std::string> rows;
};

/// Gathers the rows from the statement, a file, a command, standard input or the file system. `next_line`
/// gives the lines after the statement. Faults throw input_error with the cause alone; `where` is for
/// warnings.
item_list read_items(const queue_statement& statement, const config::location& where, job_draft& job,
                     const std::function<std::optional<std::string>()>& next_line);

}  // namespace troupe::submit
