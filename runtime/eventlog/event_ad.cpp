#include "runtime/eventlog/event_ad.hpp"

#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::eventlog {

namespace {

struct kind_names {
  int code;
  const char* type;
  /// The attributes for `host_of` and `reason_of`.
  const char* host;
  const char* reason;
};

constexpr kind_names kinds[] = {
    {submitted::code, "SubmitEvent", "SubmitHost", "LogNotes"},
    {executing::code, "ExecuteEvent", "ExecuteHost", nullptr},
    {evicted::code, "JobEvictedEvent", nullptr, nullptr},
    {terminated::code, "JobTerminatedEvent", nullptr, nullptr},
    {image_size::code, "JobImageSizeEvent", nullptr, nullptr},
    {shadow_exception::code, "ShadowExceptionEvent", nullptr, "Message"},
    {aborted::code, "JobAbortedEvent", nullptr, "Reason"},
    {held::code, "JobHeldEvent", nullptr, "HoldReason"},
    {released::code, "JobReleasedEvent", nullptr, "Reason"},
};

/// `#` stands for the value.
constexpr std::pair<std::string_view, const char*> line_forms[] = {
    {"#  -  Run Remote Usage", "RunRemoteUsage"},
    {"#  -  Run Local Usage", "RunLocalUsage"},
    {"#  -  Total Remote Usage", "TotalRemoteUsage"},
    {"#  -  Total Local Usage", "TotalLocalUsage"},
    {"#  -  Run Bytes Sent By Job", "SentBytes"},
    {"#  -  Run Bytes Received By Job", "ReceivedBytes"},
    {"#  -  Total Bytes Sent By Job", "TotalSentBytes"},
    {"#  -  Total Bytes Received By Job", "TotalReceivedBytes"},
    {"#  -  MemoryUsage of job (MB)", "MemoryUsage"},
    {"#  -  ResidentSetSize of job (KB)", "ResidentSetSize"},
    {"Image size of job updated: #", "Size"},
    {"(1) Normal termination (return value #)", "ReturnValue"},
    {"(0) Abnormal termination (signal #)", "TerminatedBySignal"},
    {"(1) Corefile in: #", "CoreFile"},
    {"SlotName: #", "SlotName"},
    {"Reason: #", "Reason"},
};

classad::expr cell_value(std::string_view text) {
  try {
    return classad::parse_expr(text, classad::syntax::old_style);
  } catch (const input_error&) {
    return text;
  }
}

void add_known_line(classad::ad& ad, std::string_view line) {
  for (const auto& [form, attribute] : line_forms) {
    const auto before = form.substr(0, form.find('#'));
    const auto after = form.substr(before.size() + 1);
    if (line.size() < form.size() || !line.starts_with(before) || !line.ends_with(after)) continue;
    const auto text = line.substr(before.size(), line.size() - before.size() - after.size());
    const auto number = to_integer(text);
    ad.set(attribute, number ? classad::expr(*number) : classad::expr(text));
  }
}

/// A cell may be blank, so each is found by where its heading ends.
void add_resource_row(classad::ad& ad, std::string_view heading, std::string_view row) {
  const auto words = split_list(row);
  const auto colon = row.find(':');
  if (colon == std::string_view::npos || heading.find(':') == std::string_view::npos) return;
  heading.remove_prefix(heading.find(':') + 1);
  row.remove_prefix(colon + 1);
  const std::string& name = words.front();
  for (const auto& [title, attribute] : {std::pair<std::string_view, std::string>{"Usage", name + "Usage"},
                                         {"Request", "Request" + name},
                                         {"Allocated", name}}) {
    if (heading.find(title) == std::string_view::npos) return;
    const auto width = heading.find(title) + title.size();
    if (const auto cell = trim(row.substr(0, width)); !cell.empty()) ad.set(attribute, cell_value(cell));
    heading.remove_prefix(width);
    row.remove_prefix(std::min(width, row.size()));
  }
}

void add_body(classad::ad& ad, const record& found) {
  std::string heading;
  for (const std::string& line : split_list(found.text, "\n")) {
    const auto words = split_list(line, " ");
    if (found.code == held::code && words.size() == 4 && words[0] == "Code") {
      ad.set("HoldReasonCode", cell_value(words[1]));
      ad.set("HoldReasonSubCode", cell_value(words[3]));
    } else if (found.code == executing::code && words.size() > 2 && words[1] == "=") {
      ad.set(words[0], cell_value(std::string_view(line).substr(line.find('=') + 1)));
    } else if (line.starts_with("Partitionable Resources")) {
      heading = line;
    } else if (!heading.empty() && !line.starts_with("Job ")) {
      add_resource_row(ad, heading, line);
    } else {
      add_known_line(ad, line);
    }
  }
  if (ad.contains("ReturnValue") || ad.contains("TerminatedBySignal")) {
    ad.set("TerminatedNormally", ad.contains("ReturnValue"));
  }
}

}  // namespace

classad::ad to_ad(const record& found, bool utc) {
  classad::ad ad{{"EventTypeNumber", found.code},
                 {"Cluster", found.job.cluster},
                 {"Proc", found.job.proc},
                 {"Subproc", 0},
                 {"EventTime", iso_time(found.when, utc)}};
  for (const kind_names& kind : kinds) {
    if (kind.code != found.code) continue;
    add_body(ad, found);
    ad.set("MyType", kind.type);
    if (kind.host) ad.set(kind.host, host_of(found));
    if (kind.reason && !reason_of(found).empty()) ad.set(kind.reason, reason_of(found));
  }
  return ad;
}

}  // namespace troupe::eventlog
