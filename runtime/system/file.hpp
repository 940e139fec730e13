#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

// Blocking file access. Failures throw std::system_error, with the path in the message.
namespace troupe {

/// Owns a file descriptor.
class descriptor {
public:
  descriptor() = default;
  explicit descriptor(int fd) : fd_(fd) {}
  descriptor(descriptor&& other) noexcept : fd_(other.release()) {}
  descriptor& operator=(descriptor&& other) noexcept;
  ~descriptor() { reset(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void reset();

private:
  int fd_ = -1;
};

/// open(2), always with O_CLOEXEC.
descriptor open_file(const std::filesystem::path& path, int flags, mode_t mode = 0666);

inline constexpr std::size_t default_read_limit = std::size_t{256} << 20;

/// Reads to the end. Past `limit` bytes it throws input_error; `name` is for messages.
std::string read_all(int fd, std::string_view name, std::size_t limit = default_read_limit);
std::string read_file(const std::filesystem::path& path, std::size_t limit = default_read_limit);

void write_all(int fd, std::string_view bytes, std::string_view name);

/// After a crash, `path` holds either all of `bytes` or what it held before.
void replace_file(const std::filesystem::path& path, std::string_view bytes, mode_t mode = 0644);

/// Makes the names in a folder durable.
void sync_folder(const std::filesystem::path& folder);

}  // namespace troupe
