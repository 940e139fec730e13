#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "runtime/process/stream/unpacker.hpp"

namespace troupe::process {

/// Receives a job's outputs from a sender that it does not trust. Each new file or folder grows under a
/// temporary name beside its destination. The last chunk syncs them all, renames them and syncs the names.
/// After a failure only standard output and error are delivered, if they had arrived whole.
class output_receiver final : public unpacker {
public:
  explicit output_receiver(const output_placement& placement);
  output_receiver(const output_receiver&) = delete;
  output_receiver& operator=(const output_receiver&) = delete;
  /// Removes what has not been delivered.
  ~output_receiver() override;

private:
  /// A temporary name and the one that it will get.
  struct draft {
    std::string path;
    std::string destination;
    bool is_standard_stream = false;
    bool whole = false;
  };

  void make_folder(const std::string& name, mode_t mode) override;
  opened_file begin_file(const std::string& name, mode_t mode, bool is_executable) override;
  void end_file(int fd) override;
  void complete() override;
  void abandon() noexcept override;

  bool is_expected(const std::string& name, bool is_folder) const;
  std::string destination_of(const std::string& name, bool is_folder);
  const std::string& folder_for(const std::string& destination, mode_t mode);
  void provide_folder();
  void deliver_drafts();
  void remove_drafts();

  std::string folder_;
  output_selection selection_;
  bool makes_folder_;
  disk_use use_;
  /// As named in the stream. An empty name admits all.
  std::set<std::string> listed_;
  std::map<std::string, std::string> remaps_;

  /// Where each destination folder's files are written: in the folder itself, or in a draft.
  std::map<std::string, std::string> folders_;
  std::vector<draft> drafts_;
  /// Everything created, drafts' contents included.
  std::vector<std::string> unsynced_;
  bool writing_draft_ = false;
};

}  // namespace troupe::process
