#include "store/spool.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::store {
namespace {

constexpr std::chrono::minutes longest_check{2};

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
  const auto lock = [&](int kind) {
    if (::flock(folder.get(), kind | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) throw_errno("cannot lock " + spool.root.string());
    return false;
  };
  // A check holds a shared lock, and may have taken it while a running node restarts.
  const auto give_up = std::chrono::steady_clock::now() + longest_check;
  while (!lock(LOCK_EX)) {
    if (!lock(LOCK_SH)) {
      throw input_error(fmt::format(
          "the spool {} is in use by another node. Stop that node, or set SPOOL to another folder.",
          spool.root.native()));
    }
    lock(LOCK_UN);
    if (std::chrono::steady_clock::now() > give_up)
      throw input_error(fmt::format("a 'troupe store check' still holds the spool {}", spool.root.native()));
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return folder;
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
