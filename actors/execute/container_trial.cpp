#include "actors/execute/container_trial.hpp"

#include <fmt/format.h>

#include "runtime/classad/forms.hpp"
#include "runtime/process/paths.hpp"
#include "runtime/submit/container_request.hpp"
#include "runtime/system/overloaded.hpp"

namespace troupe::actors::execute {

namespace {

constexpr int trial_patience_s = 120;

/// Beside the sandbox, which is emptied for each step. Without the file, the steps that need it fail.
constexpr const char* make_images_script =
    R"("$0" --version || exit; cd .. && mkdir trial || exit; "$0" build trial.sif trial >/dev/null 2>&1; exit 0)";

}  // namespace

void container_trial::start() {
  const auto& slot_uids = settings_->launch.slot_uids;
  keeper_ = host_.open_keeper(
      slot_uids ? process::job_account_name("nobody", *slot_uids) : "", settings_->execute_folder,
      [post = world().own_mailbox()](process::keeper_event event) { post(std::move(event)); });
  keeper_->send(process::renew_lease{std::int64_t{1000} * trial_patience_s, /*counts_sleep=*/false});
  begin_step(step::make_images);
}

bool container_trial::receive(const message& content) {
  return dispatch(content, this, &container_trial::on_keeper);
}

void container_trial::begin_step(step next) {
  step_ = next;
  const std::string& runtime = settings_->launch.containers.runtime;
  process::run_job order{.attempt = static_cast<std::uint64_t>(next), .executable = "/bin/true"};
  if (next == step::make_images) {
    const std::string sandbox(process::sandbox_marker);
    order.executable = "/bin/sh";
    order.arguments = {"sh", "-c", make_images_script, runtime};
    order.environment = {fmt::format("PATH={}:/usr/local/bin:/usr/bin:/bin", process::folder_of(runtime)),
                         "HOME=" + sandbox, "TMPDIR=" + sandbox, "APPTAINER_CONFIGDIR=" + sandbox};
    order.output = order.error = "said";
    order.stream_output = true;
  } else {
    order.container = {.runtime = runtime,
                       .image = next == step::run_folder ? "../trial" : "../trial.sif",
                       .binds = {"/usr", "/bin", "/lib", "/lib64"},
                       .unpacks = next == step::unpack_file,
                       .patience_s = trial_patience_s};
  }
  keeper_->send(std::move(order));
}

void container_trial::on_keeper(process::keeper_event& event) {
  std::visit(overloaded{
                 [&](const process::streamed_output& part) {
                   version_ = (version_ + part.bytes).substr(0, 500);
                   keeper_->send(process::stream_taken{});
                 },
                 [&](const process::start_failed& failed) { end_step(failed.cause.text); },
                 [&](const process::job_ended& ended) {
                   if (ended.lease_expired)
                     return end_step(fmt::format("it took over {} s", trial_patience_s));
                   if (ended.code == 0) return end_step("");
                   end_step(step_ == step::make_images && !version_.empty()
                                ? one_line(trim(version_))
                                : fmt::format("it ended with status {}", ended.code));
                 },
                 [&](const process::keeper_lost& lost) { conclude(lost.cause); },
                 [](const auto&) {},
             },
             event);
}

void container_trial::end_step(const std::string& trouble) {
  const bool goes_on =
      step_ < step::mount_file ? trouble.empty() : step_ == step::mount_file && !trouble.empty();
  if (goes_on) return begin_step(static_cast<step>(static_cast<int>(step_) + 1));
  conclude(trouble);
}

void container_trial::conclude(const std::string& trouble) {
  machine_settings tried = *settings_;
  container_settings& containers = tried.launch.containers;
  containers.awaits_trial = false;
  containers.works = step_ >= step::mount_file;
  containers.unpacks = step_ == step::unpack_file;

  classad::ad shown = *tried.ad;
  shown.erase(submit::container_trial_pending);
  for (const char* ability : {"HasSingularity", "HasContainer", "HasSandboxImage"})
    shown.set(ability, containers.works);
  for (const char* ability : {"HasSIF", "HasDockerURL", "HasDocker"}) shown.set(ability, trouble.empty());
  if (containers.works) shown.set("SingularityVersion", one_line(trim(version_)));
  if (trouble.empty()) {
    shown.set("SingularityUnpacksImages", containers.unpacks);
    world().log(fmt::format("Containers run under {}", containers.runtime));
  } else {
    shown.set("SingularityOfflineReason", trouble);
    world().log(fmt::format("{} failed its trial{}: {}", containers.runtime,
                            containers.works ? " with a SIF file" : "", trouble));
  }
  tried.ad_text.clear();
  classad::append_long(tried.ad_text, shown, classad::order::any);
  tried.ad = share(std::move(shown));
  send(machine_, containers_tried{std::make_shared<const machine_settings>(std::move(tried))});
  keeper_.reset();
  world().quit();
}

}  // namespace troupe::actors::execute
