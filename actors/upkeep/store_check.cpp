#include "actors/upkeep/store_check.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "actors/upkeep/catch_up.hpp"
#include "actors/upkeep/exchange.hpp"
#include "actors/upkeep/extraction.hpp"
#include "actors/upkeep/file_bytes.hpp"
#include "actors/upkeep/record_audit.hpp"
#include "store/journal.hpp"
#include "store/live_copy.hpp"
#include "store/scavenging.hpp"

namespace troupe::actors::upkeep {
namespace {

constexpr std::size_t salvaged_bytes_per_commit = 4 << 20;

findings check_at_rest(const store::spool_paths& spool) {
  findings found;
  try {
    store::inspect(
        spool, [&](const store::snapshot& stored) { found = audit_records(stored, /*has_holes=*/false); });
  } catch (const store::damage_error& damage) {
    const std::string_view text = damage.what();
    found.faults.emplace_back(text.substr(0, text.find(".\n")));  // Without its advice.
  }
  return found;
}

std::vector<std::string> scavenge_into(store::journal& fresh, const store::spool_paths& damaged) {
  store::batch rows;
  std::size_t bytes = 0;
  auto losses = store::scavenge(damaged, [&](std::string key, std::string value) {
    bytes += key.size() + value.size();
    rows.put(std::move(key), std::move(value));
    if (bytes < salvaged_bytes_per_commit) return;
    fresh.append({&rows, 1});
    rows = {};
    bytes = 0;
  });
  fresh.append({&rows, 1});
  return losses;
}

void rebuild_store(const store::spool_paths& damaged, const std::filesystem::path& spool,
                   salvage_report& report) {
  store::journal fresh(spool);
  for (std::string& loss : scavenge_into(fresh, damaged)) report.losses.push_back(std::move(loss));
  findings found;
  fresh.read([&](const store::snapshot& stored) { found = audit_records(stored, /*has_holes=*/true); });
  fresh.append({&found.repairs, 1});
  report.losses.insert(report.losses.end(), found.faults.begin(), found.faults.end());

  catch_up::outcome caught;
  fresh.read([&](const store::snapshot& stored) {
    found = audit_records(stored, /*has_holes=*/false);
    caught = catch_up(stored).finish(stored, /*knows_all=*/false, std::nullopt);
  });
  if (!found.faults.empty())
    throw input_error(
        fmt::format("the store cannot be salvaged, and is as it was: {}", found.faults.front()));
  fresh.append({&caught.changes, 1});
  report.contents = found.contents;
  report.next_cluster = caught.next_cluster;
}

}  // namespace

findings check_store(const std::filesystem::path& spool) {
  const store::spool_paths original(spool);
  const state_folders as_backup = state_folders::of_backup(spool);
  if (std::filesystem::is_directory(as_backup.local) && std::filesystem::is_directory(as_backup.spool) &&
      !std::filesystem::exists(original.database))
    return check_backup(spool);  // One that has lost its manifest.
  const descriptor lock = open_file(original.root, O_RDONLY | O_DIRECTORY);
  if (::flock(lock.get(), LOCK_SH | LOCK_NB) == 0) return check_at_rest(original);
  const draft_folder draft(std::filesystem::temp_directory_path() / "troupe-check-");
  const store::spool_paths copy(draft.path());
  store::copy_live_store(original, copy);
  findings found = check_at_rest(copy);
  const std::string& copy_name = copy.root.native();
  for (std::string& fault : found.faults) {
    for (auto at = fault.find(copy_name); at != std::string::npos; at = fault.find(copy_name))
      fault.replace(at, copy_name.size(), original.root.native());
  }
  return found;
}

findings check_backup(const std::filesystem::path& backup) {
  verify_files(backup, manifest::read(backup));
  return check_at_rest(store::spool_paths(state_folders::of_backup(backup).spool));
}

salvage_report salvage(const state_folders& node) {
  exchange swap(node);
  const store::spool_paths damaged(node.spool);
  const findings before = check_at_rest(damaged);
  salvage_report report{.contents = before.contents};
  if (before.faults.empty()) return report;
  // If the files are sound, the audit will say the same of the records again.
  if (before.contents.records == 0) report.losses = before.faults;
  rebuild_store(damaged, swap.incoming().spool, report);
  replace_file(swap.incoming().spool / "lost.txt", fmt::format("{}\n", fmt::join(report.losses, "\n")), 0600);
  report.kept = swap.commit({store_parts.begin(), store_parts.end()}).spool;
  std::filesystem::rename(swap.incoming().spool / "lost.txt", report.kept / "lost.txt");
  sync_folder(report.kept);
  return report;
}

}  // namespace troupe::actors::upkeep
