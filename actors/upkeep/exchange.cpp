#include "actors/upkeep/exchange.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <ranges>

#include "actors/upkeep/file_bytes.hpp"
#include "runtime/process/folders.hpp"
#include "runtime/system/account.hpp"
#include "runtime/system/codec.hpp"
#include "store/spool.hpp"

namespace troupe::actors::upkeep {
namespace {

/// From and to.
using rename_list = std::vector<std::pair<std::string, std::string>>;

bool is_taken(const std::filesystem::path& path) {
  return std::filesystem::exists(std::filesystem::symlink_status(path));
}

void sync_both(const state_folders& folders) {
  for (const std::filesystem::path& folder : {folders.local, folders.spool}) {
    if (is_taken(folder)) sync_folder(folder);
  }
}

state_folders unused_keeping_place(const state_folders& node) {
  const std::string stem = fmt::format("replaced-{:%Y%m%d-%H%M%S}", fmt::localtime(std::time(nullptr)));
  std::string name = stem;
  for (int count = 2; is_taken(node.local / name) || is_taken(node.spool / name); ++count)
    name = fmt::format("{}-{}", stem, count);
  return {node.local / name, node.spool / name};
}

}  // namespace

void require_node_account(const state_folders& node, bool accepts_root) {
  if (accepts_root && ::geteuid() == 0) return;
  for (const std::filesystem::path& own : {node / store_parts[0], node.local / "node.lock"}) {
    if (struct stat facts{}; ::stat(own.c_str(), &facts) == 0 && facts.st_uid != ::geteuid()) {
      throw input_error(fmt::format("{} belongs to {}. Run this as that account{}.", own.native(),
                                    user_name(facts.st_uid),
                                    accepts_root && facts.st_uid != 0 ? ", or as root" : ""));
    }
  }
}

exchange::exchange(const state_folders& node)
    : node_{std::filesystem::absolute(node.local), std::filesystem::absolute(node.spool)},
      incoming_{node_.local / "local.incoming", node_.spool / "spool.incoming"},
      note_(store::spool_paths(node.spool).exchange) {
  require_node_account(node_, /*accepts_root=*/false);
  std::filesystem::create_directories(node_.local);
  // A node that restarts lets go of its spool for a moment, but never of this.
  node_lock_ = open_file(node_.local / "node.lock", O_RDWR | O_CREAT, 0600);
  if (::flock(node_lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw_errno("cannot lock " + node_.local.native());
    throw input_error(fmt::format("a node is running in {}; 'troupe stop' stops it", node_.local.native()));
  }
  spool_lock_ = store::claim_spool(store::spool_paths(node_.spool));
  if (std::filesystem::exists(note_)) undo();
  for (const std::filesystem::path& folder : {incoming_.local, incoming_.spool}) {
    process::remove_tree(folder);
    make_private_folder(folder);
  }
}

exchange::~exchange() {
  if (std::error_code unknown; std::filesystem::exists(note_, unknown) || unknown) return;
  process::remove_tree(incoming_.local);
  process::remove_tree(incoming_.spool);
}

state_folders exchange::commit(const std::vector<std::string_view>& parts) {
  state_folders kept = unused_keeping_place(node_);
  rename_list renames;
  for (const std::string_view part : parts) {
    if (is_taken(node_ / part)) {
      if (const auto folder = (kept / part).parent_path(); !is_taken(folder)) make_private_folder(folder);
      renames.emplace_back(node_ / part, kept / part);
    }
    if (is_taken(incoming_ / part)) renames.emplace_back(incoming_ / part, node_ / part);
  }
  sync_file_system(node_.local);
  sync_file_system(node_.spool);
  replace_file(note_, encode(renames), 0600);
  try {
    for (const auto& [from, to] : renames) std::filesystem::rename(from, to);
    for (const state_folders& each : {kept, incoming_, node_}) sync_both(each);
  } catch (const std::exception&) {
    undo();
    throw;
  }
  std::filesystem::remove(note_);
  sync_folder(node_.spool);
  return kept;
}

// A rename that was not done, or is undone already, has left its source in place.
void exchange::undo() {
  const auto renames = decode<rename_list>(read_file(note_));
  for (const auto& [from, to] : std::views::reverse(renames)) {
    if (is_taken(to) && !is_taken(from)) std::filesystem::rename(to, from);
  }
  sync_both(node_);
  std::filesystem::remove(note_);
  sync_folder(node_.spool);
}

}  // namespace troupe::actors::upkeep
