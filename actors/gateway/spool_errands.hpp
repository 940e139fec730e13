#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "actors/gateway/conversation.hpp"
#include "actors/gateway/job_lookup.hpp"
#include "runtime/process/files/spool_messages.hpp"

// The steps that the routes for files share. Each goes on on a worker, and none holds one while it waits.
namespace troupe::actors::gateway {

/// Puts a request to the file helper of `owner`. `next` must not throw.
void send_errand(const std::shared_ptr<backstage>& stage, const std::string& owner,
                 const process::spool_request& request, std::function<void(process::file_reply&)> next);

net::response failure_reply(const process::file_reply& reply);

/// A failure is the reply to the client.
template <class Request>
void ask_helper(conversation& talk, const std::string& owner, Request request,
                std::function<void(conversation&, typename Request::answer&)> next) {
  send_errand(talk.stage(), owner, std::move(request),
              [self = talk.shared_from_this(), next = std::move(next)](process::file_reply& reply) {
                if (reply.failed) return self->reply(failure_reply(reply));
                self->then(lane::quick, [next, bytes = std::move(reply.part.bytes)](conversation& resumed) {
                  auto answer = decode<typename Request::answer>(bytes);
                  next(resumed, answer);
                });
              });
}

/// As `conversation::ask`, but `next` gets a refusal too. It must not throw.
void ask_role(const std::shared_ptr<backstage>& stage, const address& role, message question,
              std::function<void(const message&)> next);

/// The names of the spools that the owner's jobs in the queue use, or the server's refusal.
using spool_names = std::variant<std::set<std::string>, refusal>;
void find_spools_in_use(const std::shared_ptr<backstage>& stage, const std::string& owner,
                        const std::function<void(const spool_names&)>& next);

/// Measures the caller's spools, which `next` gets in the order of their folders, and tells the book.
using measured_step = std::function<void(conversation&, const std::vector<std::string>& folders,
                                         const std::vector<process::spool_use>& uses)>;
void measure_own_spools(conversation& talk, const measured_step& next);

/// Counts `bytes` against the caller's quota and goes on, or replies 413 if there is no room for `needed`.
void charge_quota(conversation& talk, std::uint64_t bytes, std::uint64_t needed,
                  const conversation::step& next);

/// The folder of that spool. If there is none, it replies 404 and returns nothing.
std::string require_spool(conversation& talk, const std::string& owner, std::string_view name);

}  // namespace troupe::actors::gateway
