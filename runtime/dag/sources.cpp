#include "runtime/dag/sources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/submit/file_lists.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::dag {

std::string sources::read(const std::string& path, const place* cause) {
  try {
    std::string bytes = read_file(path);
    text_bytes_ += bytes.size();
    if (text_bytes_ > max_text_bytes || ++files_ > max_files) {
      throw input_error(
          fmt::format("the workflow reads more than {} files or {} MiB", max_files, max_text_bytes >> 20));
    }
    return bytes;
  } catch (const std::runtime_error& fault) {
    if (cause) cause->fail(fault.what());
    throw input_error(fault.what());
  }
}

void sources::enter(const std::string& path, const place* cause) {
  if (std::ranges::count(open_files_, path) > 0) cause->fail(fmt::format("{} includes itself", path));
  if (open_files_.size() == max_file_depth)
    cause->fail(fmt::format("includes and splices nest more than {} deep", max_file_depth));
  open_files_.push_back(path);
}

void sources::gather(statements& into, const scope& in, const std::string& path, const std::string& name,
                     const place* cause) {
  enter(path, cause);
  for (statement& line : read_statements(read(path, cause), whole_.file_names.emplace_back(name))) {
    if (line.command != "INCLUDE") {
      into.push_back(std::move(line));
      continue;
    }
    word_reader words(line);
    const std::string included = words.word("a file");
    words.finish();
    gather(into, in, submit::path_from(in.folder, included), included, &line.where);
  }
  leave();
}

}  // namespace troupe::dag
