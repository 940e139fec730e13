#include "runtime/process/files/log_appender.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <unordered_map>

#include "runtime/process/paths.hpp"
#include "runtime/system/error.hpp"

namespace troupe::process {
namespace {

constexpr std::string_view event_end = "\n...\n";

/// Calls `take` with each whole event, and returns what follows the last.
template <class Function>
std::string_view split_events(std::string_view text, const Function& take) {
  for (std::size_t end = 0; (end = text.find(event_end)) != std::string_view::npos;) {
    take(text.substr(0, end + event_end.size()));
    text.remove_prefix(end + event_end.size());
  }
  return text;
}

/// Counts how often each of some events is in a log.
class event_search {
public:
  explicit event_search(std::string_view events) : events_(events) {
    split_events(events, [&](std::string_view event) {
      found_[event] = 0;
      longest_ = std::max(longest_, event.size());
    });
  }

  void read(int fd, off_t offset, const std::string& path) {
    const std::size_t block = std::max(longest_, std::size_t{64} << 10);
    for (;;) {
      const std::size_t held = tail_.size();
      tail_.resize(held + block);
      const ssize_t count = ::pread(fd, &tail_[held], block, offset);
      if (count < 0) throw_errno("cannot read " + path);
      tail_.resize(held + static_cast<std::size_t>(count));
      if (count == 0) return;
      offset += count;
      const auto rest = split_events(tail_, [&](std::string_view text) { count_event(text); });
      // Text without an end must not fill the memory, and only its last bytes can be part of ours.
      tail_.erase(0, tail_.size() - std::min(rest.size(), longest_));
    }
  }

  /// The bytes to append. If the log ends within the first missing event, they begin with its rest.
  std::string missing() {
    std::string text;
    const auto unfinished = split_events(events_, [&](std::string_view event) {
      if (found_[event]-- <= 0) text += event;
    });
    text += unfinished;
    if (text.starts_with(tail_)) text.erase(0, tail_.size());
    return text;
  }

private:
  /// Another writer's torn event may stand before ours, so each place that looks like "005 (" is tried.
  void count_event(std::string_view text) {
    text.remove_prefix(text.size() - std::min(text.size(), longest_));
    for (;;) {
      if (const auto event = found_.find(text); event != found_.end()) {
        ++event->second;
        return;
      }
      const auto bracket = text.find(" (", 4);
      if (bracket == std::string_view::npos) return;
      text.remove_prefix(bracket - 3);
    }
  }

  std::string_view events_;
  std::unordered_map<std::string_view, int> found_;
  std::size_t longest_ = 0;
  std::string tail_;
};

struct stat log_facts(int fd, const std::string& path) {
  struct stat facts {};
  if (::fstat(fd, &facts) != 0) throw_errno("cannot examine " + path);
  return facts;
}

std::string unwritten_events(int log, const append_log& request) {
  const auto facts = log_facts(log, request.path);
  if (!S_ISREG(facts.st_mode)) return request.events;
  event_search search(request.events);
  // A log that is shorter than it was has been replaced, and the offset means nothing in it.
  const auto offset = static_cast<off_t>(request.offset);
  search.read(open_at_once(request.path, O_RDONLY).get(), offset > facts.st_size ? 0 : offset, request.path);
  return search.missing();
}

}  // namespace

std::uint64_t log_appender::append(const append_log& request) {
  const std::string& path = request.path;
  const descriptor log = open_at_once(path, O_WRONLY | O_APPEND | O_CREAT);
  if (request.check_first && !request.events.empty()) {
    write_all(log.get(), unwritten_events(log.get(), request), path);
  } else {
    write_all(log.get(), request.events, path);
  }
  const auto facts = log_facts(log.get(), path);
  if (request.sync && S_ISREG(facts.st_mode)) {
    sync_file(log.get(), path);
    // A new file can have the inode of the one that it replaced, but it started empty.
    const off_t size_before = facts.st_size - static_cast<off_t>(request.events.size());
    if (path != synced_path_ || facts.st_ino != synced_inode_ ||
        size_before < std::max<off_t>(synced_size_, 1)) {
      sync_name(path);
    }
    synced_path_ = path;
    synced_inode_ = facts.st_ino;
    synced_size_ = facts.st_size;
  }
  return static_cast<std::uint64_t>(facts.st_size);
}

}  // namespace troupe::process
