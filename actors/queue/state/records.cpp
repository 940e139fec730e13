#include "actors/queue/state/records.hpp"

#include <fmt/format.h>

#include "runtime/classad/codec.hpp"
#include "runtime/dag/progress.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::queue {

namespace {

struct stored_ad {
  classad::ad ad;
  MSGPACK_DEFINE_MAP(ad)
};

struct stored_attempt {
  std::uint32_t epoch = 0;
  claim_id claim = 0;
  std::string node;
  std::string machine;
  bool started = false;
  bool abandoned = false;
  bool vacated = false;
  bool vacated_fast = false;
  std::int32_t lease = 0;
  MSGPACK_DEFINE_MAP(epoch, claim, node, machine, started, abandoned, vacated, vacated_fast, lease)
};

struct stored_job {
  classad::ad ad;
  std::optional<stored_attempt> attempt;
  MSGPACK_DEFINE_MAP(ad, attempt)
};

struct stored_past_job {
  std::uint64_t serial = 0;
  classad::ad ad;
  MSGPACK_DEFINE_MAP(serial, ad)
};

}  // namespace

std::uint64_t journal_size::add(std::string_view record) {
  bytes += record.size();
  if (records == 0) return records++;  // The plan.
  try {
    const auto news = decode<dag::fact>(record);
    if (news.what == dag::fact::kind::submitted) open_jobs += news.number;
    if (news.what == dag::fact::kind::job_ended) --open_jobs;
  } catch (const std::exception&) {
    // The workflow says so when it reads its journal, and fails alone.
  }
  return records++;
}

void for_each_record(const store::snapshot& stored, keys::kind of,
                     const std::function<void(std::string_view, std::string_view)>& read) {
  stored.scan(keys::first(of), keys::end(of), [&](std::string_view key, std::string_view record) {
    try {
      read(key, record);
    } catch (const std::exception& fault) {
      throw std::runtime_error(fmt::format("the queue's record {}{} cannot be read: {}", key.front(),
                                           keys::leading_number(key), fault.what()));
    }
    return true;
  });
}

std::string cluster_record(const cluster& stored) {
  return encode(stored_ad{*stored.ad});
}

std::shared_ptr<const cluster> read_cluster(std::uint64_t serial, std::string_view record) {
  return make_cluster(serial, decode<stored_ad>(record).ad);
}

std::string job_record(const job& row) {
  if (!row.attempt) return encode(stored_ad{row.ad});
  const attempt& run = *row.attempt;
  return encode(
      stored_job{row.ad, stored_attempt{run.epoch, run.claim, run.machine.node, run.machine.name, run.started,
                                        run.abandoned, run.vacated, run.vacated_fast, run.lease_seconds}});
}

job read_job(std::shared_ptr<const cluster> of, std::string_view record) {
  auto stored = decode<stored_job>(record);
  job row = make_job(std::move(of), std::move(stored.ad));
  if (const auto& run = stored.attempt) {
    row.attempt = std::make_shared<const attempt>(attempt{run->epoch,
                                                          run->claim,
                                                          {run->node, run->machine},
                                                          run->started,
                                                          run->abandoned,
                                                          run->vacated,
                                                          run->vacated_fast,
                                                          run->lease});
  }
  return row;
}

std::string history_record(const job& row) {
  return encode(stored_past_job{row.cluster->serial, row.ad});
}

past_job read_past_job(std::string_view record) {
  auto stored = decode<stored_past_job>(record);
  return {stored.serial, std::move(stored.ad)};
}

}  // namespace troupe::actors::queue
