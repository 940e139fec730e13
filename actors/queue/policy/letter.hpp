#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "actors/queue/job/job.hpp"

// Which events a job's owner hears of by mail, and in what words.
namespace troupe::actors::queue {

struct mail_settings;

/// NAME or NAME@DOMAIN, in characters that mean nothing to a shell, a mail program or a header.
bool is_mail_address(std::string_view text);

/// Why the ad's NotifyUser will not do, if it has one.
std::optional<std::string> fault_in_recipients(const classad::ad& job);

bool asks_for_mail(const classad::ad& job);

/// `row` is the job just after the event.
bool wants_mail_for(const job& row, const feed_event& event);

struct letter {
  /// The command that sends it. Of a user's text it holds only checked addresses.
  std::vector<std::string> command;
  std::string input;
};

/// Throws input_error if the job has no sound address.
letter write_letter(const job& row, const feed_event& event, const mail_settings& mail,
                    std::string_view server);

}  // namespace troupe::actors::queue
