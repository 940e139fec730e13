#include "runtime/eventlog/follower.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "runtime/system/error.hpp"

namespace troupe::eventlog {

namespace {

/// A write from another host to a network file system raises no inotify event.
constexpr std::chrono::milliseconds poll_interval{1000};

}  // namespace

follower::follower(const std::filesystem::path& path)
    : path_(path), file_(open_file(path, O_RDONLY)), reader_(path) {}

std::optional<record> follower::next() {
  std::array<char, 65536> bytes;
  while (true) {
    if (auto found = reader_.next()) return found;
    const auto count = ::read(file_.get(), bytes.data(), bytes.size());
    if (count < 0) throw_errno("cannot read " + path_.string());
    if (count == 0) return reader_.finish();
    offset_ += count;
    reader_.feed({bytes.data(), static_cast<std::size_t>(count)});
  }
}

void follower::wait(std::chrono::steady_clock::time_point deadline) {
  // Closing a watch takes the kernel milliseconds, so a log that is already complete gets none.
  if (!changes_) {
    changes_ = descriptor(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    if (::inotify_add_watch(changes_.get(), path_.c_str(), IN_MODIFY | IN_ATTRIB | IN_MOVE_SELF) >= 0) return;
  }
  using std::chrono::milliseconds;
  const auto left = std::chrono::ceil<milliseconds>(deadline - std::chrono::steady_clock::now());
  pollfd watched{changes_.get(), POLLIN, 0};
  ::poll(&watched, 1, static_cast<int>(std::clamp(left, milliseconds{0}, poll_interval).count()));
  for (std::array<char, 4096> events; ::read(changes_.get(), events.data(), events.size()) > 0;) {
  }

  struct stat held {};
  if (::fstat(file_.get(), &held) != 0) throw_errno("cannot read " + path_.string());
  if (held.st_size > offset_) return;
  // Opening it again also makes NFS drop what it has cached.
  struct stat named {};
  ::fstat(open_file(path_, O_RDONLY).get(), &named);
  if (named.st_ino != held.st_ino || held.st_size < offset_) {
    throw input_error(fmt::format("{} was replaced or truncated while it was being read", path_.native()));
  }
}

}  // namespace troupe::eventlog
