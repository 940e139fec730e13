#include "runtime/process/stream/output_receiver.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "runtime/process/failures.hpp"
#include "runtime/process/folders.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/system/error.hpp"

namespace troupe::process {
namespace {

bool names_standard_stream(std::string_view name) {
  return name == sandbox_stdout || name == sandbox_stderr;
}

/// The type bits of what `path` leads to; 0 if it leads nowhere.
mode_t type_at(const std::string& path) {
  struct stat facts {};
  return ::stat(path.c_str(), &facts) == 0 ? facts.st_mode & S_IFMT : 0;
}

/// A user's link keeps pointing at the output, so the file to replace is the link's target.
std::string follow_links(std::string path) {
  for (int hops = 0; hops < 40; ++hops) {
    std::error_code no_link;
    const auto target = std::filesystem::read_symlink(path, no_link);
    if (no_link) return path;
    path = join_path(folder_of(path), target.native());
  }
  throw_error(ELOOP, "cannot write " + path);
}

std::string draft_beside(const std::string& destination) {
  return join_path(folder_of(destination), random_name(".troupe-"));
}

/// Renames, or merges into a folder that has appeared meanwhile, as when two jobs return the same one.
/// `changed` collects one new name for each folder that has any.
void move_into_place(const std::string& from, const std::string& to,
                     std::map<std::string, std::string>& changed) {
  if (::rename(from.c_str(), to.c_str()) == 0) {
    changed.try_emplace(folder_of(to), to);
    return;
  }
  if (errno != ENOTEMPTY && errno != EEXIST) throw_errno("cannot write " + to);
  for (const auto& name : list_folder(open_at_once(from, O_RDONLY | O_DIRECTORY).get())) {
    move_into_place(join_path(from, name), join_path(to, name), changed);
  }
  ::rmdir(from.c_str());
}

void make_folders_durably(const std::string& path) {
  if (path.empty() || type_at(path) != 0) return;
  make_folders_durably(folder_of(path));
  if (::mkdir(path.c_str(), ACCESSPERMS) != 0 && errno != EEXIST) throw_errno("cannot create " + path);
  sync_name(path);
}

std::string without_final_slashes(std::string path) {
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

}  // namespace

output_receiver::output_receiver(const output_placement& placement)
    : folder_(without_final_slashes(placement.folder)),
      selection_(placement.selection),
      makes_folder_(placement.makes_folder),
      // It is a checkpoint that gets a new folder.
      use_(placement.makes_folder ? disk_use::lasting : disk_use::job_files) {
  for (const auto& name : placement.selection.names) {
    listed_.insert(name_in_stream(name, placement.selection.keep_relative_paths));
  }
  for (const auto& [name, path] : placement.remaps) {
    remaps_.try_emplace(tidy_name(name), without_final_slashes(path));
  }
}

output_receiver::~output_receiver() {
  remove_drafts();
}

bool output_receiver::is_expected(const std::string& name, bool is_folder) const {
  if (names_standard_stream(name.substr(0, name.find('/')))) {
    return !is_folder && names_standard_stream(name) && remaps_.contains(name);
  }
  // A machine that does not know how to upload would send them here.
  if (!is_folder && !upload_url(selection_, name).empty()) return false;
  if (selection_.new_files && !is_folder && name.find('/') == std::string::npos) return true;
  for (std::string above = name; !above.empty(); above = folder_of(above)) {
    if (listed_.contains(above)) return true;
  }
  return listed_.contains("");
}

void output_receiver::provide_folder() {
  if (std::exchange(makes_folder_, false)) make_folders_durably(folder_);
}

/// Also makes sure that `folders_` knows a folder above the result, the one that has to exist already.
std::string output_receiver::destination_of(const std::string& name, bool is_folder) {
  if (!is_expected(name, is_folder))
    throw_error(EPERM, "refused " + name + ", which is no output of the job");
  provide_folder();
  std::string base = folder_;
  std::string destination = join_path(folder_, name);
  for (std::string above = name; !above.empty(); above = folder_of(above)) {
    if (const auto remapped = remaps_.find(above); remapped != remaps_.end()) {
      base = folder_of(remapped->second);
      destination = remapped->second + name.substr(above.size());
      break;
    }
  }
  if (!folders_.contains(base)) {
    if (type_at(base + '/') == 0) throw_errno("cannot write " + destination + " in the folder " + base);
    folders_.emplace(base, base);
  }
  return destination;
}

const std::string& output_receiver::folder_for(const std::string& destination, mode_t mode) {
  if (const auto known = folders_.find(destination); known != folders_.end()) return known->second;
  const std::string parent = folder_of(destination);
  const std::string& parent_now = folder_for(parent, ACCESSPERMS);
  const bool inside_draft = parent_now != parent;
  if (const mode_t type = inside_draft ? 0 : type_at(destination); type != 0) {
    if (type != S_IFDIR) throw_error(ENOTDIR, "cannot write the folder " + destination);
    return folders_[destination] = destination;
  }
  const std::string path =
      inside_draft ? join_path(parent_now, last_component(destination)) : draft_beside(destination);
  if (::mkdir(path.c_str(), mode) != 0) throw_errno("cannot create " + destination);
  if (!inside_draft) drafts_.push_back({path, destination});
  unsynced_.push_back(path);
  return folders_[destination] = path;
}

void output_receiver::make_folder(const std::string& name, mode_t mode) {
  folder_for(destination_of(name, true), mode);
}

unpacker::opened_file output_receiver::begin_file(const std::string& name, mode_t mode, bool /*unused*/) {
  const std::string destination = destination_of(name, false);
  const std::string parent = folder_of(destination);
  const std::string& parent_now = folder_for(parent, ACCESSPERMS);
  writing_draft_ = false;
  std::string path = join_path(parent_now, last_component(destination));
  std::string target;
  if (parent_now == parent) {
    // A device or FIFO takes the bytes as they come. For a folder, opening fails as it should.
    if (const mode_t type = type_at(destination); type != 0 && type != S_IFREG) {
      return {open_at_once(destination, O_WRONLY), destination};
    }
    target = follow_links(destination);
    path = draft_beside(target);
  } else {
    ::unlink(path.c_str());  // Of two outputs with one name, the later counts.
  }
  descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file) throw_errno("cannot write " + destination);
  writing_draft_ = !target.empty();
  if (writing_draft_) drafts_.push_back({path, target, names_standard_stream(name)});
  unsynced_.push_back(path);
  ::fchmod(file.get(), mode);
  return {std::move(file), destination, use_};
}

void output_receiver::end_file(int fd) {
  // With all files on their way to the disk, the first sync does most of the others' work.
  ::sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
  if (writing_draft_) drafts_.back().whole = true;
}

void output_receiver::complete() {
  provide_folder();
  for (const auto& path : unsynced_) sync_file(open_at_once(path, O_RDONLY).get(), path);
  deliver_drafts();
}

void output_receiver::deliver_drafts() {
  std::map<std::string, std::string> changed;
  for (const auto& each : drafts_) move_into_place(each.path, each.destination, changed);
  drafts_.clear();
  for (const auto& [folder, name] : changed) sync_name(name);
}

void output_receiver::abandon() noexcept {
  try {
    std::erase_if(drafts_, [](const draft& each) {
      if (each.is_standard_stream && each.whole) return false;
      remove_tree(each.path);
      return true;
    });
    for (const auto& each : drafts_) sync_file(open_at_once(each.path, O_RDONLY).get(), each.destination);
    deliver_drafts();
  } catch (const std::exception&) {
    remove_drafts();  // The first failure is the one to report.
  }
}

void output_receiver::remove_drafts() {
  for (const auto& each : drafts_) remove_tree(each.path);
  drafts_.clear();
}

}  // namespace troupe::process
