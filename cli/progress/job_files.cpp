#include "cli/progress/job_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "cli/progress/wording.hpp"
#include "runtime/submit/job_paths.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"
#include "runtime/system/text.hpp"

namespace troupe::cli::progress {

namespace {

namespace fs = std::filesystem;

void create_with_parents(const fs::path& folder, std::vector<fs::path>& created) {
  std::error_code failure;
  if (fs::is_directory(folder, failure)) return;
  create_with_parents(folder.parent_path(), created);
  if (fs::create_directory(folder, failure)) created.push_back(folder);
  if (failure) {
    throw input_error(
        fmt::format("cannot create the folder {}: {}", path_text(folder.native()), failure.message()));
  }
}

}  // namespace

std::vector<fs::path> create_output_folders(const submit::submission& cluster) {
  std::vector<fs::path> created;
  try {
    for (const std::string& folder : submit::output_folders(cluster)) create_with_parents(folder, created);
  } catch (const input_error&) {
    remove_folders(created);
    throw;
  }
  return created;
}

void remove_folders(const std::vector<fs::path>& created) {
  std::for_each(created.rbegin(), created.rend(), [](const fs::path& folder) { ::rmdir(folder.c_str()); });
}

std::vector<std::string> last_lines(const std::string& path) {
  constexpr off_t most_bytes = 4096;
  constexpr std::ptrdiff_t most_lines = 5;
  const descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat facts {};
  if (!file || ::fstat(file.get(), &facts) != 0 || !S_ISREG(facts.st_mode)) return {};
  std::string end(most_bytes, '\0');
  const ssize_t size =
      ::pread(file.get(), end.data(), end.size(), std::max<off_t>(facts.st_size - most_bytes, 0));
  end.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));

  std::vector<std::string> lines;
  for (std::size_t start = 0; start < end.size();) {
    const std::size_t stop = std::min(end.find_first_of("\r\n", start), end.size());
    std::string line = excerpt(std::string_view(end).substr(start, stop - start), 200);
    if (!trim(line).empty()) lines.push_back(std::move(line));
    start = stop + 1;
  }
  lines.erase(lines.begin(), lines.end() - std::min(std::ssize(lines), most_lines));
  return lines;
}

}  // namespace troupe::cli::progress
