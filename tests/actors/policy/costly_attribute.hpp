#pragma once

#include <fmt/format.h>

#include <string>

namespace troupe::testing {

/// Lines of a submit file that give the job an attribute `Costly`, which is true after 2^`depth` additions.
inline std::string costly_attribute(int depth) {
  std::string lines = fmt::format("+A0 = 1\n+Costly = A{} > 0\n", depth);
  for (int level = 1; level <= depth; ++level)
    lines += fmt::format("+A{0} = A{1} + A{1}\n", level, level - 1);
  return lines;
}

}  // namespace troupe::testing
