#include "runtime/dag/rescue.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/submit/file_lists.hpp"
#include "runtime/system/text.hpp"

namespace troupe::dag {

rescue_files find_rescue_files(const request& asked, const config::settings& knobs) {
  const std::string stem = asked.primary_path() + (asked.files.size() > 1 ? "_multi.rescue" : ".rescue");
  const auto path_of = [&](std::int64_t number) { return fmt::format("{}{:03}", stem, number); };
  const std::int64_t most = knobs.integer("DAGMAN_MAX_RESCUE_NUM", 0, 999);
  std::vector<std::int64_t> present;
  for (std::int64_t number = 1; number <= most; ++number) {
    if (::access(path_of(number).c_str(), F_OK) == 0) present.push_back(number);
  }

  rescue_files found;
  std::int64_t newest_kept = present.empty() ? 0 : present.back();
  if (!asked.rescue_file.empty()) {
    found.read = submit::path_from(asked.folder, asked.rescue_file);
    if (found.read.starts_with(stem))
      newest_kept = to_integer(found.read.substr(stem.size())).value_or(newest_kept);
  } else if (asked.rescue_from > 0) {
    newest_kept = *asked.rescue_from;
    found.read = path_of(newest_kept);
  } else if (asked.force.value_or(false)) {
    newest_kept = 0;
  } else if (newest_kept > 0 && asked.auto_rescue.value_or(knobs.boolean("DAGMAN_AUTO_RESCUE"))) {
    found.read = path_of(newest_kept);
  }
  for (const std::int64_t number : present) {
    if (number > newest_kept) found.outdated.push_back(path_of(number));
  }
  if (most > 0) found.written = path_of(std::min(newest_kept, most - 1) + 1);
  return found;
}

}  // namespace troupe::dag
