#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace troupe::actors::upkeep {

struct file_digest {
  std::int64_t size = 0;
  std::string sha256;
};

/// Reads the open file to its end, or up to `most` bytes. With a path in `copy`, it makes that a private file
/// with the same bytes, and holes for long runs of zeros. `name` is for messages.
file_digest digest_file(int file, const std::string& name, std::int64_t most,
                        const std::filesystem::path& copy = {});

/// Creates a folder that only its owner can enter.
void make_private_folder(const std::filesystem::path& path);

/// Makes all that was written under `folder` durable, with one wait for any number of files.
void sync_file_system(const std::filesystem::path& folder);

/// A new private folder whose name starts with `prefix`. Unless it has been renamed, it goes with this
/// object.
class draft_folder {
public:
  explicit draft_folder(std::string prefix);
  draft_folder(const draft_folder&) = delete;
  draft_folder& operator=(const draft_folder&) = delete;
  ~draft_folder();

  const std::filesystem::path& path() const { return path_; }

private:
  std::filesystem::path path_;
};

}  // namespace troupe::actors::upkeep
