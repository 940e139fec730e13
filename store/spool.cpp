#include "store/spool.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::store {
namespace {

/// Always of one width, so that it is overwritten in place and within one sector.
std::string acknowledged_line(std::int64_t number) {
  return fmt::format("{:019}\n", number);
}

}  // namespace

spool_paths::spool_paths(const std::filesystem::path& spool)
    : root(std::filesystem::absolute(spool).lexically_normal()) {
  if (!root.has_filename()) root = root.parent_path();
}

descriptor claim_spool(const spool_paths& spool) {
  for (const char* name : {"job_queue.log", "spool_version", "Accountantnew.log", "local_univ_execute"}) {
    if (std::filesystem::exists(spool.root / name)) {
      throw input_error(
          fmt::format("the spool {} belongs to HTCondor: it holds {}. Set SPOOL to another folder.",
                      spool.root.native(), name));
    }
  }
  if (std::filesystem::create_directories(spool.root)) sync_folder(spool.root.parent_path());
  descriptor folder = open_file(spool.root, O_RDONLY | O_DIRECTORY);
  if (::flock(folder.get(), LOCK_EX | LOCK_NB) == 0) return folder;
  if (errno != EWOULDBLOCK) throw_errno("cannot lock " + spool.root.string());
  throw input_error(
      fmt::format("the spool {} is in use by another node. Stop that node, or set SPOOL to another folder.",
                  spool.root.native()));
}

std::optional<std::int64_t> read_acknowledged(const spool_paths& spool) {
  if (!std::filesystem::exists(spool.acknowledged)) return std::nullopt;
  const std::string line = read_file(spool.acknowledged);
  // Without its newline, the number may have lost digits.
  const auto number = line.ends_with('\n') ? to_integer(trim(line)) : std::nullopt;
  return number >= 0 ? number : std::nullopt;
}

acknowledged_file::acknowledged_file(const spool_paths& spool, std::int64_t number)
    : path_(spool.acknowledged) {
  replace_file(path_, acknowledged_line(number));
  file_ = open_file(path_, O_WRONLY);
}

void acknowledged_file::record(std::int64_t number) {
  const std::string line = acknowledged_line(number);
  if (::pwrite(file_.get(), line.data(), line.size(), 0) != std::ssize(line))
    throw_errno("cannot write " + path_.string());
}

}  // namespace troupe::store
