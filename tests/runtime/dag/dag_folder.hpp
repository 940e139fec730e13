#pragma once

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>

#include "runtime/dag/load.hpp"
#include "runtime/system/text.hpp"
#include "tests/scratch_folder.hpp"

namespace troupe::testing {

/// A folder with the submit file `s`, the script `x`, and a workflow in w.dag.
struct dag_folder : scratch_folder {
  dag_folder() {
    write("s", "executable = /bin/true\nqueue\n");
    write("x", "#!/bin/sh\n");
  }

  dag::loaded load(std::string_view text) const {
    write("w.dag", text);
    return dag::load(asked, "");
  }

  /// Why the text is refused, with this folder written as a dot.
  std::string refusal(std::string_view text) const {
    try {
      load(text);
    } catch (const input_error& fault) {
      std::string cause = fault.what();
      for (std::size_t at = 0; (at = cause.find(path().native())) != std::string::npos;)
        cause.replace(at, path().native().size(), ".");
      return cause;
    }
    return "(accepted)";
  }

  dag::request asked{.folder = path(), .files = {"w.dag"}};
};

/// A JOB line for each name.
inline std::string jobs(std::string_view names) {
  std::string lines;
  for (const std::string& name : split_list(names)) lines += fmt::format("JOB {} s\n", name);
  return lines;
}

}  // namespace troupe::testing
