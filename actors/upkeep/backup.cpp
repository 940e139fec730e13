#include "actors/upkeep/backup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "actors/queue/checkpoint/checkpoints.hpp"
#include "actors/upkeep/capture.hpp"
#include "actors/upkeep/exchange.hpp"
#include "actors/upkeep/file_bytes.hpp"
#include "actors/upkeep/record_audit.hpp"
#include "actors/upkeep/stored_jobs.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/system/account.hpp"
#include "runtime/system/version.hpp"
#include "store/journal.hpp"
#include "store/live_copy.hpp"

namespace troupe::actors::upkeep {
namespace {

namespace fs = std::filesystem;

constexpr int most_backup_rounds = 5;

/// The finished copy takes the place of an empty folder, by a rename.
void require_replaceable(const fs::path& empty_folder) {
  struct stat own {};
  struct stat above {};
  if (::stat(empty_folder.c_str(), &own) != 0 || ::stat(empty_folder.parent_path().c_str(), &above) != 0)
    throw_errno("cannot read " + empty_folder.native());
  std::error_code unseen;
  const bool is_mounted = own.st_dev != above.st_dev;
  if (!is_mounted && !fs::equivalent(empty_folder, ".", unseen)) return;
  throw input_error(fmt::format("{} is {}. Name a new folder inside it.", empty_folder.native(),
                                is_mounted ? "the top of a file system" : "the working folder"));
}

void require_fit_place(const state_folders& node, const fs::path& backup) {
  const bool exists = fs::exists(fs::symlink_status(backup));
  if (exists && !(fs::is_directory(backup) && fs::is_empty(backup)))
    throw input_error(
        fmt::format("{} exists. A backup goes into a new folder, and never over another.", backup.native()));
  if (exists) require_replaceable(backup);
  const auto refuse_inside = [&](std::string_view part) {
    if (backup.native().starts_with(fs::weakly_canonical(node / part).native() + "/"))
      throw input_error(
          fmt::format("{} lies inside {}, which it is to hold", backup.native(), (node / part).native()));
  };
  std::ranges::for_each(store_parts, refuse_inside);
  std::ranges::for_each(file_parts, refuse_inside);
}

/// The spools and checkpoints that the queue's jobs need, by their paths in a backup.
std::set<std::string> folders_in_use(const store::snapshot& stored) {
  std::set<std::string> folders;
  for_each_job(stored, [&](const queue::job& row) {
    const std::string& owner = row.cluster->owner;
    if (const auto name = row.ad.string("SpoolName"))
      folders.insert(fmt::format("spool/jobs/{}/{}", owner, process::last_component(*name)));
    if (const std::string name = queue::checkpoint_of(row.ad); !name.empty())
      folders.insert(fmt::format("spool/jobs/{}/checkpoints/{}", owner, name));
  });
  return folders;
}

void copy_store_checked(const state_folders& node, const fs::path& spool,
                        const std::function<void(const store::snapshot&)>& task) {
  const store::spool_paths copy(spool);
  fs::remove_all(copy.database);
  fs::remove(copy.acknowledged);
  store::copy_live_store(store::spool_paths(node.spool), copy);
  try {
    store::inspect(copy, task);
  } catch (const store::damage_error&) {
    throw input_error(
        fmt::format("the store in {} is damaged, so no backup was made. 'troupe store check' says more.",
                    node.spool.native()));
  }
}

}  // namespace

backup_report back_up(const state_folders& node, const fs::path& backup) {
  if (backup.empty()) throw input_error("a backup needs the name of a folder");
  require_node_account(node, /*accepts_root=*/true);
  struct stat original {};
  if (::stat((node / store_parts[0]).c_str(), &original) != 0)
    throw_errno("there is no store to back up in " + node.spool.native());
  const fs::path place = store::spool_paths(fs::weakly_canonical(fs::absolute(backup))).root;
  require_fit_place(node, place);
  const draft_folder draft(place.native() + ".unfinished-");
  const auto copy = state_folders::of_backup(draft.path());
  make_private_folder(copy.local);
  make_private_folder(copy.spool);

  // Files are whole before the store names them, so they are copied after it. If a job lets go of its folder
  // before that is copied, a later store names what replaced it, and a later round is short.
  manifest listed{.version = std::string(version()), .account = user_name(original.st_uid)};
  capture files(node, draft.path());
  findings found;
  std::set<std::string> whole;
  std::set<std::string> missed;
  for (int round = 0; round < most_backup_rounds; ++round) {
    std::set<std::string> needed;
    listed.time = std::time(nullptr);
    copy_store_checked(node, copy.spool, [&](const store::snapshot& stored) {
      found = audit_records(stored, /*has_holes=*/false);
      needed = folders_in_use(stored);
    });
    files.take_files();
    std::erase_if(needed, [&](const std::string& folder) {
      if (std::error_code unfit; fs::exists(node / folder, unfit)) whole.insert(folder);
      return whole.contains(folder);
    });
    if (std::exchange(missed, needed) == needed || needed.empty()) break;
  }
  for (const std::string& folder : missed) files.leave_out(folder, "a job needs it, but it is gone");
  for (const std::string_view part : store_parts) files.enter_in_place(std::string(part), original);

  listed.entries = files.entries();
  listed.write(draft.path());
  sync_file_system(draft.path());
  fs::rename(draft.path(), place);
  sync_folder(place.parent_path());

  backup_report report{.contents = found.contents,
                       .warnings = {files.omissions().begin(), files.omissions().end()}};
  for (const std::string& fault : found.faults) report.warnings.push_back("in the store, " + fault);
  for (const auto& [path, entry] : listed.entries) {
    report.files += S_ISREG(entry.mode) ? 1 : 0;
    report.bytes += entry.size;
  }
  return report;
}

}  // namespace troupe::actors::upkeep
