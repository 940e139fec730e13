#include "actors/queue/policy/mailer.hpp"

#include <fmt/format.h>

#include "actors/queue/policy/letter.hpp"
#include "actors/queue/policy/site_policy.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::queue {

namespace {

/// A keeper ends a tree when its first process ends, and a mail program may leave the delivery to a child. So
/// the shell waits until the program's output is closed. It parses neither the command nor the message.
constexpr const char* delivery_script = R"(text=$TROUPE_MESSAGE; unset TROUPE_MESSAGE
said=$(printf %s "$text" | "$@" 2>&1); status=$?
printf %.500s "$said"; exit $status)";

/// Nothing while the program runs, and an empty text if it has succeeded.
std::optional<std::string> delivery_ending(const process::keeper_event& event) {
  if (const auto* failed = std::get_if<process::start_failed>(&event)) return failed->cause.text;
  if (const auto* lost = std::get_if<process::keeper_lost>(&event)) return lost->cause;
  const auto* ended = std::get_if<process::job_ended>(&event);
  if (!ended) return std::nullopt;
  if (ended->lease_expired) return fmt::format("the program ran for {} s", mailer::patience.count());
  if (ended->code == 0) return "";
  return fmt::format("the program ended with {} {}", ended->by_signal ? "signal" : "code", ended->code);
}

}  // namespace

bool mailer::receive(const message& content) {
  const bool known = dispatch(content, this, &mailer::on_due, &mailer::on_news, &mailer::on_stop);
  wake();
  return known;
}

void mailer::on_stop(const stop_role&) {
  stop_by_ = now() + parting_time;
}

void mailer::wake() {
  if (!stop_by_) return;
  if (!deliveries_.empty() && now() < *stop_by_) return world().wake_at(*stop_by_);
  for (const auto& [number, sending] : deliveries_) log_failure(sending.job, "the server is stopping");
  if (!waiting_.empty()) world().log("Dropping the mail that waits, since the server is stopping");
  stop_by_.reset();
  send(local(names::server), role_stopped{});
}

void mailer::on_due(mail_due& due) {
  const std::string owner = due.event.owner;
  if (waiting_.waiting_for(owner) < most_waiting_for_an_owner) {
    waiting_.add(owner, std::move(due));
  } else if (overflowed_.insert(owner).second) {
    world().log(fmt::format("Dropping mail for the jobs of {}, from {} on, while {} messages wait", owner,
                            to_string(due.event.job), most_waiting_for_an_owner));
  }
  start_deliveries();
}

void mailer::start_deliveries() {
  while (deliveries_.size() < most_at_once && !waiting_.empty()) {
    const mail_due due = waiting_.take();
    if (waiting_.waiting_for(due.event.owner) == 0) overflowed_.erase(due.event.owner);
    try {
      launch(due);
    } catch (const input_error& fault) {
      log_failure(due.event.job, fault.what());
    }
  }
}

void mailer::launch(const mail_due& due) {
  const queue_settings& settings = services_->settings;
  const letter made = write_letter(due.row, due.event, settings.site->mail, settings.name);
  const std::uint64_t number = ++launches_;
  const std::string sandbox(process::sandbox_marker);
  process::run_job order{.attempt = number,
                         .executable = "/bin/sh",
                         .arguments = {"sh", "-c", delivery_script, "troupe-mail"},
                         .environment = {"PATH=/usr/bin:/bin:/usr/sbin:/sbin", "LANG=C.UTF-8",
                                         "HOME=" + sandbox, "TROUPE_MESSAGE=" + made.input},
                         .output = sandbox + "/said",
                         .stream_output = true,
                         // No job has a cluster 0.
                         .job_ad = fmt::format("ClusterId = 0\nProcId = {}\n", number)};
  order.arguments.insert(order.arguments.end(), made.command.begin(), made.command.end());
  // Root has jobs only in a personal pool, whose folders no other account can enter.
  const bool is_root = due.event.owner == "root";
  auto keeper = services_->host.open_keeper(
      is_root ? "nobody" : due.event.owner, is_root ? "/tmp" : settings.execute_folder,
      [post = world().own_mailbox(), number](process::keeper_event event) {
        post(keeper_news{number, std::move(event)});
      });
  keeper->send(process::renew_lease{std::chrono::milliseconds(patience).count(), /*counts_sleep=*/false});
  keeper->send(std::move(order));
  deliveries_[number] = {due.event.job, std::move(keeper)};
}

void mailer::on_news(const keeper_news& news) {
  const auto found = deliveries_.find(news.number);
  if (found == deliveries_.end()) return;
  delivery& sending = found->second;
  if (const auto* piece = std::get_if<process::streamed_output>(&news.event)) {
    if (sending.said.empty()) sending.said = fmt::format(": {:.500}", one_line(piece->bytes));
    return sending.keeper->send(process::stream_taken{});
  }
  const std::optional<std::string> ending = delivery_ending(news.event);
  if (!ending) return;
  if (!ending->empty()) log_failure(sending.job, *ending + sending.said);
  deliveries_.erase(found);
  start_deliveries();
}

void mailer::log_failure(job_id job, std::string_view cause) {
  world().log(fmt::format("Cannot send mail for job {}: {}", to_string(job), cause));
}

}  // namespace troupe::actors::queue
