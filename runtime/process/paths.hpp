#pragma once

#include <string>
#include <string_view>

#include "runtime/system/file.hpp"

// Paths as plain bytes. std::filesystem::path allocates for each component, which these hot paths would feel.
namespace troupe::process {

/// `name` below `folder`. An absolute name, or any name below an empty folder, stays as it is.
std::string join_path(std::string_view folder, std::string_view name);

/// What stands before the last slash: "/" for "/a", and nothing for "a".
std::string folder_of(std::string_view path);
std::string_view last_component(std::string_view path);

/// Whether `name` is relative and has no empty component, no ".", no ".." and no NUL.
bool stays_inside(std::string_view name);

/// `prefix` and 16 random hexadecimal digits.
std::string random_name(std::string_view prefix);

/// As `open_file`, but does not wait for the other end of a FIFO.
descriptor open_at_once(const std::string& path, int flags);

/// fsync for an open file. Devices and FIFOs have nothing to sync, which is no failure.
void sync_file(int fd, const std::string& path);

/// Makes the name of `path` durable, unless the user may not read its folder and so cannot.
void sync_name(const std::string& path);

}  // namespace troupe::process
