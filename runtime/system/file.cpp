#include "runtime/system/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "runtime/system/error.hpp"

namespace troupe {

descriptor& descriptor::operator=(descriptor&& other) noexcept {
  if (this != &other) {
    reset();
    fd_ = other.release();
  }
  return *this;
}

void descriptor::reset() {
  if (fd_ >= 0) ::close(release());
}

descriptor open_file(const std::filesystem::path& path, int flags, mode_t mode) {
  descriptor file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) throw_errno("cannot open " + path.string());
  return file;
}

std::string read_all(int fd, std::string_view name, std::size_t limit) {
  std::string bytes;
  std::array<char, 16384> buffer;
  while (const auto count = ::read(fd, buffer.data(), buffer.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_errno(fmt::format("cannot read {}", name));
    bytes.append(buffer.data(), static_cast<std::size_t>(count));
    if (bytes.size() > limit) {
      throw input_error(fmt::format("{} is larger than the limit of {} bytes", name, limit));
    }
  }
  return bytes;
}

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  return read_all(open_file(path, O_RDONLY).get(), path.native(), limit);
}

void write_all(int fd, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const auto count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_errno(fmt::format("cannot write {}", name));
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void replace_file(const std::filesystem::path& path, std::string_view bytes, mode_t mode) {
  const std::filesystem::path draft = fmt::format("{}.new-{}", path.native(), ::getpid());
  const descriptor file = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, mode);
  write_all(file.get(), bytes, draft.native());
  if (::fsync(file.get()) != 0) throw_errno("cannot sync " + draft.string());
  std::filesystem::rename(draft, path);
  sync_folder(std::filesystem::absolute(path).parent_path());
}

void sync_folder(const std::filesystem::path& folder) {
  const descriptor opened = open_file(folder, O_RDONLY | O_DIRECTORY);
  if (::fsync(opened.get()) != 0) throw_errno("cannot sync " + folder.string());
}

}  // namespace troupe
