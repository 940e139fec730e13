#include "actors/queue/server/intake.hpp"

#include "actors/protocol/attributes.hpp"
#include "actors/queue/job/work_limits.hpp"
#include "actors/queue/server/admission.hpp"
#include "actors/queue/state/keys.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::queue {

void intake::start() {
  if (services_->settings.site->reads_cluster_id && !request_.reserved_cluster)
    return send(local(names::server), reserve_cluster{request_.by});
  on_check_more({});
}

void intake::on_reserved(const cluster_reserved& reserved) {
  request_.reserved_cluster = reserved.cluster;
  on_check_more({});
}

void intake::on_check_more(const check_more&) {
  const queue_settings& settings = services_->settings;
  try {
    if (!screening_) {
      complete(request_, settings, unix_time());
      if (settings.site->screens_jobs())
        screening_.emplace(*settings.site, request_, server_ad_, unix_time());
    }
    if (screening_ && !screening_->advance()) return send(world().self(), check_more{});
    if (screening_ && !screening_->warning().empty()) built_.warnings.push_back(screening_->warning());
    admitted result = admit(request_, settings, unix_time());
    if (result.warning) built_.warnings.push_back(std::move(*result.warning));
    lane_ = file_lane(services_->host, request_.by.user, world());
    lane_.send(process::check_paths{std::move(result.checks)});
  } catch (const input_error& fault) {
    on_refusal({refusal::kind::invalid, fault.what()});
  }
}

bool intake::receive(const message& content) {
  return dispatch(content, this, &intake::on_checked, &intake::on_number, &intake::on_staged,
                  &intake::on_refusal, &intake::on_reserved, &intake::on_check_more);
}

void intake::on_checked(const lane_reply& mail) {
  lane_ = {};
  if (const process::failure& failed = mail.reply.failed) {
    return on_refusal(
        {mail.reply.helper_lost ? refusal::kind::unavailable : refusal::kind::invalid, failed.text});
  }
  send(local(names::server), allocate_cluster{request_.by.user, request_.reserved_cluster});
}

void intake::on_number(const cluster_number& number) {
  request_.cluster_ad.set(attr::cluster_id, number.id);
  built_.added.shared = make_cluster(number.serial, std::move(request_.cluster_ad));
  built_.added.idempotency_key = request_.idempotency_key;
  on_staged({first_rows});
}

void intake::on_staged(const rows_staged& staged) {
  stage_rows batch{{built_.added.shared->serial, request_.by.user}};
  const std::size_t end = std::min(next_proc_ + staged.next_rows, request_.jobs.size());
  const classad::step_limit limit(attribute_steps);
  const classad::work_meter work;
  while (next_proc_ < end && work.steps() < batch_steps) add_row(batch.part);
  logs_.clear();
  if (next_proc_ == request_.jobs.size()) {
    batch.whole = std::move(built_);
    world().quit();
  }
  send(local(names::server), std::move(batch));
}

void intake::add_row(cluster_part& part) {
  classad::ad& differences = request_.jobs[next_proc_];
  differences.set(attr::proc_id, next_proc_++);
  auto row = std::make_shared<const job>(make_job(built_.added.shared, std::move(differences)));
  part.rows.put(keys::job(part.serial, row->proc), job_record(*row));
  note_submit_event(*row, part);
  if (row->runnable()) built_.runnable[submitter_of(*row)].push_back({row, true});
  built_.added.rows.put(std::move(row));
}

void intake::note_submit_event(const job& row, cluster_part& part) {
  static const classad::name log_notes{"SubmitEventNotes"};
  static const classad::name user_notes{"SubmitEventUserNotes"};
  const std::string path = log_path(row.ad);
  if (path.empty()) return;
  built_.has_logs = true;
  auto& texts = part.log_texts;
  const auto [entry, is_new] = logs_.try_emplace(path);
  if (is_new || texts[entry->second].second.size() >= log_piece_bytes) {
    entry->second = texts.size();
    texts.emplace_back(path, "");
  }
  eventlog::append_event(
      texts[entry->second].second, row.id(), row.ad.integer(attr::q_date).value(),
      eventlog::submitted{services_->settings.node.contact, row.ad.string(log_notes).value_or(""),
                          row.ad.string(user_notes).value_or(""), screening_ ? screening_->warning() : ""});
}

void intake::on_refusal(const refusal& refused) {
  send(local(names::server), refused);
  world().quit();
}

}  // namespace troupe::actors::queue
