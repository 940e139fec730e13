#include "runtime/process/files/upload_register.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <sstream>

#include "runtime/process/paths.hpp"
#include "runtime/system/error.hpp"

// A record is a zero byte and "SIZE TIME DIGEST NAME", so one that a crash has cut short spoils no other.
namespace troupe::process {
namespace {

constexpr const char* register_name = ".troupe-uploads";

std::uint64_t digest_of(int file, std::int64_t size, const std::string& name) {
  constexpr std::int64_t block_bytes = 1 << 20;
  constexpr std::uint64_t odd_factor = 0x100000001b3;
  std::uint64_t digest = 0;
  for (std::int64_t at = 0; at < size; at += block_bytes) {
    const std::string block = read_range(file, static_cast<std::uint64_t>(at),
                                         static_cast<std::uint64_t>(std::min(block_bytes, size - at)), name);
    digest = digest * odd_factor + std::hash<std::string>()(block);
  }
  return digest;
}

descriptor open_register(int spool, int flags) {
  return descriptor(::openat(spool, register_name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
}

}  // namespace

std::int64_t written_ns(const struct stat& facts) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(facts.st_mtim.tv_sec) * 1'000'000'000U +
                                   static_cast<std::uint64_t>(facts.st_mtim.tv_nsec));
}

std::string read_range(int file, std::uint64_t offset, std::uint64_t most, const std::string& name) {
  std::string bytes(most, '\0');
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t count =
        ::pread(file, bytes.data() + filled, bytes.size() - filled, static_cast<off_t>(offset + filled));
    if (count < 0) throw_errno("cannot read " + name);
    if (count == 0) break;
    filled += static_cast<std::size_t>(count);
  }
  bytes.resize(filled);
  return bytes;
}

void upload_register::add(int spool, const std::string& name, int file) {
  struct stat facts {};
  const descriptor records = open_register(spool, O_WRONLY | O_CREAT | O_APPEND);
  if (!records || ::fstat(file, &facts) != 0) throw_errno("cannot note the upload of " + name);
  write_all(records.get(),
            fmt::format("{}{} {} {} {}", '\0', facts.st_size, written_ns(facts),
                        digest_of(file, facts.st_size, name), name),
            register_name);
  sync_file(records.get(), register_name);
}

upload_register::upload_register(int spool) {
  const descriptor file = open_register(spool, O_RDONLY);
  if (!file) return;
  std::istringstream records(read_all(file.get(), register_name));
  for (std::string record; std::getline(records, record, '\0');) {
    std::istringstream fields(record);
    upload read;
    std::string name;
    if ((fields >> read.size >> read.written_ns >> read.digest).ignore() && std::getline(fields, name, '\0'))
      uploads_[name] = read;
  }
}

bool upload_register::holds(const std::string& name, const struct stat& facts,
                            const std::function<descriptor()>& open) const {
  const auto found = uploads_.find(name);
  if (found == uploads_.end() || found->second.size != facts.st_size) return false;
  if (found->second.written_ns == written_ns(facts)) return true;
  const descriptor file = open();
  return file && digest_of(file.get(), facts.st_size, name) == found->second.digest;
}

}  // namespace troupe::process
