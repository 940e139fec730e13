#include "actors/execute/machine.hpp"

#include <fmt/format.h>

#include "actors/protocol/attributes.hpp"
#include "runtime/system/error.hpp"

namespace troupe::actors::execute {

namespace {

void describe_slot(classad::ad& shown, const std::string& name, const resources& size, std::int64_t since) {
  shown.update({
      {attr::name, name},
      {"TotalSlotCpus", size.cpus},
      {"TotalSlotMemory", size.memory_mib},
      {"TotalSlotDisk", static_cast<double>(size.disk_kib)},
      {"EnteredCurrentState", since},
      {"EnteredCurrentActivity", since},
  });
}

}  // namespace

void machine::start() {
  started_ = unix_time();
  wake();
}

bool machine::receive(const message& content) {
  return dispatch(content, this, &machine::on_claim, &machine::on_slot_closed, &machine::on_send_report,
                  &machine::on_slot_changed, &machine::on_resume, &machine::on_resend, &machine::on_stop,
                  &machine::on_set_aside);
}

void machine::wake() {
  report_soon();
  world().wake_at(now() + report_interval);
}

void machine::on_claim(const request_claim& request) {
  if (slots_.contains(request.claim)) return;
  if (settings_->collector) unsent_.settled.push_back(request.claim);
  report_soon();

  const classad::ad offer = offer_ad();
  if (stopping_) return send(sender(), claim_ended{"the machine is stopping"});
  auto portion = settings_->collector ? share_for(*request.request, offer, unix_time()) : settings_->total;
  if (!portion) return send(sender(), claim_ended{"the machine has no room for the job"});
  if (!classad::matches(*request.request, offer, unix_time())) {
    return send(sender(), claim_ended{"the job and the machine do not meet each other's requirements"});
  }

  const int number = take_slot_number();
  std::string account;
  try {
    account = job_account(request, number, settings_->launch);
  } catch (const input_error& fault) {
    spare_numbers_.insert(number);
    return send(sender(), claim_ended{fault.what()});
  }
  if (settings_->collector) free_ -= *portion;
  const shared_ad ad = share(slot_ad(number, *portion, request));
  auto rules = std::make_unique<slot>(slot::terms{request.claim, account, ad, sender(), world().self()},
                                      settings_, host_);
  slots_[request.claim] = {world().spawn(fmt::format("slot/{:x}", request.claim), std::move(rules)), number,
                           *portion, ad};
  changed_.insert(request.claim);
}

void machine::on_resume(const resume_claim& request) {
  if (const auto found = slots_.find(request.claim); found != slots_.end()) {
    send(found->second.where, request);
  } else {
    send(request.shadow, claim_ended{"the machine no longer has the claim"});
  }
}

void machine::on_slot_changed(const slot_changed& change) {
  slots_.at(change.claim).ad = change.ad;
  changed_.insert(change.claim);
  report_soon();
}

void machine::on_slot_closed(const slot_closed& closed) {
  const carved gone = std::move(slots_.extract(closed.claim).mapped());
  spare_numbers_.insert(gone.number);
  changed_.erase(closed.claim);
  if (settings_->collector) {
    free_ += gone.share;
    unsent_.slots_gone.push_back(gone.ad->string(attr::name).value_or(""));
    report_soon();
  }
  if (stopping_ && slots_.empty()) answer(*stopping_, role_stopped{});
}

void machine::on_resend(const resend_report&) {
  unsent_.complete = true;
  for (const auto& [claim, each] : slots_) changed_.insert(claim);
  report_soon();
}

void machine::on_set_aside(const set_aside& order) {
  world().log(fmt::format("Taking no new claims for {} minutes: {}", order.length / std::chrono::minutes(1),
                          order.cause));
  aside_until_ = now() + std::min<duration>(order.length, std::chrono::hours(1));
  aside_cause_ = order.cause;
  report_soon();
}

void machine::report_soon() {
  if (settings_->collector && !std::exchange(report_queued_, true)) send(world().self(), send_report{});
}

void machine::on_send_report(const send_report&) {
  report_queued_ = false;
  machine_report report = std::exchange(unsent_, {});
  report.number = ++reports_;
  report.offer = share(offer_ad());
  for (const claim_id claim : std::exchange(changed_, {})) report.slots.push_back(slots_.at(claim).ad);
  send(*settings_->collector, std::move(report));
}

void machine::on_stop(const stop_role&) {
  stopping_ = asker();
  report_soon();
  for (const auto& [claim, each] : slots_) send(each.where, stop_role{});
  if (slots_.empty()) answer(*stopping_, role_stopped{});
}

classad::ad machine::offer_ad() const {
  classad::ad offer(settings_->ad);
  describe_slot(offer, "slot1@" + settings_->name, settings_->total, started_);
  set_resources(offer, free_);
  offer.update({
      {"SlotType", "Partitionable"},
      {"PartitionableSlot", true},
      {"NumDynamicSlots", slots_.size()},
      {"State", "Unclaimed"},
      {"Activity", "Idle"},
      {"DaemonStartTime", started_},
      {"MyCurrentTime", unix_time()},
  });
  if (now() < aside_until_) offer.set("SetAsideReason", aside_cause_);
  if (stopping_ || now() < aside_until_) offer.set(attr::requirements, false);
  return offer;
}

classad::ad machine::slot_ad(int number, const resources& share, const request_claim& request) const {
  classad::ad shown(settings_->ad);
  const std::string name =
      settings_->collector ? fmt::format("slot1_{}@{}", number, settings_->name) : settings_->name;
  describe_slot(shown, name, share, unix_time());
  set_resources(shown, share);
  shown.update({
      {"SlotType", "Dynamic"},
      {"DynamicSlot", true},
      {"DSlotId", number},
      {"State", "Claimed"},
      {"Activity", "Busy"},
      {"RemoteOwner", request.submitter},
      {"TroupeClaim", static_cast<std::int64_t>(request.claim)},
      {"RemoteUser", request.submitter},
  });
  return shown;
}

/// The lowest that is free, so that names stay short.
int machine::take_slot_number() {
  if (spare_numbers_.empty()) return static_cast<int>(slots_.size()) + 1;
  return spare_numbers_.extract(spare_numbers_.begin()).value();
}

}  // namespace troupe::actors::execute
