#include "actors/gateway/spool_errands.hpp"

#include <fmt/format.h>

#include <cerrno>

#include "actors/gateway/inquiry.hpp"
#include "actors/gateway/spool_book.hpp"
#include "runtime/process/host.hpp"
#include "runtime/submit/job_paths.hpp"

namespace troupe::actors::gateway {
namespace {

int status_of_errno(int number) {
  switch (number) {
    case ENOENT:
      return 404;
    case EACCES:
    case EPERM:
      return 403;
    case EISDIR:
    case ENOTDIR:
    case ELOOP:
    case ESPIPE:
      return 409;
    case ENAMETOOLONG:
      return 400;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return 413;
    default:
      return 500;
  }
}

void gather_spool_names(const std::shared_ptr<backstage>& stage, const find_jobs& search,
                        const std::shared_ptr<std::set<std::string>>& names,
                        const std::function<void(const spool_names&)>& next) {
  ask_role(stage, {.name = names::server}, search, [=](const message& answer) {
    if (const auto* refused = answer.get<refusal>()) return next(*refused);
    const jobs_found& page = *answer.get<jobs_found>();
    for (const auto& job : page.jobs) names->insert(job->string(submit::spool_attribute).value_or(""));
    if (!page.next) return next(*names);
    find_jobs further = search;
    further.after = page.next;
    gather_spool_names(stage, further, names, next);
  });
}

}  // namespace

void send_errand(const std::shared_ptr<backstage>& stage, const std::string& owner,
                 const process::spool_request& request, std::function<void(process::file_reply&)> next) {
  process::host* helpers = stage->spools().helpers();
  if (helpers == nullptr) {
    process::file_reply refused{.failed = {ENOENT, "this node keeps no users' files"}};
    return next(refused);
  }
  // The lane lives in its own callback until a worker has the reply.
  const auto kept = std::make_shared<std::shared_ptr<process::file_lane>>();
  const std::shared_ptr opened =
      helpers->open_lane(owner, [stage, kept, next = std::move(next)](process::file_reply reply) {
        stage->run(lane::quick, [kept, next, reply = std::move(reply)]() mutable {
          kept->reset();
          next(reply);
        });
      });
  *kept = opened;
  opened->send(process::to_errand(request));
}

net::response failure_reply(const process::file_reply& reply) {
  return net::error_response(reply.helper_lost ? 503 : status_of_errno(reply.failed.number),
                             reply.failed.text);
}

void ask_role(const std::shared_ptr<backstage>& stage, const address& role, message question,
              std::function<void(const message&)> next) {
  answer_slot slot([stage, next = std::move(next)](const message& answer) {
    stage->run(lane::quick, [next, answer] { next(answer); });
  });
  stage->tell_actor(inquiry{role, std::move(question), std::move(slot)});
}

void find_spools_in_use(const std::shared_ptr<backstage>& stage, const std::string& owner,
                        const std::function<void(const spool_names&)>& next) {
  const find_jobs search{.by = {owner},
                         .owners = {owner},
                         .constraint = classad::parse_expr("SpoolName =!= undefined"),
                         .limit = 10'000};
  gather_spool_names(stage, search, std::make_shared<std::set<std::string>>(), next);
}

void measure_own_spools(conversation& talk, const measured_step& next) {
  spool_book& book = talk.stage()->spools();
  const std::string& owner = talk.by().user;
  const std::uint64_t mark = book.mark(owner);
  const std::vector<std::string> folders = book.folders_of(owner);
  ask_helper(talk, owner, process::measure_spools{folders},
             [=, &book](conversation& resumed, const process::spools_measured& measured) {
               std::uint64_t bytes = 0;
               for (const process::spool_use& each : measured.uses) bytes += each.bytes;
               book.measured(owner, mark, bytes, spool_book::clock::now());
               if (measured.uses.size() != folders.size()) throw std::runtime_error("a measurement is amiss");
               next(resumed, folders, measured.uses);
             });
}

void charge_quota(conversation& talk, std::uint64_t bytes, std::uint64_t needed,
                  const conversation::step& next) {
  const auto charge = [=](conversation& self) {
    return self.stage()->spools().charge(self.by().user, bytes, needed, spool_book::clock::now());
  };
  if (charge(talk)) return next(talk);
  measure_own_spools(talk, [=](conversation& resumed, const auto& /*folders*/, const auto& /*uses*/) {
    if (charge(resumed)) return next(resumed);
    resumed.reply(net::error_response(
        413, fmt::format("{} more bytes would take the spools of {} past their quota of {} "
                         "(SPOOL_QUOTA_BYTES). 'troupe spools' lists and removes them",
                         needed, resumed.by().user, resumed.stage()->spools().quota())));
  });
}

std::string require_spool(conversation& talk, const std::string& owner, std::string_view name) {
  std::string folder = talk.stage()->spools().folder(owner, name);
  if (folder.empty()) {
    talk.reply(net::error_response(
        404, fmt::format("{} has no spool {:.100}; it may have been removed, or have expired", owner, name)));
  }
  return folder;
}

}  // namespace troupe::actors::gateway
