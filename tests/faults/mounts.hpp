#pragma once

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>

#include "tests/scratch_folder.hpp"

// File systems that only this test program and its children see.
namespace troupe::testing {

/// Call it before any node starts.
inline boost::test_tools::assertion_result has_own_mounts(boost::unit_test::test_unit_id = 0) {
  static const bool has_them = ::geteuid() == 0 && ::unshare(CLONE_NEWNS) == 0 &&
                               ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
  if (!has_them) fmt::print("skipped: a test of two users and its own mounts, which needs root\n");
  return has_them;
}

class own_mount {
public:
  own_mount(std::filesystem::path folder, const char* type, const std::string& options)
      : folder_(std::move(folder)) {
    if (!has_own_mounts() ||
        ::mount("test", folder_.c_str(), type, MS_NOSUID | MS_NODEV, options.c_str()) != 0)
      throw_errno("cannot mount " + folder_.native());
  }
  own_mount(const own_mount&) = delete;
  own_mount& operator=(const own_mount&) = delete;
  ~own_mount() { ::umount2(folder_.c_str(), MNT_DETACH); }

private:
  std::filesystem::path folder_;
};

/// A disk of 8 MiB that all can write to.
class small_disk {
public:
  std::filesystem::path operator/(const char* name) const { return folder_ / name; }

  void fill() const {
    const descriptor ballast = open_file(folder_ / "ballast", O_WRONLY | O_CREAT | O_APPEND);
    for (const std::string page(4096, 'x'); ::write(ballast.get(), page.data(), page.size()) > 0;) {
    }
    if (errno != ENOSPC) throw_errno("cannot fill the disk");
  }
  void make_room() const { std::filesystem::remove(folder_ / "ballast"); }

private:
  scratch_folder folder_;
  own_mount mount_{folder_.path(), "tmpfs", "size=8m,mode=1777"};
};

/// A FUSE file system whose server never says a word, so that every access waits until this object goes.
class hung_mount {
public:
  explicit hung_mount(const std::filesystem::path& folder)
      : mount_(folder, "fuse",
               fmt::format("fd={},rootmode=40000,user_id=0,group_id=0,allow_other", device_.get())) {}

private:
  descriptor device_ = open_file("/dev/fuse", O_RDWR);
  own_mount mount_;
};

inline boost::test_tools::assertion_result has_fuse(boost::unit_test::test_unit_id) {
  if (!has_own_mounts()) return false;
  const bool opens = bool(descriptor(::open("/dev/fuse", O_RDWR | O_CLOEXEC)));
  if (!opens) fmt::print("skipped: a test of a hung mount, which needs /dev/fuse\n");
  return opens;
}

}  // namespace troupe::testing
