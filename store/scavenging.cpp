#include "store/scavenging.hpp"

#include <fmt/format.h>
#include <leveldb/iterator.h>
#include <leveldb/table.h>
#include <sys/resource.h>

#include <algorithm>
#include <list>
#include <map>

#include "runtime/system/text.hpp"
#include "store/damage.hpp"
#include "store/disk_env.hpp"
#include "store/level_formats.hpp"
#include "store/level_snapshot.hpp"
#include "store/own_keys.hpp"

namespace troupe::store {
namespace {

namespace fs = std::filesystem;

class table_in_memory : public leveldb::RandomAccessFile {
public:
  explicit table_in_memory(std::string bytes) : bytes_(std::move(bytes)) {}

  leveldb::Status Read(std::uint64_t offset, std::size_t size, leveldb::Slice* result,
                       char* scratch) const override {
    *result = {scratch, bytes_.copy(scratch, size, std::min<std::size_t>(offset, bytes_.size()))};
    return {};
  }

private:
  std::string bytes_;
};

/// The rows of one table, without those of its damaged blocks.
class table_rows {
public:
  table_rows(fs::path path, std::vector<std::string>& losses) : path_(std::move(path)), losses_(losses) {
    leveldb::RandomAccessFile* opened = nullptr;
    if (const auto status = disk_env().NewRandomAccessFile(path_, &opened); !status.ok())
      throw input_error(status.ToString());
    file_.reset(opened);
    if (open(fs::file_size(path_))) return;
    losses_.push_back(
        fmt::format("{} has lost its end; the blocks before the damage were read", path_.native()));
    std::string mended = reindex_level_table(read_file(path_, SIZE_MAX));
    const std::size_t size = mended.size();
    file_ = std::make_unique<table_in_memory>(std::move(mended));
    if (!open(size)) throw std::logic_error("cannot index " + path_.native());
  }

  std::optional<level_change> next() {
    while (row_->Valid()) {
      auto change = read_level_row(view(row_->key()), view(row_->value()));
      row_->Next();
      if (change) return change;
    }
    if (!row_->status().ok()) losses_.push_back(fmt::format("{} has damaged blocks", path_.native()));
    return std::nullopt;
  }

private:
  bool open(std::uint64_t size) {
    leveldb::Options options;
    options.paranoid_checks = true;
    leveldb::Table* opened = nullptr;
    if (!leveldb::Table::Open(options, file_.get(), size, &opened).ok()) return false;
    table_.reset(opened);
    row_.reset(table_->NewIterator(checked_sweep()));
    row_->SeekToFirst();
    return true;
  }

  fs::path path_;
  std::vector<std::string>& losses_;
  std::unique_ptr<leveldb::RandomAccessFile> file_;
  std::unique_ptr<leveldb::Table> table_;
  std::unique_ptr<leveldb::Iterator> row_;
};

/// The changes of all logs and tables: by key, and for each key the newest first.
class merged_changes {
public:
  merged_changes(const fs::path& database, std::vector<std::string>& losses) {
    // Every table stays open.
    if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
      files.rlim_cur = files.rlim_max;
      ::setrlimit(RLIMIT_NOFILE, &files);
    }
    std::vector<fs::path> paths;
    if (fs::exists(database)) paths.assign(fs::directory_iterator(database), {});
    std::ranges::sort(paths);
    for (const fs::path& path : paths) {
      if (path.extension() == ".ldb") advance(tables_.emplace_back(path, losses));
      if (path.extension() != ".log") continue;
      std::vector<level_change> logged;
      if (const int places = read_level_log(read_file(path, SIZE_MAX), logged))
        losses.push_back(fmt::format("{} is damaged in {} place(s)", path.native(), places));
      for (level_change& change : logged) waiting_.emplace(std::move(change), nullptr);
    }
  }

  std::optional<level_change> next() {
    if (waiting_.empty()) return std::nullopt;
    auto first = waiting_.extract(waiting_.begin());
    if (first.mapped() != nullptr) advance(*first.mapped());
    return std::move(first.key());
  }

private:
  struct newest_first {
    bool operator()(const level_change& a, const level_change& b) const {
      return std::tie(a.key, b.sequence) < std::tie(b.key, a.sequence);
    }
  };

  void advance(table_rows& table) {
    if (auto change = table.next()) waiting_.emplace(std::move(*change), &table);
  }

  std::list<table_rows> tables_;
  /// All that the logs hold, and the next row of each table.
  std::multimap<level_change, table_rows*, newest_first> waiting_;
};

/// `commits` are those whose keys no later commit has erased.
void name_lost_commits(const spool_paths& spool, std::vector<std::int64_t> commits,
                       std::vector<std::string>& losses) {
  const auto acknowledged = read_acknowledged(spool);
  if (!acknowledged) losses.emplace_back("it is not known whether the last commits are there");
  if (commits.empty()) {
    losses.emplace_back("the number of the last commit is lost");
    return;
  }
  if (commits.back() < acknowledged)
    losses.push_back(fmt::format("commits {} to {}, the last, are lost", commits.back() + 1, *acknowledged));
  commits.pop_back();
  for (const std::int64_t before : commits)
    losses.push_back(
        fmt::format("commit {}, and perhaps some after it, is lost in whole or in part", before + 1));
}

}  // namespace

std::vector<std::string> scavenge(const spool_paths& spool,
                                  const std::function<void(std::string key, std::string value)>& keep) {
  std::vector<std::string> losses;
  std::vector<std::int64_t> commits;
  merged_changes changes(spool.database, losses);
  std::optional<std::string> last_key;
  while (auto change = changes.next()) {
    auto& [key, sequence, value] = *change;
    if (std::exchange(last_key, key) == key || !value) continue;
    if (key == format_key) refuse_if_newer(spool, to_integer(*value));
    if (key.starts_with(commit_prefix))
      commits.push_back(to_integer(key.substr(commit_prefix.size())).value_or(0));
    if (!key.starts_with(own_key_mark)) keep(std::move(key), std::move(*value));
  }
  name_lost_commits(spool, std::move(commits), losses);
  return losses;
}

}  // namespace troupe::store
