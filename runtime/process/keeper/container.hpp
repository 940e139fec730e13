#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/process/confinement_messages.hpp"
#include "runtime/process/keeper/command.hpp"
#include "runtime/system/file.hpp"

namespace troupe::process {

/// `runtime` with these words, in an environment that keeps all its own files under `folder`.
command runtime_command(const std::string& runtime, std::vector<std::string> words,
                        const std::string& folder);

/// What Apptainer said, as one line without colours.
std::string runtime_words(std::string said);

/// One job's container.
///
/// The job's environment never reaches Apptainer, which it could reconfigure. It is set by a script that
/// Apptainer's built-in shell reads after the image's own, as its last step before the job. The script also
/// leaves a mark, by which a container that never came up is told from a job that failed.
class container {
public:
  /// `order.image` is an absolute path. `folder` is emptied for the container's files. Throws
  /// std::system_error.
  container(container_order order, std::string folder, std::string sandbox);

  /// Where `path`, in or below the job's working folder or elsewhere, is for the job.
  std::string seen_inside(const std::string& path, const std::string& working_folder) const;

  /// The command that runs `inner` in the container.
  command around_job(command inner);
  /// Likewise for a further program, in a container with the same image and files.
  command around_visitor(command inner) const;

  /// Takes Apptainer's words when the job's standard error goes nowhere.
  std::string spare_error_file() const;

  bool was_entered() const;
  /// Whether `said`, which is all of the standard error, is Apptainer's refusal to execute the job.
  bool refused_job(std::string_view said) const;

private:
  command around(command inner, const std::string& script_name, bool uses_entry_point) const;
  std::vector<std::string> mounts(const std::string& working_folder, const std::string& script) const;

  container_order order_;
  std::string folder_;
  std::string sandbox_;
  std::string executable_;
  descriptor mark_;
};

}  // namespace troupe::process
