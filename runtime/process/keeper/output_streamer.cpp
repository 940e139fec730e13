#include "runtime/process/keeper/output_streamer.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace troupe::process {

void output_streamer::follow(const std::string& path, bool is_error, std::uint64_t offset) {
  struct stat facts {};
  if (::stat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) return;
  if (!files_.empty() && files_.front().path == path) return;
  files_.push_back({path, descriptor(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)), is_error,
                    offset > 0, static_cast<off_t>(offset)});
}

std::optional<streamed_output> output_streamer::next() {
  if (in_flight_) return std::nullopt;
  for (std::size_t tried = 0; tried < files_.size(); ++tried) {
    followed_file& followed = files_[turn_++ % files_.size()];
    struct stat facts {};
    if (::fstat(followed.file.get(), &facts) != 0) continue;
    if (facts.st_size < followed.offset) {
      // The job emptied the file, and so the copy starts again.
      followed.offset = 0;
      followed.announced = false;
    }
    std::string bytes(std::min(static_cast<std::size_t>(facts.st_size - followed.offset), chunk_bytes), '\0');
    const ssize_t count =
        std::max<ssize_t>(::pread(followed.file.get(), bytes.data(), bytes.size(), followed.offset), 0);
    if (std::exchange(followed.announced, true) && count == 0) continue;
    bytes.resize(static_cast<std::size_t>(count));
    const auto offset = static_cast<std::uint64_t>(std::exchange(followed.offset, followed.offset + count));
    in_flight_ = true;
    return streamed_output{0, followed.is_error, offset, std::move(bytes)};
  }
  return std::nullopt;
}

}  // namespace troupe::process
