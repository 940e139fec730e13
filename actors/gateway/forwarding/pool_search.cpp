#include "actors/gateway/forwarding/pool_search.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/classad/json.hpp"

namespace troupe::actors::gateway {
namespace {

using tally_step = std::function<void(conversation&, const id_tally&)>;

net::request page_request(job_source source, const pool_query& query, std::optional<std::uint64_t> after) {
  std::string ids;
  for (const id_pattern& id : query.ids) ids += id_text(id) + ',';
  return {.path = source == job_source::queue ? "/v1/jobs" : "/v1/history",
          .query = {{"ids", std::move(ids)},
                    {"constraint", query.constraint},
                    {"projection", query.projection},
                    {"limit", std::to_string(query.limit)},
                    {"after", after ? std::to_string(*after) : ""}},
          .headers = {},
          .body = {}};
}

server_page read_page(const pool_server& from, const std::string& body) {
  const classad::ad reply = classad::parse_json_ad(body);
  server_page page{from, classad::nested_ads(reply, "jobs")};
  if (const auto next = reply.string("next")) page.next = std::stoull(*next);
  page.shared = shared_clusters_in(reply);
  return page;
}

void gather_round(conversation& talk, const shared_canvass& asked, const pool_query& query,
                  std::optional<std::uint64_t> after, const std::shared_ptr<queue_merger>& merger,
                  const std::function<void(conversation&, queue_merger&)>& next) {
  read_pages(talk, asked, job_source::queue, query, same_place(*asked, after),
             [=](conversation& self, const std::vector<server_page>& pages) {
               merger->add_round(pages);
               if (merger->needs_round()) return gather_round(self, asked, query, after, merger, next);
               next(self, *merger);
             });
}

/// The queues first: a job that leaves one meanwhile is then found in history.
void take_tally(conversation& talk, const shared_canvass& asked, const std::shared_ptr<id_tally>& tally,
                job_source source, const history_places& places, const tally_step& next) {
  if (tally->open().empty() || (places.empty() && source == job_source::history)) return next(talk, *tally);
  if (places.empty()) return take_tally(talk, asked, tally, job_source::history, same_place(*asked), next);
  constexpr std::size_t jobs_at_a_time = 500;
  read_pages(talk, asked, source, {tally->open(), jobs_at_a_time}, places,
             [=](conversation& self, const std::vector<server_page>& pages) {
               history_places further;
               for (const server_page& page : pages) {
                 tally->note(page);
                 if (page.next) further[page.from.node] = page.next;
               }
               take_tally(self, asked, tally, source, further, next);
             });
}

void take_tally(conversation& talk, const shared_canvass& asked, const std::vector<id_pattern>& ids,
                const tally_step& next) {
  take_tally(talk, asked, std::make_shared<id_tally>(ids), job_source::queue, same_place(*asked), next);
}

shared_canvass own_canvass(const conversation& talk) {
  return std::make_shared<canvass>(canvass{{own_server(talk)}});
}

void find_one(conversation& talk, const shared_canvass& asked, id_pattern id,
              const std::function<void(conversation&, const std::optional<located_job>&)>& next) {
  gather_queue(talk, asked, {{id}}, {}, [=](conversation& self, const queue_merger& queued) {
    if (!queued.jobs.empty()) return next(self, queued.jobs.begin()->second);
    read_pages(self, asked, job_source::history, {{id}}, same_place(*asked),
               [next](conversation& resumed, const std::vector<server_page>& pages) {
                 const std::vector<std::size_t> shares = newest_shares(pages, 1);
                 for (std::size_t i = 0; i < pages.size(); ++i) {
                   if (shares[i] > 0) return next(resumed, located_job{pages[i].jobs.front(), pages[i].from});
                 }
                 next(resumed, std::nullopt);
               });
  });
}

}  // namespace

void canvass::give_up_on(const pool_server& server, const net::response& answer) {
  const bool is_silent = answer.status == 502 || answer.status == 504;
  missing.push_back({server.name, is_silent ? error_in(answer)
                                            : fmt::format("the queue server {} refuses: {}", server.name,
                                                          error_in(answer))});
  std::erase_if(servers, [node = server.node](const pool_server& each) { return each.node == node; });
}

void start_canvass(conversation& talk, std::function<void(conversation&, const shared_canvass&)> next) {
  with_servers(talk, [next = std::move(next)](conversation& self, servers_found& found) {
    const auto asked = std::make_shared<canvass>(canvass{std::move(found.servers)});
    if (!found.is_complete) asked->missing.push_back({"", manager_is_away});
    next(self, asked);
  });
}

history_places same_place(const canvass& asked, std::optional<std::uint64_t> after) {
  history_places places;
  for (const pool_server& each : asked.servers) places[each.node] = after;
  return places;
}

void read_pages(conversation& talk, const shared_canvass& asked, job_source source, const pool_query& query,
                const history_places& places,
                std::function<void(conversation&, std::vector<server_page>&)> next) {
  const std::string own_node = own_server(talk).node;
  std::vector<pool_server> servers;
  std::vector<server_call> calls;
  for (const pool_server& each : asked->servers) {
    const auto place = places.find(each.node);
    if (place == places.end()) continue;
    servers.push_back(each);
    calls.push_back({each, page_request(source, query, place->second)});
    if (each.node == own_node) calls.back().request.query["owners"] = query.owners;
  }
  ask_servers(talk, std::move(calls),
              [asked, servers = std::move(servers), next = std::move(next)](
                  conversation& self, const std::vector<net::response>& answers) {
                std::vector<server_page> pages;
                for (std::size_t i = 0; i < answers.size(); ++i) {
                  if (answers[i].status == 200) {
                    pages.push_back(read_page(servers[i], answers[i].body));
                  } else {
                    asked->give_up_on(servers[i], answers[i]);
                  }
                }
                next(self, pages);
              });
}

void gather_queue(conversation& talk, const shared_canvass& asked, const pool_query& query,
                  std::optional<std::uint64_t> after,
                  const std::function<void(conversation&, queue_merger&)>& next) {
  gather_round(talk, asked, query, after, std::make_shared<queue_merger>(query.ids, query.limit), next);
}

void check_all_here(conversation& talk, const std::vector<id_pattern>& ids, const server_page& page,
                    std::function<void(conversation&, bool)> next) {
  id_tally shown(ids);
  shown.note(page);
  const std::vector<id_pattern>& rest = shown.open();
  if (std::ranges::any_of(rest, [&](const id_pattern& id) { return page.shared.contains(id.cluster); }))
    return next(talk, false);
  // A job that has come since the page is not in it, so only a cluster that has never moved settles the
  // matter.
  take_tally(talk, own_canvass(talk), rest,
             [rest, next = std::move(next)](conversation& self, const id_tally& known) {
               next(self, std::ranges::all_of(
                              rest, [&](const id_pattern& id) { return known.is_whole(id.cluster); }));
             });
}

void excuse_missing(conversation& talk, const shared_canvass& asked, const std::vector<id_pattern>& ids,
                    const conversation::step& next) {
  if (asked->missing.empty()) return next(talk);
  take_tally(talk, asked, ids, [asked, next](conversation& self, const id_tally& known) {
    if (known.open().empty()) asked->missing.clear();
    next(self);
  });
}

void locate_job(conversation& talk, id_pattern id,
                std::function<void(conversation&, const std::optional<pool_server>&)> next) {
  const auto ask_all = [id, next](conversation& self, const shared_canvass& asked) {
    find_one(self, asked, id, [=](conversation& resumed, const std::optional<located_job>& found) {
      if (found) return next(resumed, found->at);
      excuse_missing(resumed, asked, {id}, [=](conversation& excused) {
        if (!asked->missing.empty()) return excused.reply(missing_reply(asked->missing));
        next(excused, std::nullopt);
      });
    });
  };
  find_one(talk, own_canvass(talk), id,
           [ask_all, next = std::move(next)](conversation& self, const std::optional<located_job>& found) {
             if (found && !destination_of(found->ad)) return next(self, found->at);
             start_canvass(self, ask_all);
           });
}

}  // namespace troupe::actors::gateway
