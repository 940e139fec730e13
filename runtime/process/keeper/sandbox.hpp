#pragma once

#include <sys/stat.h>

#include <array>
#include <map>
#include <string>
#include <vector>

#include "runtime/process/transfer.hpp"
#include "runtime/system/file.hpp"

namespace troupe::process {

/// Each keeper has a home, EXECUTE/keeper-RANDOM, which it keeps locked while it lives. The sandbox is
/// inside, so the keeper can renew it without any right to EXECUTE.
inline constexpr std::string_view keeper_home_prefix = "keeper-";
inline constexpr const char* sandbox_name = "scratch";

/// The folder in which a keeper's jobs run, one after another. Failures throw std::system_error.
class sandbox {
public:
  /// Creates the home for `owner`. If that fails, `prepare` tries again and reports it.
  sandbox(std::string home, uid_t owner, gid_t group);
  sandbox(const sandbox&) = delete;
  sandbox& operator=(const sandbox&) = delete;
  ~sandbox();

  const std::string& path() const { return path_; }
  std::string execute_folder() const;

  /// Leaves the sandbox with these two ads in it and nothing else.
  void prepare(const std::string& job_ad, const std::string& machine_ad);

  /// These make the folders above `name` too. Of two files with one name, the later counts.
  void make_input_folder(const std::string& name, mode_t mode);
  descriptor begin_input(const std::string& name, mode_t mode, bool is_executable);
  /// The file is whole, and will come back only if the job changes it.
  void end_input(const std::string& name, int fd);
  /// The same for a file or folder that another process has put there.
  void adopt_input(const std::string& name, bool is_executable);
  /// The file is the job's own work, even if an input had that name.
  void forget_input(const std::string& name) { inputs_.erase(name); }

  /// For a keeper that has its uid to itself: gives root the homes that dead keepers left with that uid and
  /// that are not yet removed, so that no job can look into them.
  void seize_earlier_homes() const;

  /// What to pack: first standard output and error, but for the paths in `streamed`, then the selection.
  std::vector<input_file> outputs(const output_selection& selection,
                                  const std::vector<std::string>& streamed);

  std::int64_t disk_kib() const;

private:
  /// Kept open and rewritten in place, because creating a file costs far more.
  struct ad_file {
    const char* name;
    descriptor file;
    struct stat facts {};
  };

  bool claim_home();
  /// Removes all that the last job brought or made.
  void clear();
  void rebuild();
  bool is_intact(const ad_file& ad) const;
  void write_ad(ad_file& ad, const std::string& text);
  bool is_new_file(const std::string& name) const;
  bool belongs_to_troupe(const std::string& name) const;

  std::string home_path_;
  std::string path_;
  descriptor home_;
  descriptor folder_;
  struct stat folder_facts_ {};
  std::array<ad_file, 2> ads_{ad_file{".job.ad"}, ad_file{".machine.ad"}};
  /// The top-level files as they arrived.
  std::map<std::string, struct stat> inputs_;
  std::string executable_;
};

}  // namespace troupe::process
