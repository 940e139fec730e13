#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "actors/upkeep/manifest.hpp"
#include "actors/upkeep/state_folders.hpp"

namespace troupe::actors::upkeep {

/// Copies the `file_parts` of a node that may be running into a backup. Users own some of those folders and
/// may change them meanwhile, so it follows no link and waits for no pipe.
class capture {
public:
  capture(state_folders node, std::filesystem::path backup)
      : node_(std::move(node)), backup_(std::move(backup)) {}

  /// Each call takes what is new or has changed. What the node has deleted meanwhile stays.
  void take_files();
  /// Enters what is in the backup already.
  void enter_in_place(const std::string& path, const struct stat& original);
  /// With all that it has of it.
  void leave_out(const std::string& path, std::string_view cause);

  const manifest_entries& entries() const { return entries_; }
  /// A sentence for each file that was left out.
  const std::set<std::string>& omissions() const { return omissions_; }

private:
  void take(int parent, const std::string& name, const std::string& path);
  void take_file(int file, const std::string& path, const struct stat& facts);
  void take_folder(int folder, const std::string& path, const struct stat& facts);
  manifest_entry& enter(const std::string& path, const struct stat& facts);
  void forget(const std::string& path);

  state_folders node_;
  std::filesystem::path backup_;
  manifest_entries entries_;
  /// What tells that a file is still the one that was copied.
  std::map<std::string, std::string> stamps_;
  std::map<uid_t, std::string> names_;
  std::set<std::string> omissions_;
};

}  // namespace troupe::actors::upkeep
