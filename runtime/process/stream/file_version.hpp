#pragma once

#include <sys/stat.h>

#include <string>

// A version names one state of one file on one machine, without reading the file. It is hexadecimal digits
// and dashes.
namespace troupe::process {

/// The version of an open file, and its `facts`. File times are coarse, so for a file that has just changed
/// this waits until a further change would show. Empty if one did.
std::string settled_version(int fd, struct stat& facts);

bool has_version(int fd, const std::string& version);

}  // namespace troupe::process
