#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Work on folders that a job has had its way with. No symbolic link is followed, and nothing throws.
namespace troupe::process {

/// The names in the open `folder`, without "." and "..", in no order. Afterwards errno is 0, unless the
/// listing is incomplete.
std::vector<std::string> list_folder(int folder);

/// Removes `name` from the open folder `parent`, with all that it holds, however deep or read-only. Returns
/// whether it is gone.
bool remove_tree(int parent, const std::string& name);
bool remove_tree(const std::string& path);

/// The disk space that the contents of the open `folder` take. To stay quick, it counts at most 100,000
/// entries, down to a depth of 64.
std::int64_t disk_usage_kib(int folder);

}  // namespace troupe::process
