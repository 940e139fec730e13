#include "actors/queue/move/arrival.hpp"

#include <fmt/format.h>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/checkpoint/parcel_checkpoints.hpp"
#include "actors/queue/move/spool_folder.hpp"
#include "actors/queue/policy/screening.hpp"
#include "actors/queue/server/admission.hpp"
#include "runtime/system/error.hpp"
#include "store/job_spool.hpp"
#include "store/store.hpp"

namespace troupe::actors::queue {

namespace {

/// In lists of files and in remaps too. The folder's random name cannot stand there by chance.
void replace_folder(classad::ad& job, const std::string& from, const std::string& to) {
  for (const auto& [name, content] : classad::ad(job)) {
    std::string text(content.literal() ? content.literal()->text() : "");
    auto at = text.find(from);
    if (at == std::string::npos) continue;
    for (; at != std::string::npos; at = text.find(from, at + to.size())) text.replace(at, from.size(), to);
    job.set(name, text);
  }
}

}  // namespace

void arrival::start() {
  try {
    owner_ = admit_parcel(parcel_, services_->settings);
    screen_parcel(*services_->settings.site, parcel_, server_ad_, unix_time());
  } catch (const input_error& fault) {
    return end(fault.what());
  }
  world().wake_at(until_ = now() + patience);
  if (!parcel_.cluster_ad.contains(submit::spool_attribute)) return prepare_for_checkpoints();
  // Making the folder blocks, as the store's tasks may.
  services_->store.read(
      [post = world().own_mailbox(), spool = services_->settings.spool, owner = owner_,
       name = fmt::format("{:016x}{:016x}", world().random(), world().random())](const store::snapshot&) {
        try {
          post(folder_made{name, store::make_job_spool(spool, owner, name)});
        } catch (const std::exception& fault) {
          post(folder_made{.error = fault.what()});
        }
      });
}

bool arrival::receive(const message& content) {
  until_ = now() + patience;
  return dispatch(content, this, &arrival::on_chunk, &arrival::on_lane, &arrival::on_folder,
                  &arrival::on_checkpoint_folder);
}

void arrival::wake() {
  if (now() < until_) return world().wake_at(until_);
  give_no_verdict();
}

/// The courier will offer the parcel again.
void arrival::give_no_verdict() {
  parcel_.jobs.clear();
  end({});
}

void arrival::on_folder(const folder_made& folder) {
  if (!folder.error.empty()) return end(folder.error);
  const std::string before = spool_folder(parcel_.cluster_ad);
  replace_folder(parcel_.cluster_ad, before, folder.path);
  for (classad::ad& job : parcel_.jobs) replace_folder(job, before, folder.path);
  parcel_.cluster_ad.set(submit::spool_attribute, folder.name);

  fetching_ = true;
  lane_ = file_lane(services_->host, owner_, world());
  lane_.send(process::open_outputs{{.folder = folder.path, .selection = {.names = {"./"}}}});
}

void arrival::prepare_for_checkpoints() {
  if (checkpoints_in(parcel_).empty()) return check_paths();
  services_->store.read([post = world().own_mailbox(), spool = services_->settings.spool,
                         owner = owner_](const store::snapshot&) {
    try {
      make_checkpoint_folder(spool, owner);
      post(checkpoint_answer{.folder = checkpoint_folder(spool, owner)});
    } catch (const std::exception& fault) {
      post(checkpoint_answer{.error = fault.what()});
    }
  });
}

/// Each gets a new name, since the removal of one that was here before may still be under way.
void arrival::on_checkpoint_folder(const checkpoint_answer& made) {
  if (!made.error.empty()) return end(made.error);
  const auto cluster = static_cast<int>(parcel_.cluster_ad.integer(attr::cluster_id).value());
  process::output_placement placement{.folder = made.folder};
  for (const auto& [place, name] : checkpoints_in(parcel_)) {
    classad::ad& job = parcel_.jobs[place];
    const job_id id{cluster, static_cast<int>(job.integer(attr::proc_id).value())};
    const std::string& renamed = checkpoints_.emplace_back(new_checkpoint_name(id, world().random()));
    job.set(checkpoint_name_attribute, renamed);
    placement.selection.names.push_back(name);
    placement.remaps.push_back({name, made.folder + '/' + renamed});
  }
  fetching_ = true;
  has_last_chunk_ = false;
  chunks_pulled_ = 0;
  lane_ = file_lane(services_->host, owner_, world());
  lane_.send(process::open_outputs{std::move(placement)});
}

void arrival::on_chunk(spool_chunk& chunk) {
  if (!fetching_ || has_last_chunk_ || sender() != courier_) return;
  if (chunk.failed) return end(chunk.failed.text);
  has_last_chunk_ = chunk.part.last;
  lane_.send(process::write_chunk{std::move(chunk.part)});
}

void arrival::on_lane(const lane_reply& mail) {
  if (!lane_.take(mail)) return;
  if (mail.reply.helper_lost) return give_no_verdict();
  if (mail.reply.failed || !fetching_) return end(mail.reply.failed.text);
  if (!has_last_chunk_) return send(courier_, pull_spool{chunks_pulled_++, !checkpoints_.empty()});
  fetching_ = false;
  checkpoints_.empty() ? prepare_for_checkpoints() : check_paths();
}

void arrival::check_paths() {
  lane_ = file_lane(services_->host, owner_, world());
  lane_.send(process::check_paths{paths_needed_by(parcel_)});
}

void arrival::end(std::string objection) {
  send(local(names::server), parcel_unpacked{courier_, std::move(parcel_), std::move(objection)});
  if (!checkpoints_.empty()) send(local(names::server), review_checkpoints{owner_, std::move(checkpoints_)});
  world().quit();
}

}  // namespace troupe::actors::queue
