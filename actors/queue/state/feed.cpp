#include "actors/queue/state/feed.hpp"

#include "actors/queue/state/keys.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::queue {

namespace {

struct stored_run {
  std::int64_t time = 0;
  int cluster = 0;
  int proc = 0;
  int count = 0;
  std::string owner;
  std::uint8_t kind = 0;
  int code = 0;
  bool by_signal = false;
  std::string reason;
  std::uint64_t serial = 0;
  std::string machine;
  int cpus = 0;
  MSGPACK_DEFINE_MAP(time, cluster, proc, count, owner, kind, code, by_signal, reason, serial, machine, cpus)
};

struct stored_block {
  std::uint64_t first_seq = 0;
  std::vector<stored_run> runs;
  MSGPACK_DEFINE_MAP(first_seq, runs)
};

}  // namespace

void feed_block::add(const feed_event& first, int count) {
  if (!runs_.empty()) {
    auto& [last, length] = runs_.back();
    const auto rest = [](const feed_event& event) {
      return std::tie(event.job.cluster, event.kind, event.time, event.code, event.by_signal, event.reason,
                      event.owner, event.serial, event.machine, event.cpus);
    };
    if (first.job.proc == last.job.proc + length && rest(first) == rest(last)) {
      length += count;
      return;
    }
  }
  runs_.push_back({first, count});
}

std::uint64_t feed_block::last_seq() const {
  return runs_.back().first.seq + static_cast<std::uint64_t>(runs_.back().count) - 1;
}

void feed_block::fill(feed_page& page, std::size_t limit) const {
  for (const auto& [first, count] : runs_) {
    const std::uint64_t end = first.seq + static_cast<std::uint64_t>(count);
    while (page.position + 1 < end && page.events.size() < limit) {
      feed_event& event = page.events.emplace_back(first);
      event.seq = ++page.position;
      event.job.proc += static_cast<int>(event.seq - first.seq);
    }
  }
}

std::string feed_block::record() const {
  stored_block block{first_seq()};
  for (const auto& [event, count] : runs_) {
    block.runs.push_back({event.time, event.job.cluster, event.job.proc, count, event.owner,
                          static_cast<std::uint8_t>(event.kind), event.code, event.by_signal, event.reason,
                          event.serial, event.machine, event.cpus});
  }
  return encode(block);
}

feed_block feed_block::read(std::string_view record) {
  auto stored = decode<stored_block>(record);
  feed_block block;
  std::uint64_t seq = stored.first_seq;
  for (stored_run& each : stored.runs) {
    block.runs_.push_back({{seq,
                            each.time,
                            {each.cluster, each.proc},
                            std::move(each.owner),
                            static_cast<event_kind>(each.kind),
                            each.code,
                            each.by_signal,
                            std::move(each.reason),
                            each.serial,
                            std::move(each.machine),
                            each.cpus},
                           each.count});
    seq += static_cast<std::uint64_t>(each.count);
  }
  return block;
}

feed_page read_stored_feed(const store::snapshot& stored, std::uint64_t after, std::uint64_t newest,
                           std::size_t limit) {
  feed_page page{.position = after, .behind = newest + 1};
  // A block's key is its last seq, so the scan starts at the block that holds the next event.
  stored.scan(keys::numbered(keys::kind::feed, after + 1), keys::end(keys::kind::feed),
              [&](std::string_view, std::string_view record) {
                const feed_block block = feed_block::read(record);
                if (block.first_seq() > page.position + 1) {
                  page.behind = block.first_seq();
                  return false;
                }
                page.behind.reset();
                block.fill(page, limit);
                return page.events.size() < limit;
              });
  return page;
}

feed_trimming oldest_feed_blocks(const store::snapshot& stored, std::uint64_t bytes) {
  feed_trimming oldest;
  stored.scan(keys::first(keys::kind::feed), keys::end(keys::kind::feed),
              [&](std::string_view key, std::string_view record) {
                oldest.keys.emplace_back(key);
                oldest.bytes += record.size();
                return oldest.bytes < bytes;
              });
  return oldest;
}

}  // namespace troupe::actors::queue
