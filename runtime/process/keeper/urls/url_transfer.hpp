#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "runtime/process/transfer.hpp"
#include "runtime/system/file.hpp"

namespace troupe::process {

struct url_file {
  std::string url;
  /// Absolute, in the sandbox.
  std::string path;
};

struct url_batch {
  bool uploads = false;
  std::string sandbox;
  url_options options;
  std::vector<url_file> files;
};

/// A child process that moves files between URLs and a sandbox, with no more rights than the job's. It alone
/// loads libcurl, whose dozens of libraries would slow the start of every command. Destroying this kills it,
/// and any plugin that it runs.
class url_transfer {
public:
  explicit url_transfer(const url_batch& batch);
  url_transfer(const url_transfer&) = delete;
  url_transfer& operator=(const url_transfer&) = delete;
  ~url_transfer() { end(); }

  /// Does not wait.
  bool finished();
  /// Once finished. It names the URL, but none of its secrets.
  const failure& failed() const { return failed_; }

private:
  /// Returns the child's wait status.
  int end();

  descriptor last_words_;
  pid_t pid_ = 0;
  failure failed_;
};

}  // namespace troupe::process
