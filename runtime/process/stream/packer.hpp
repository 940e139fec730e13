#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/process/stream/records.hpp"
#include "runtime/process/transfer.hpp"
#include "runtime/system/file.hpp"

namespace troupe::process {

/// Turns files and folders into a stream, in the given order, holding one chunk and one open file at a time.
///
/// A link to a file is sent as that file. A link to a folder is a failure, unless it is named with a final
/// slash. FIFOs and sockets are left out, and a device becomes an empty file.
class packer {
public:
  /// With `offer_large`, a large file is only offered. With `afterwards`, the stream ends in that failure.
  explicit packer(std::vector<input_file> files, bool offer_large = false, failure afterwards = {});

  /// A file that cannot be sent ends the stream, which tells the receiver. After the last chunk comes an
  /// empty one that is `last` too.
  chunk next();

  /// Why the stream ended early.
  const failure& failed() const { return failed_; }
  std::uint64_t content_bytes() const { return content_bytes_; }

  /// The files offered since the last call. Another packer sends those that are wanted.
  std::vector<input_file> take_offered() { return std::exchange(offered_, {}); }

private:
  void add_record(record_kind kind, std::uint32_t number, std::string_view bytes);
  void add_entry(const input_file& entry);
  void add_folder(const input_file& entry, mode_t mode);
  bool add_offer(const input_file& entry, std::uint32_t mode);
  void add_url(const input_file& entry);
  void add_data();

  /// The next to send is at the back.
  std::vector<input_file> pending_;
  bool offer_large_;
  failure afterwards_;
  std::vector<input_file> offered_;
  descriptor file_;
  std::string file_path_;
  std::string file_version_;
  std::uint64_t file_bytes_left_ = 0;
  std::string bytes_;
  std::uint64_t checksum_ = 0;
  std::uint64_t content_bytes_ = 0;
  failure failed_;
  bool ended_ = false;
};

}  // namespace troupe::process
