#include "actors/queue/policy/letter.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/job/outcome.hpp"
#include "actors/queue/policy/site_policy.hpp"
#include "runtime/classad/work.hpp"
#include "runtime/config/syntax.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::queue {

namespace {

const classad::name job_notification{"JobNotification"};
const classad::name notify_user{"NotifyUser"};

/// HTCondor's numbers.
enum class notification : std::uint8_t { never, always, complete, error, start };

constexpr std::size_t most_recipients = 10;
constexpr std::size_t most_listed_attributes = 50;
constexpr std::int64_t steps_for_a_letter = 20'000;

/// The server asks this, so it evaluates nothing.
std::optional<std::int64_t> literal_integer(const classad::ad& job, const classad::name& name) {
  const classad::expr* found = job.find(name);
  return found && found->literal() ? found->literal()->as_integer() : std::nullopt;
}

notification notification_of(const classad::ad& job) {
  const std::int64_t number = literal_integer(job, job_notification).value_or(0);
  return number > 0 && number <= static_cast<int>(notification::start) ? static_cast<notification>(number)
                                                                       : notification::never;
}

std::vector<std::string> recipients_of(const job& row, const std::string& domain) {
  if (const auto fault = fault_in_recipients(row.ad)) throw input_error(*fault);
  std::vector<std::string> addresses = split_list(row.ad.string(notify_user).value_or(""));
  if (addresses.empty()) {
    if (!is_mail_address(row.cluster->owner)) throw input_error("the owner's name is no mail address");
    addresses.push_back(row.cluster->owner);
  }
  for (std::string& address : addresses) {
    if (address.find('@') == std::string::npos) address.append("@").append(domain);
  }
  return addresses;
}

std::string news_of(const feed_event& event) {
  if (event.kind == event_kind::started) return "has started";
  if (event.kind == event_kind::held) return "is held";
  return fmt::format("{} {}", event.by_signal ? "was killed by signal" : "has exited with code", event.code);
}

/// Some mail programs obey a line that begins with a tilde or a dot, so no user's text begins a line.
void add_fact(std::string& body, std::string_view label, std::string_view text) {
  if (!text.empty()) body += fmt::format("  {:<12}{:.500}\n", label, one_line(text));
}

std::string body_of(const job& row, const feed_event& event, std::string_view server) {
  const classad::ad& ad = row.ad;
  const auto text = [&](const classad::name& name) { return ad.string(name).value_or(""); };
  const auto date = [](std::int64_t time) { return fmt::format("{:%F %T} UTC", fmt::gmtime(time)); };
  std::string body =
      fmt::format("Job {} of {} {}.\n\n", to_string(row.id()), one_line(server), news_of(event));
  add_fact(body, "Reason", event.reason);
  add_fact(body, "Batch", text("JobBatchName"));
  add_fact(body, "Command", text(attr::cmd));
  add_fact(body, "Arguments", ad.contains("Arguments") ? text("Arguments") : text("Args"));
  add_fact(body, "Folder", text(attr::iwd));
  add_fact(body, "Machine", text(row.attempt ? attr::remote_host : attr::last_remote_host));
  add_fact(body, "Submitted", date(ad.integer(attr::q_date).value_or(0)));
  add_fact(body, "This event", date(event.time));
  if (event.kind == event_kind::terminated) {
    const auto whole = [&](const classad::name& name) { return ad.real(name).value_or(0); };
    add_fact(body, "Run time", fmt::format("{:.0f} s", whole(attr::remote_wall_clock_time)));
    add_fact(body, "CPU time",
             fmt::format("{:.0f} s",
                         whole(attr::cumulative_remote_user_cpu) + whole(attr::cumulative_remote_sys_cpu)));
    add_fact(body, "Memory", fmt::format("{:.0f} MiB", whole(attr::memory_usage)));
  }
  std::vector<std::string> listed = split_list(text("EmailAttributes"));
  listed.resize(std::min(listed.size(), most_listed_attributes));
  if (!listed.empty()) body += '\n';
  for (const std::string& name : listed) {
    const classad::expr* found = ad.find(name);
    add_fact(body, "", fmt::format("{} = {}", name, to_string(found ? *found : classad::expr())));
  }
  return body;
}

}  // namespace

bool is_mail_address(std::string_view text) {
  constexpr std::size_t longest = 254;
  const auto is_word = [](std::string_view part, std::string_view marks) {
    return !part.empty() && config::is_word_character(part.front()) && std::ranges::all_of(part, [&](char c) {
      return config::is_word_character(c) || marks.find(c) != std::string_view::npos;
    });
  };
  const std::size_t at = text.find('@');
  return text.size() <= longest && is_word(text.substr(0, at), ".+-") &&
         (at == std::string_view::npos || is_word(text.substr(at + 1), ".-"));
}

std::optional<std::string> fault_in_recipients(const classad::ad& job) {
  const classad::expr* given = job.find(notify_user);
  if (!given || *given == classad::expr()) return std::nullopt;
  const classad::value* literal = given->literal();
  if (literal && literal->type() == classad::value_type::string) {
    const std::vector<std::string> addresses = split_list(literal->text(), ", ");
    if (addresses.size() <= most_recipients && std::ranges::all_of(addresses, is_mail_address))
      return std::nullopt;
  }
  return fmt::format("notify_user must be up to {} plain addresses such as ada@example.org, not {:.200}",
                     most_recipients, to_string(*given));
}

bool asks_for_mail(const classad::ad& job) {
  return notification_of(job) != notification::never;
}

bool wants_mail_for(const job& row, const feed_event& event) {
  const notification asked = notification_of(row.ad);
  switch (event.kind) {
    case event_kind::started:
      return asked == notification::start && literal_integer(row.ad, attr::num_job_starts) == 1;
    case event_kind::held:
      return asked == notification::error &&
             literal_integer(row.ad, attr::hold_reason_code) != static_cast<int>(hold_code::user_request);
    case event_kind::terminated:
      if (asked != notification::error)
        return asked == notification::always || asked == notification::complete;
      return event.by_signal || event.code != literal_integer(row.ad, attr::success_exit_code).value_or(0);
    default:
      return false;
  }
}

letter write_letter(const job& row, const feed_event& event, const mail_settings& mail,
                    std::string_view server) {
  const std::vector<std::string> recipients = recipients_of(row, mail.domain);
  const std::string subject = fmt::format("[Troupe] Job {} {}", to_string(row.id()), news_of(event));
  letter made{{mail.program}, {}};
  if (mail.is_sendmail) {
    made.command.emplace_back("-i");
    if (!mail.sender.empty()) made.input = fmt::format("From: {}\n", mail.sender);
    made.input += fmt::format(
        "To: {}\nSubject: {}\nAuto-Submitted: auto-generated\nMIME-Version: 1.0\n"
        "Content-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n\n",
        fmt::join(recipients, ",\n "), subject);
  } else {
    made.command.insert(made.command.end(), {"-s", subject});
    if (!mail.sender.empty()) made.command.insert(made.command.end(), {"-r", mail.sender});
  }
  made.command.insert(made.command.end(), recipients.begin(), recipients.end());
  const classad::work_allowance allowance(steps_for_a_letter);
  made.input += body_of(row, event, server);
  if (!mail.signature.empty()) made.input += fmt::format("\n-- \n{}\n", mail.signature);
  return made;
}

}  // namespace troupe::actors::queue
