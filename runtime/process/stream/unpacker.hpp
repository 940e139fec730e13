#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "runtime/process/store_reserve.hpp"
#include "runtime/process/stream/records.hpp"
#include "runtime/process/transfer.hpp"
#include "runtime/system/file.hpp"

namespace troupe::process {

/// A file that a stream names, but does not hold.
struct absent_file {
  std::string name;
  mode_t mode = 0;
  bool is_executable = false;
  /// An offer's version, or the URL.
  std::string source;
  /// Of an offer.
  std::int64_t size = 0;
};

/// Reads a stream and writes its files. A subclass decides where they go. It sees only checked chunks and
/// names that stay inside their folder, and fails by throwing.
class unpacker {
public:
  virtual ~unpacker() = default;

  /// Returns the sender's failure or the receiver's own. After one, nothing more is written, and every call
  /// returns the same.
  failure take(const chunk& part);

  std::uint64_t content_bytes() const { return content_bytes_; }

protected:
  struct opened_file {
    descriptor file;
    /// What to call it in a failure.
    std::string path;
    disk_use use = disk_use::job_files;
  };

  virtual void make_folder(const std::string& name, mode_t mode) = 0;
  virtual opened_file begin_file(const std::string& name, mode_t mode, bool is_executable) = 0;
  /// All of the file's content is written, and it is about to be closed.
  virtual void end_file(int fd) = 0;
  /// Comes before `end_file` if the content is that of the file's offer.
  virtual void confirm_offer() {}
  /// Unless overridden, these fail.
  virtual void take_offer(absent_file&& file);
  virtual void take_url(absent_file&& file);
  /// The files from here on are the job's own work.
  virtual void begin_restored() {}
  /// The whole stream has arrived.
  virtual void complete() {}
  /// The stream has failed. A file that has not ended never will.
  virtual void abandon() noexcept {}

private:
  void read_records(const chunk& part);
  void apply(record_kind kind, std::uint32_t number, std::string_view bytes);
  void close_file(bool as_offered);
  void note_absent(record_kind kind, std::uint32_t number, std::string_view bytes);

  opened_file current_;
  std::uint64_t checksum_ = 0;
  std::uint64_t content_bytes_ = 0;
  failure failed_;
  bool ended_ = false;
};

}  // namespace troupe::process
