#include "store/damage.hpp"

#include <fmt/format.h>
#include <leveldb/iterator.h>
#include <leveldb/options.h>
#include <leveldb/table.h>

#include <algorithm>

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"
#include "store/disk_env.hpp"
#include "store/level_snapshot.hpp"
#include "store/own_keys.hpp"

namespace troupe::store {
namespace {

using file_list = std::vector<std::string>;

std::string shell_word(const std::filesystem::path& path) {
  std::string word = "'";
  for (const char c : path.native()) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

[[noreturn]] void refuse(const spool_paths& spool, std::string_view cause, bool is_consistent = false) {
  auto text = fmt::format(
      "the store is damaged: {}.\nBring back a backup with 'troupe restore', or keep what can be read:\n"
      "  troupe store check --salvage\nOr set the spool aside and start with an empty queue:\n"
      "  mv {} \"$(mktemp -d {})\"",
      cause, shell_word(spool.root), shell_word(spool.root.native() + ".damaged.XXXXXX"));
  if (is_consistent) {
    text += fmt::format(
        "\nOr go on with the commits that remain; jobs may be missing or run again:\n  echo 0 > {}",
        shell_word(spool.acknowledged));
  }
  throw damage_error(text);
}

/// The paths of the database's files that have `part` in their names.
file_list files_named(const spool_paths& spool, std::string_view part) {
  file_list files;
  for (const auto& entry : std::filesystem::directory_iterator(spool.database)) {
    if (entry.path().filename().native().find(part) != std::string::npos) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

bool is_sound_table(const std::string& path) {
  leveldb::RandomAccessFile* opened_file = nullptr;
  std::uint64_t size = 0;
  if (!disk_env().GetFileSize(path, &size).ok() || !disk_env().NewRandomAccessFile(path, &opened_file).ok())
    return false;
  const std::unique_ptr<leveldb::RandomAccessFile> file(opened_file);

  leveldb::Options options;
  options.paranoid_checks = true;
  leveldb::Table* opened_table = nullptr;
  if (!leveldb::Table::Open(options, file.get(), size, &opened_table).ok()) return false;
  const std::unique_ptr<leveldb::Table> table(opened_table);

  const std::unique_ptr<leveldb::Iterator> row(table->NewIterator(checked_sweep()));
  for (row->SeekToFirst(); row->Valid();) row->Next();
  return row->status().ok();
}

/// Commits vanish without an error when a log or the MANIFEST loses records.
std::string where_commits_were(const spool_paths& spool) {
  const file_list logs = files_named(spool, ".log");
  if (logs.empty()) return fmt::format("the log {}/*.log is missing", spool.database.native());
  return fmt::format("{} or {} has lost records, or another log is missing", fmt::join(logs, ", "),
                     fmt::join(files_named(spool, "MANIFEST"), ", "));
}

/// Such as a lack of rights, room or descriptors, which no backup cures.
void refuse_if_not_damage(const spool_paths& spool, const leveldb::Status& failure) {
  if (!failure.IsIOError()) return;
  throw input_error(fmt::format("cannot use the store in {}: {}", spool.root.native(), failure.ToString()));
}

}  // namespace

void refuse_if_newer(const spool_paths& spool, std::optional<std::int64_t> format) {
  if (format <= format_version) return;
  throw input_error(
      fmt::format("the store {} has format {}, and this Troupe reads format {}. Run the newer "
                  "Troupe that wrote it, or set SPOOL to another folder.",
                  spool.database.native(), *format, format_version));
}

void refuse_if_half_exchanged(const spool_paths& spool) {
  if (!std::filesystem::exists(spool.exchange)) return;
  throw input_error(
      fmt::format("a 'troupe restore' or a salvage of {} was cut short. Run it again.", spool.root.native()));
}

void refuse_missing_database(const spool_paths& spool) {
  refuse(spool, fmt::format("{} is missing", spool.database.native()));
}

void refuse_acknowledged_file(const spool_paths& spool) {
  refuse(spool,
         fmt::format("{} is missing or holds no number, so lost commits would go unnoticed",
                     spool.acknowledged.native()),
         std::filesystem::exists(spool.database));
}

void refuse_unopenable(const spool_paths& spool, const leveldb::Status& failure) {
  const auto current = spool.database / "CURRENT";
  if (!std::filesystem::exists(current)) refuse(spool, fmt::format("{} is missing", current.native()));
  const std::string pointer = read_file(current);
  if (!pointer.starts_with("MANIFEST-") || !pointer.ends_with('\n')) {
    refuse(spool, fmt::format("{} does not name a MANIFEST", current.native()));
  }
  refuse_if_not_damage(spool, failure);
  refuse(spool, fmt::format("{}, which {} names, is missing, corrupt or lists a missing file ({})",
                            (spool.database / one_line(trim(pointer))).native(), current.native(),
                            one_line(failure.ToString())));
}

void refuse_unreadable(const spool_paths& spool, const leveldb::Status& failure) {
  refuse_if_not_damage(spool, failure);
  file_list tables = files_named(spool, ".ldb");
  std::erase_if(tables, is_sound_table);
  if (tables.empty()) tables.push_back(spool.database);
  refuse(spool, fmt::format("{} cannot be read ({})", fmt::join(tables, ", "), failure.ToString()));
}

void refuse_hole(const spool_paths& spool) {
  refuse(spool, "commits before the last one are gone; " + where_commits_were(spool));
}

void refuse_behind(const spool_paths& spool, std::int64_t last, std::int64_t acknowledged) {
  refuse(spool,
         fmt::format("it ends at commit {}, but {} was acknowledged; {}", last, acknowledged,
                     where_commits_were(spool)),
         /*is_consistent=*/true);
}

}  // namespace troupe::store
