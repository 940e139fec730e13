#include "store/disk_env.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::store {
namespace {

using leveldb::Slice;
using leveldb::Status;

/// LevelDB is not written for exceptions.
template <class Action>
Status as_status(const Action& action) {
  try {
    action();
    return Status::OK();
  } catch (const std::system_error& error) {
    return Status::IOError(error.what());
  }
}

/// A sync after an append must also write the file's new size, through the file system's journal. This log
/// overwrites zeros, which LevelDB's reader skips, so most syncs write the data alone.
class padded_log : public leveldb::WritableFile {
public:
  explicit padded_log(std::filesystem::path path)
      : path_(std::move(path)), file_(open_file(path_, O_WRONLY | O_CREAT | O_TRUNC, 0600)) {
    // LevelDB syncs the folder only at the next change of the MANIFEST, after commits have been answered.
    sync_folder(path_.parent_path());
  }

  /// Failing to trim the padding does no harm.
  ~padded_log() override { [[maybe_unused]] const int ignored = ::ftruncate(file_.get(), written_); }

  Status Append(const Slice& bytes) override {
    pending_.append(bytes.data(), bytes.size());
    return pending_.size() < stride ? Status::OK() : as_status([this] { write_pending(); });
  }

  /// Every write of the store is synced, so there is nothing to gain before that.
  Status Flush() override { return Status::OK(); }
  Status Close() override { return Sync(); }

  Status Sync() override {
    return as_status([this] {
      // The zeros go first, so that a commit that fails for lack of room is not there after a restart.
      const off_t end = written_ + std::ssize(pending_);
      if (end > padded_) padded_ = write_at(end, std::string(stride, '\0'));
      write_pending();
      if (::fdatasync(file_.get()) != 0) throw_errno("cannot sync " + path_.string());
    });
  }

private:
  static constexpr std::size_t stride = 128 << 10;

  void write_pending() {
    written_ = write_at(written_, pending_);
    pending_.clear();
  }

  /// Returns the offset after `bytes`.
  off_t write_at(off_t offset, std::string_view bytes) {
    if (::lseek(file_.get(), offset, SEEK_SET) < 0) throw_errno("cannot seek in " + path_.string());
    write_all(file_.get(), bytes, path_.native());
    return offset + std::ssize(bytes);
  }

  std::filesystem::path path_;
  descriptor file_;
  std::string pending_;
  off_t written_ = 0;
  off_t padded_ = 0;
};

class unmapped_table : public leveldb::RandomAccessFile {
public:
  explicit unmapped_table(std::string path) : path_(std::move(path)), file_(open_file(path_, O_RDONLY)) {}

  Status Read(std::uint64_t offset, std::size_t size, Slice* result, char* scratch) const override {
    const auto count = ::pread(file_.get(), scratch, size, static_cast<off_t>(offset));
    if (count < 0) return Status::IOError(path_, std::generic_category().message(errno));
    *result = Slice(scratch, static_cast<std::size_t>(count));
    return result->size() == size ? Status::OK() : Status::Corruption("a table is cut short");
  }

private:
  std::string path_;
  descriptor file_;
};

class tuned_env : public leveldb::EnvWrapper {
public:
  tuned_env() : EnvWrapper(leveldb::Env::Default()) {}

  Status NewWritableFile(const std::string& path, leveldb::WritableFile** file) override {
    if (!path.ends_with(".log")) return EnvWrapper::NewWritableFile(path, file);
    return as_status([&] { *file = new padded_log(path); });
  }

  Status NewRandomAccessFile(const std::string& path, leveldb::RandomAccessFile** file) override {
    return as_status([&] { *file = new unmapped_table(path); });
  }
};

}  // namespace

leveldb::Env& disk_env() {
  static tuned_env env;
  return env;
}

}  // namespace troupe::store
