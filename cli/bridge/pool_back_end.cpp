#include "cli/bridge/pool_back_end.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>

#include "actors/protocol/attributes.hpp"
#include "cli/client/job_selection.hpp"
#include "cli/client/login.hpp"
#include "cli/client/reply.hpp"
#include "cli/spooling/download.hpp"
#include "cli/spooling/upload.hpp"
#include "cli/submission.hpp"
#include "runtime/classad/json.hpp"
#include "runtime/submit/job_paths.hpp"
#include "runtime/system/account.hpp"

namespace troupe::cli::other_pool {

namespace {

namespace attr = actors::attr;
using actors::grid_ending;
using actors::bridge::remote_job;
using actors::bridge::remote_state;

const classad::name ticket_attribute{"BridgeTicket"};

/// The job's policy, log and history stay with the job here, and its place in a workflow or group means
/// nothing there.
bool stays_here(const classad::name& attribute) {
  constexpr std::array<std::string_view, 17> prefixes{
      "Grid",          "Periodic",   "OnExit",     "TimerRemove", "UserLog",        "DAG",
      "AcctGroup",     "Accounting", "HoldReason", "LastHold",    "NumJob",         "NumHolds",
      "JobMaxRetries", "ExitCode",   "ExitSignal", "SpoolName",   "JobCurrentStart"};
  return std::ranges::any_of(prefixes,
                             [&](std::string_view each) { return istarts_with(attribute.text(), each); });
}

submit::submission as_submission(const remote_job& job) {
  submit::submission there;
  classad::ad& ad = there.cluster_ad;
  for (const auto& [name, content] : job.ad) {
    if (!stays_here(name)) ad.set(name, content);
  }
  // It waits in the queue for the bridge, so that one query shows every job, but not for ever.
  ad.update({{attr::job_universe, 5},
             {attr::job_status, 1},
             {attr::iwd, job.folder},
             {ticket_attribute, job.ticket},
             {attr::leave_job_in_queue, classad::parse_expr("time() - EnteredCurrentStatus < 30 * 86400")}});
  if (ad.integer("RequestGPUs").value_or(0) > 0) {
    ad.set("SubmittedRequirements", *ad.find(attr::requirements));
    ad.set(attr::requirements, classad::parse_expr("SubmittedRequirements && TARGET.GPUs >= RequestGPUs"));
  }
  there.jobs.emplace_back();
  return there;
}

std::string has_ticket(const remote_job& job) {
  return to_string(equals_text(ticket_attribute.text(), job.ticket));
}

remote_state state_of(const classad::ad& job) {
  constexpr std::array<const char*, 5> words{"IDLE", "RUNNING", "REMOVED", "COMPLETED", "HELD"};
  const std::int64_t status = std::clamp<std::int64_t>(required_integer(job, attr::job_status), 1, 5);
  const std::string host = job.string(attr::remote_host).value_or("");
  using enum remote_state::phase;
  // A job that was removed or held keeps its machine until its processes are gone.
  return {required_string(job, ticket_attribute),
          !host.empty() ? running
          : status == 1 ? waiting
                        : over,
          fmt::format("{}.{}", required_integer(job, attr::cluster_id), required_integer(job, attr::proc_id)),
          words.at(static_cast<std::size_t>(status - 1)),
          host.empty() ? job.string(attr::last_remote_host).value_or("") : host};
}

class pool_back_end : public actors::bridge::back_end {
public:
  explicit pool_back_end(std::string url) : url_(std::move(url)) {}

  remote_state start(const remote_job& job) override {
    std::filesystem::current_path(job.folder);
    return unless_down([&] {
      const auto post_once = [&](const submit::submission& cluster) {
        const classad::ad reply = body_of(gateway().fetch(
            {.method = "POST",
             .path = "/v1/jobs",
             .headers = {{"Idempotency-Key", job.ticket}},
             .body = fmt::format(R"({{"cluster_ad":{},"jobs":[{{}}]}})", to_json(cluster.cluster_ad))}));
        return submit_receipt{required_integer(reply, "cluster"), 1, {}};
      };
      const submit::submission there = as_submission(job);
      const submit_receipt receipt = spooling::needs_spool(there, gateway(), /*asked=*/false)
                                         ? spooling::post_spooled(there, gateway(), post_once)
                                         : post_once(there);
      return remote_state{job.ticket, remote_state::phase::waiting, fmt::format("{}.0", receipt.cluster),
                          "IDLE"};
    });
  }

  std::vector<remote_state> survey(std::span<const remote_job> jobs) override {
    std::map<std::string, std::string> unseen;
    for (const remote_job& job : jobs) unseen.emplace(job.ticket, job.id);
    std::vector<remote_state> states;
    const auto take = [&](const classad::ad& job) {
      if (unseen.erase(required_string(job, ticket_attribute)) > 0) states.push_back(state_of(job));
      return true;
    };
    job_query query{
        .owners = {gateway().node().user},
        .constraint = "isString(BridgeTicket)",
        .projection = {"BridgeTicket", "ClusterId", "ProcId", "JobStatus", "RemoteHost", "LastRemoteHost"}};
    gateway().queue(query, take);
    // Only its id finds a job that has moved to another server of that pool.
    query.owners.clear();
    for (const auto& [ticket, id] : unseen) {
      if (!id.empty()) query.ids.push_back(id);
    }
    if (!query.ids.empty()) gateway().queue(query, take);
    return states;
  }

  grid_ending collect(const remote_job& job) override {
    return unless_down([&] {
      const std::optional<classad::ad> there = find(job);
      const std::string status = there ? state_of(*there).status : "";
      const auto hold = [&](std::int64_t code, const classad::name& reason) {
        return grid_ending{grid_ending::kind::held, static_cast<int>(code),
                           one_line(fmt::format("Job {} at {} was {}: {}", job.id, url_, to_lower(status),
                                                there->string(reason).value_or("")))};
      };
      if (status == "HELD")
        return hold(there->integer(attr::hold_reason_code).value_or(0), attr::hold_reason);
      if (status == "REMOVED") return hold(0, attr::remove_reason);
      if (status != "COMPLETED")
        throw actors::bridge::no_result(
            fmt::format("The job has vanished from {}, where it was job {}", url_, job.id));
      fetch_outputs(job, *there);
      const bool by_signal = there->boolean(attr::exit_by_signal).value_or(false);
      return grid_ending{
          by_signal ? grid_ending::kind::signalled : grid_ending::kind::exited,
          static_cast<int>(required_integer(*there, by_signal ? attr::exit_signal : attr::exit_code))};
    });
  }

  void cancel(std::span<const remote_job> jobs) override {
    job_action removal{.verb = "remove", .reason = "its job in another pool was held or removed"};
    for (const remote_job& job : jobs) removal.select.push_back(selector_of(job));
    gateway().act(removal);
  }

  void forget(const remote_job& job) override {
    if (job.id.empty() && !login()) return;  // Held for the want of one.
    const std::optional<classad::ad> there = find(job);
    if (!there) return;
    if (there->integer(attr::job_status) != 4) cancel({&job, 1});
    gateway().act(
        {.verb = "edit", .select = {selector_of(job)}, .attributes = {{attr::leave_job_in_queue, false}}});
    if (const auto spool = there->string(submit::spool_attribute)) spooling::remove_spool(gateway(), *spool);
  }

private:
  std::optional<net::remote_server> login() const {
    const auto wanted = net::remote_server::at(url_);
    for (const std::filesystem::path& file : {bridge_login_file(wanted), login_file()}) {
      if (!std::filesystem::exists(file)) continue;
      net::remote_server saved = read_login(file);
      if (iequals(saved.url(), wanted.url())) return saved;
    }
    return std::nullopt;
  }

  client& gateway() {
    if (gateway_) return *gateway_;
    const auto server = login();
    if (!server)
      throw input_error(fmt::format("There is no login for {0}. Run 'troupe login --bridge {0}'", url_));
    return gateway_.emplace(endpoint{.patience = std::chrono::seconds(5), .remote = server});
  }

  /// A failure is the job's own only if the pool still answers.
  template <class Work>
  std::invoke_result_t<Work> unless_down(const Work& work) {
    client& there = gateway();
    try {
      return work();
    } catch (const std::exception& fault) {
      if (still_answers(there)) throw;
      throw actors::bridge::unavailable(fault.what());
    }
  }

  job_selector selector_of(const remote_job& job) { return {job.id, gateway().node().user, has_ticket(job)}; }

  std::optional<classad::ad> find(const remote_job& job) {
    job_query query{.constraint = has_ticket(job), .limit = 1};
    (job.id.empty() ? query.owners : query.ids) = {job.id.empty() ? gateway().node().user : job.id};
    std::optional<classad::ad> found;
    gateway().queue(query, [&](const classad::ad& ad) { return !(found = ad); });
    return found;
  }

  void fetch_outputs(const remote_job& job, classad::ad there) {
    if (!there.contains(submit::spool_attribute)) return;
    std::filesystem::current_path(job.folder);
    there.set(spooling::submit_folder_attribute, job.folder);
    spooling::spool_results results;
    results.add(there);
    if (!results.fetch(gateway()))
      throw input_error(fmt::format("The outputs of job {} at {} are gone, with its spool", job.id, url_));
  }

  std::string url_;
  std::optional<client> gateway_;
};

}  // namespace

}  // namespace troupe::cli::other_pool

namespace troupe::cli {

std::unique_ptr<actors::bridge::back_end> make_pool_back_end(std::string url) {
  ::setenv("HOME", home_folder(user_name(::geteuid())).c_str(), /*overwrite=*/0);
  return std::make_unique<other_pool::pool_back_end>(std::move(url));
}

}  // namespace troupe::cli
