#include <fmt/format.h>

#include "actors/execute/machine.hpp"
#include "actors/protocol/attributes.hpp"

// A machine's ads, and its reports of them.
namespace troupe::actors::execute {

namespace {

/// A machine with many slots and short jobs would otherwise send a report for each job.
constexpr std::chrono::seconds report_spacing{1};

template <class Number>
Number at_least_none(Number amount) {
  return std::max(amount, Number{0});
}

classad::ad overlaid(classad::ad below, const classad::ad& above) {
  below.update(above);
  return below;
}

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

void machine::wake() {
  if (!settings_->collector) return;
  leave_if_unwanted();
  if (now() >= next_measurement_) {
    next_measurement_ = now() + report_interval;
    total_load_ = settings_->measure_load();
    jobs_load_ = 0;
    for (const auto& [claim, each] : slots_) jobs_load_ += each.activity.real("CondorLoadAvg").value_or(0);
    report_soon();
  } else if (!changed_.empty()) {
    report_when_spaced();
  }
  world().wake_at(next_measurement_);
}

void machine::on_slot_changed(slot_changed& change) {
  slots_.at(change.claim).activity = std::move(change.activity);
  if (!settings_->collector) return;
  changed_.insert(change.claim);
  if (change.report == urgency::now) report_soon();
  if (change.report == urgency::soon) report_when_spaced();
}

void machine::on_resend(const resend_report&) {
  reported_offer_.reset();
  gone_.clear();
  for (auto& [claim, each] : slots_) {
    each.reported.reset();
    changed_.insert(claim);
    settled_.push_back(claim);
  }
  report_soon();
}

/// Slots that are open keep the settings that they have.
void machine::on_tried(const containers_tried& tried) {
  settings_ = tried.settings;
  on_resend({});
}

void machine::on_peer_up(const peer_up& peer) {
  if (settings_->collector && peer.roles.contains(role::collector)) on_resend({});
}

void machine::report_soon() {
  if (settings_->collector && !std::exchange(report_queued_, true)) send(world().self(), send_report{});
}

void machine::report_when_spaced() {
  if (now() >= reported_at_ + report_spacing) return report_soon();
  world().wake_at(reported_at_ + report_spacing);
}

void machine::on_send_report(const send_report&) {
  report_queued_ = false;
  reported_at_ = now();
  const classad::ad offer = offer_ad();
  machine_report report{.number = ++reports_,
                        .complete = !reported_offer_,
                        .offer = change_between(reported_offer_.value_or(classad::ad{}), offer),
                        .slots_gone = std::exchange(gone_, {}),
                        .settled = std::exchange(settled_, {})};
  if (report.complete) report.common = *settings_->ad;
  reported_offer_ = offer;
  for (const claim_id claim : std::exchange(changed_, {})) {
    carved& open = slots_.at(claim);
    const classad::ad before = open.reported ? overlaid(open.ad, *open.reported) : classad::ad{};
    report.slots.emplace(claim, change_between(before, overlaid(open.ad, open.activity)));
    open.reported = open.activity;
  }
  send(*settings_->collector, std::move(report));
}

resources machine::room() const {
  resources left{at_least_none(free_.cpus), at_least_none(free_.memory_mib), at_least_none(free_.disk_kib),
                 free_.named};
  // A stray may be any of the devices, under another id.
  std::erase_if(left.named, [&](const allotment& each) {
    return std::ranges::find(strays_, each.resource, &allotment::resource) != strays_.end();
  });
  return left;
}

classad::ad machine::offer_ad() const {
  classad::ad offer(settings_->ad);
  describe_slot(offer, "slot1@" + settings_->name, settings_->total, entered_state_);
  settings_->stock.describe_slot(offer, settings_->total.named);
  set_resources(offer, room());
  offer.update({
      {"SlotType", "Partitionable"},
      {"PartitionableSlot", true},
      {"NumDynamicSlots", slots_.size()},
      {"State", "Unclaimed"},
      {"Activity", "Idle"},
      {"DaemonStartTime", started_},
      {"MyCurrentTime", unix_time()},
      {"LoadAvg", at_least_none(total_load_ - jobs_load_)},
      {"TotalLoadAvg", total_load_},
      {"TotalCondorLoadAvg", jobs_load_},
  });
  if (const auto& draining = estate_.draining) {
    offer.update({{"State", "Drained"},
                  {"Activity", slots_.empty() ? "Idle" : "Retiring"},
                  {"Draining", true},
                  {"DrainReason", draining->reason},
                  {"LastDrainStartTime", draining->since}});
  }
  if (now() < estate_.aside_until) offer.set("SetAsideReason", estate_.aside_cause);
  if (!cause_of_refusals().empty()) offer.set(attr::requirements, false);
  return offer;
}

classad::ad machine::slot_ad(int number, const resources& share, const request_claim& request) const {
  classad::ad shown(settings_->ad);
  const std::string name =
      settings_->collector ? fmt::format("slot1_{}@{}", number, settings_->name) : settings_->name;
  describe_slot(shown, name, share, unix_time());
  settings_->stock.describe_slot(shown, share.named);
  settings_->stock.describe_devices(shown, share.named);
  set_resources(shown, share);
  shown.update({
      {"SlotType", "Dynamic"},
      {"DynamicSlot", true},
      {"DSlotId", number},
      {"State", "Claimed"},
      {"Activity", "Busy"},
      {"RemoteOwner", request.submitter},
      {"RemoteUser", request.submitter},
      {"TroupeClaim", static_cast<std::int64_t>(request.claim)},
  });
  if (const auto client = request.request->string("TroupeClientMachine")) shown.set("ClientMachine", *client);
  static const classad::name limits{"ConcurrencyLimits"};
  if (const auto held = request.request->string(limits, &shown, unix_time())) shown.set(limits, *held);
  return shown;
}

}  // namespace troupe::actors::execute
