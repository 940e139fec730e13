#pragma once

#include <string>
#include <vector>

#include "runtime/dag/progress.hpp"

namespace troupe::dag {

/// A script's executable and arguments, with the present value of each word that is a macro, such as $RETURN.
std::vector<std::string> script_words(const progress& state, node_index node, script_kind kind,
                                      int workflow_id);

}  // namespace troupe::dag
