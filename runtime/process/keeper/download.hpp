#pragma once

#include <sys/types.h>

#include <string>

#include "runtime/system/file.hpp"

namespace troupe::process {

/// A child process that fetches one http or https URL with no more rights than the job's. It alone loads
/// libcurl, whose dozens of libraries would slow the start of every command. Destroying this kills it.
class download {
public:
  /// Writes to the open file `target`. Gives up on a server that is silent for `patience_s`.
  download(const std::string& url, int target, int patience_s);
  download(const download&) = delete;
  download& operator=(const download&) = delete;
  ~download();

  /// Does not wait. A failure throws std::runtime_error, with the URL but none of its secrets.
  bool finished();

private:
  std::string trouble_;
  descriptor last_words_;
  pid_t pid_ = 0;
};

}  // namespace troupe::process
