#include "runtime/process/keeper/sandbox.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "runtime/process/folders.hpp"
#include "runtime/process/launch/identity.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/process/stream/records.hpp"
#include "runtime/system/error.hpp"

namespace troupe::process {
namespace {

constexpr int folder_flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

/// On many file systems a folder never shrinks, and one that was once full stays slow to list.
constexpr off_t largest_reused_folder = 16 << 10;

bool same_inode_and_mode(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino && a.st_mode == b.st_mode;
}

/// Calls `create`, and once more if the folders above `name` had to be made first.
template <class Function>
int with_parents(int folder, const std::string& name, const Function& create) {
  const int result = create();
  if (result >= 0 || errno != ENOENT) return result;
  for (auto slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
    ::mkdirat(folder, name.substr(0, slash).c_str(), ACCESSPERMS);
  }
  return create();
}

}  // namespace

sandbox::sandbox(std::string home, uid_t owner, gid_t group)
    : home_path_(std::move(home)), path_(join_path(home_path_, sandbox_name)) {
  if (claim_home() && owner != ::geteuid() && ::fchown(home_.get(), owner, group) != 0) home_.reset();
}

sandbox::~sandbox() {
  ::fchmod(home_.get(), S_IRWXU);
  for (const auto& name : list_folder(home_.get())) remove_tree(home_.get(), name);
  // Where this account may not change EXECUTE, the launcher does this.
  ::rmdir(home_path_.c_str());
}

bool sandbox::claim_home() {
  if (::mkdir(home_path_.c_str(), S_IRWXU) != 0) return false;
  home_ = descriptor(::open(home_path_.c_str(), folder_flags));
  return ::flock(home_.get(), LOCK_EX | LOCK_NB) == 0;
}

void sandbox::rebuild() {
  const auto make = [&] { return ::mkdirat(home_.get(), sandbox_name, S_IRWXU) == 0; };
  if (!make() && !((errno == EBADF || errno == ENOENT) && claim_home() && make())) {
    throw_errno("cannot create the sandbox " + path_);
  }
  folder_ = descriptor(::open(path_.c_str(), folder_flags));
  if (!folder_ || ::fstat(folder_.get(), &folder_facts_) != 0)
    throw_errno("cannot enter the sandbox " + path_);
}

bool sandbox::is_intact(const ad_file& ad) const {
  struct stat now {};
  return ad.file && ::fstatat(folder_.get(), ad.name, &now, AT_SYMLINK_NOFOLLOW) == 0 &&
         same_inode_and_mode(now, ad.facts) && now.st_nlink == 1 && now.st_size == ad.facts.st_size;
}

void sandbox::clear() {
  inputs_.clear();
  executable_.clear();
  struct stat now {};
  bool reusable = folder_ && ::lstat(path_.c_str(), &now) == 0 && same_inode_and_mode(now, folder_facts_) &&
                  now.st_size <= largest_reused_folder;
  for (auto& ad : ads_) {
    if (!reusable || !is_intact(ad)) ad.file.reset();
  }
  if (reusable) {
    for (const auto& name : list_folder(folder_.get())) {
      const auto is_kept = [&](const ad_file& ad) { return ad.file && name == ad.name; };
      if (std::none_of(ads_.begin(), ads_.end(), is_kept) && !remove_tree(folder_.get(), name))
        reusable = false;
    }
  }
  if (reusable) return;
  for (auto& ad : ads_) ad.file.reset();
  folder_.reset();
  ::fchmod(home_.get(), S_IRWXU);
  remove_tree(home_.get(), sandbox_name);
}

void sandbox::prepare(const std::string& job_ad, const std::string& machine_ad) {
  clear();
  if (!folder_) rebuild();
  write_ad(ads_[0], job_ad);
  write_ad(ads_[1], machine_ad);
}

void sandbox::write_ad(ad_file& ad, const std::string& text) {
  const auto fail = [&] { throw_errno("cannot write " + join_path(path_, ad.name)); };
  if (!ad.file) {
    ad.file =
        descriptor(::openat(folder_.get(), ad.name, O_RDWR | O_CREAT | O_EXCL | O_NOATIME | O_CLOEXEC, 0644));
    if (!ad.file || ::fstat(ad.file.get(), &ad.facts) != 0) fail();
  }
  const auto size = static_cast<off_t>(text.size());
  if (size == ad.facts.st_size) {
    // Reading needs no journal, and also notices what the last job wrote there.
    std::string present(text.size(), '\0');
    if (::pread(ad.file.get(), present.data(), present.size(), 0) == size && present == text) return;
  }
  // Never by way of length 0, after which ext4 would flush the file.
  errno = ENOSPC;
  if (::pwrite(ad.file.get(), text.data(), text.size(), 0) != size) fail();
  if (size < ad.facts.st_size && ::ftruncate(ad.file.get(), size) != 0) fail();
  ad.facts.st_size = size;
}

void sandbox::make_input_folder(const std::string& name, mode_t mode) {
  const auto make = [&] { return ::mkdirat(folder_.get(), name.c_str(), mode); };
  if (with_parents(folder_.get(), name, make) != 0 && errno != EEXIST) throw_errno("cannot create " + name);
}

descriptor sandbox::begin_input(const std::string& name, mode_t mode, bool is_executable) {
  ::unlinkat(folder_.get(), name.c_str(), 0);
  const auto create = [&] {
    return ::openat(folder_.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  };
  descriptor file(with_parents(folder_.get(), name, create));
  if (!file) throw_errno("cannot create " + join_path(path_, name));
  ::fchmod(file.get(), mode);
  if (is_executable) executable_ = name;
  return file;
}

void sandbox::end_input(const std::string& name, int fd) {
  // File times are coarse. With inputs dated a little back, even an instant change by the job shows.
  const std::array<timespec, 2> times{timespec{0, UTIME_OMIT}, timespec{std::time(nullptr) - 2, 0}};
  ::futimens(fd, times.data());
  if (name.find('/') == std::string::npos) ::fstat(fd, &inputs_[name]);
}

void sandbox::adopt_input(const std::string& name, bool is_executable) {
  const descriptor file(::openat(folder_.get(), name.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!file) throw_errno("cannot find the input " + name + " after its transfer");
  if (is_executable) {
    ::fchmod(file.get(), 0755);
    executable_ = name;
  }
  // A plugin may leave a link to another's file, whose times are not ours to set.
  if (struct stat facts{};
      ::fstatat(folder_.get(), name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(facts.st_mode)) {
    ::fstat(file.get(), &inputs_[name]);
    return;
  }
  end_input(name, file.get());
}

void sandbox::seize_earlier_homes() const {
  const uid_t own = ::geteuid();
  const root_file_rights rights;
  const descriptor execute(::open(execute_folder().c_str(), folder_flags));
  for (const auto& name : list_folder(execute.get())) {
    if (!name.starts_with(keeper_home_prefix) || name == last_component(home_path_)) continue;
    const descriptor home(::openat(execute.get(), name.c_str(), folder_flags));
    struct stat facts {};
    if (::fstat(home.get(), &facts) != 0 || facts.st_uid != own) continue;
    if (::fchown(home.get(), 0, 0) != 0 || ::fchmod(home.get(), S_IRWXU) != 0) {
      throw_errno("cannot take over the abandoned folder " + name);
    }
  }
}

std::string sandbox::execute_folder() const {
  return folder_of(home_path_);
}

bool sandbox::belongs_to_troupe(const std::string& name) const {
  return name == ads_[0].name || name == ads_[1].name || name == sandbox_stdout || name == sandbox_stderr ||
         name == executable_;
}

bool sandbox::is_new_file(const std::string& name) const {
  struct stat now {};
  if (::fstatat(folder_.get(), name.c_str(), &now, 0) != 0 || !S_ISREG(now.st_mode)) return false;
  const auto input = inputs_.find(name);
  if (input == inputs_.end()) return true;
  const struct stat& then = input->second;
  return now.st_ino != then.st_ino || now.st_size != then.st_size ||
         now.st_mtim.tv_sec != then.st_mtim.tv_sec || now.st_mtim.tv_nsec != then.st_mtim.tv_nsec;
}

std::vector<input_file> sandbox::outputs(const output_selection& selection,
                                         const std::vector<std::string>& streamed) {
  ::fchmod(folder_.get(), S_IRWXU);
  std::vector<input_file> files;
  for (const char* name : {sandbox_stdout, sandbox_stderr}) {
    std::string path = join_path(path_, name);
    const bool is_streamed = std::find(streamed.begin(), streamed.end(), path) != streamed.end();
    if ((!is_streamed || selection.with_streamed) && is_new_file(name))
      files.push_back({std::move(path), name});
  }
  bool everything = false;
  for (const auto& listed : selection.names) {
    std::string name = name_in_stream(listed, selection.keep_relative_paths);
    if (!listed.starts_with('/') && tidy_name(listed).empty()) {
      everything = true;
    } else if (name != sandbox_stdout && name != sandbox_stderr) {
      files.push_back({join_path(path_, listed), std::move(name)});
    }
  }
  if (!everything && !selection.new_files) return files;
  for (const auto& name : list_folder(folder_.get())) {
    if (belongs_to_troupe(name)) continue;
    if (everything || is_new_file(name)) files.push_back({join_path(path_, name), name});
  }
  return files;
}

std::int64_t sandbox::disk_kib() const {
  return disk_usage_kib(folder_.get());
}

}  // namespace troupe::process
