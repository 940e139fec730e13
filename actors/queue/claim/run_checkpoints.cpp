#include "actors/queue/checkpoint/checkpoint_rules.hpp"
#include "actors/queue/claim/run.hpp"

// How an attempt saves a checkpoint, and goes on from it. It can be dropped at any step: the slot tells a
// later shadow of the job's end again, unless it has heard `run_again`.
namespace troupe::actors::queue {

void run::save_checkpoint() {
  save_number_ = world_.random();
  if (files_->in_place()) {
    saving_ = saving::fetching;
    return;
  }
  saving_ = saving::beginning;
  tell_server(begin_checkpoint{{row_->id(), row_->attempt->epoch, save_number_}, world_.own_mailbox()});
}

void run::commit_checkpoint_files() {
  saving_ = saving::committing;
  tell_server(commit_checkpoint{{row_->id(), row_->attempt->epoch, save_number_}, !files_->in_place()});
}

void run::on_checkpoint_answer(const checkpoint_answer& answer) {
  if (saving_ == saving::no || answer.number != save_number_) return;
  const saving answered = std::exchange(saving_, saving::no);
  if (!answer.error.empty()) {
    ended_->hold = {"Cannot save the checkpoint: " + answer.error, hold_code::transfer_output_error};
  } else if (answered == saving::beginning) {
    saving_ = saving::fetching;
    return files_->fetch(plan_checkpoint(ad_, answer.folder));
  } else if (runs_again_ && !stop_ && !evicting_) {
    ended_.reset();
    return link_.send(process::run_again{number_});
  }
  settle();
}

void run::tell_server(message content) const {
  world_.post({world_.self().node, names::server}, {.content = std::move(content)});
}

}  // namespace troupe::actors::queue
