#include "actors/queue/server/reader.hpp"

#include <fmt/format.h>

#include "actors/protocol/mirror_messages.hpp"
#include "actors/queue/state/mirror_paging.hpp"

namespace troupe::actors::queue {

void reader::start() {
  send(local(names::mirror), feed_moved{newest_seq_});
}

bool reader::receive(const message& content) {
  return dispatch(content, this, &reader::on_block, &reader::on_jobs, &reader::on_feed, &reader::on_result,
                  &reader::on_oldest, &reader::on_follow, &reader::on_lineage, &reader::on_mirror_page);
}

void reader::on_jobs(job_query& request) {
  const std::int64_t time = unix_time();
  if (request.query.source == job_source::queue && !request.query.constraint) {
    return answer(request.asker, page_of(request.slice, request.query, time));
  }
  const auto asked = std::make_shared<const job_query>(std::move(request));
  answer_from_store(asked->asker, [asked, time](const store::snapshot& stored) {
    return asked->query.source == job_source::queue ? page_of(asked->slice, asked->query, time)
                                                    : search_history(stored, asked->query, time);
  });
}

void reader::on_feed(feed_query& request) {
  const auto [after, limit] = request.query;
  if (!after) return answer(request.asker, feed_page{.position = newest_seq_});
  if (*after > newest_seq_) {
    return answer(request.asker,
                  refusal{refusal::kind::invalid,
                          fmt::format("There is no event {}: the newest is {}", *after, newest_seq_)});
  }
  if (*after < newest_seq_) {
    return answer_from_store(request.asker,
                             [query = request.query, newest = newest_seq_](const store::snapshot& stored) {
                               return read_stored_feed(stored, *query.after, newest, query.limit);
                             });
  }
  waiting_.push_back({std::move(request), now() + longest_wait});
  world().wake_at(waiting_.front().until);
}

void reader::on_block(const feed_block& block) {
  for (const auto& [request, until] : std::exchange(waiting_, {})) {
    feed_page page{.position = newest_seq_};
    block.fill(page, request.query.limit);
    answer(request.asker, std::move(page));
  }
  newest_seq_ = block.last_seq();
  if (mirrored_) send(local(names::mirror), feed_moved{newest_seq_});
}

void reader::wake() {
  for (; !waiting_.empty() && waiting_.front().until <= now(); waiting_.pop_front()) {
    answer(waiting_.front().request.asker, feed_page{.position = newest_seq_});
  }
  if (!waiting_.empty()) world().wake_at(waiting_.front().until);
}

void reader::on_oldest(const find_oldest_events& request) {
  answer_from_store(asker(), [request](const store::snapshot& stored) {
    return oldest_feed_blocks(stored, request.bytes);
  });
}

void reader::on_follow(const follow_store&) {
  mirrored_ = true;
  send(sender(), feed_moved{newest_seq_});
  answer_from_store({world().self()}, lineage::read);
}

void reader::on_lineage(lineage& lives) {
  lives.begin_life(world().random(), seq_at_start_);
  // After a failed commit all later ones fail too, and the server ends the node.
  store_.commit(lives.as_changes(),
                [post = world().own_mailbox(), to = local(names::mirror)](const std::string& error) {
                  if (error.empty()) post(task_result{{to}, store_followed{}});
                });
}

void reader::on_mirror_page(read_mirror_page& request) {
  answer_from_store(asker(),
                    [request = std::move(request), time = unix_time()](const store::snapshot& stored) {
                      return next_mirror_page(stored, request, time);
                    });
}

void reader::answer_from_store(requester asker, std::function<message(const store::snapshot&)> task) {
  store_.read([post = world().own_mailbox(), asker = std::move(asker),
               task = std::move(task)](const store::snapshot& stored) {
    try {
      post(task_result{asker, task(stored)});
    } catch (const std::exception& fault) {
      post(task_result{asker, refusal{refusal::kind::unavailable, fault.what()}});
    }
  });
}

void reader::on_result(task_result& result) {
  if (const auto* refused = result.content.get<refusal>())
    world().log("Cannot read the store: " + refused->cause);
  answer(result.asker, std::move(result.content));
}

}  // namespace troupe::actors::queue
