#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "actors/protocol/actor.hpp"
#include "runtime/classad/ad.hpp"
#include "runtime/system/job_id.hpp"

// A checkpoint is a folder that is written once, under a new name. It counts from the commit that puts that
// name into its job's ad, and any folder that no ad names may be removed.
//
//   shadow ─begin_checkpoint→ desk ─checkpoint_answer→ shadow, which has the files written and synced
//   shadow ─commit_checkpoint→ desk, and after the sync ─checkpoint_answer→ shadow
namespace troupe::actors::queue {

inline const classad::name checkpoint_name_attribute{"CheckpointName"};
inline const classad::name checkpoints_taken{"NumCkpts"};
inline const classad::name last_checkpoint_time{"LastCheckpointTime"};

/// The name of the job's checkpoint. Empty if it has none, or its ad names something else.
std::string checkpoint_of(const classad::ad& job);
std::string new_checkpoint_name(job_id job, std::uint64_t random);

/// Holds all of one user's checkpoints.
std::string checkpoint_folder(const std::string& spool, const std::string& owner);
/// Creates that durably, for the owner alone. It blocks.
void make_checkpoint_folder(const std::string& spool, const std::string& owner);

/// Which save of which attempt.
struct checkpoint_ticket {
  job_id job;
  std::uint32_t epoch = 0;
  std::uint64_t number = 0;
};

struct begin_checkpoint {
  checkpoint_ticket ticket;
  /// The answer comes from the store's thread.
  mailbox reply_to;
};

struct commit_checkpoint {
  checkpoint_ticket ticket;
  /// False for a job that runs in place, which needs no `begin_checkpoint`.
  bool has_files = true;
};

struct checkpoint_answer {
  /// That of the ticket.
  std::uint64_t number = 0;
  /// To `begin_checkpoint`: the folder to create.
  std::string folder;
  std::string error;
};

/// Courier or arrival → desk: remove those of these checkpoints that no job here has.
struct review_checkpoints {
  std::string owner;
  std::vector<std::string> names;
};

}  // namespace troupe::actors::queue
