#include "actors/upkeep/job_audit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "actors/protocol/attributes.hpp"
#include "actors/queue/state/feed.hpp"
#include "actors/queue/state/history.hpp"
#include "actors/queue/state/move_book.hpp"
#include "actors/upkeep/job_census.hpp"
#include "runtime/dag/progress.hpp"
#include "runtime/system/codec.hpp"

namespace troupe::actors::upkeep {
namespace {

namespace keys = queue::keys;
using keys::kind;

struct indexed_run {
  std::uint64_t count = 0;
  MSGPACK_DEFINE_MAP(count)
};

int proc_in_job_key(std::string_view key) {
  std::uint32_t number = 0;
  for (const unsigned char byte : key.substr(1 + sizeof(std::uint64_t))) number = number << 8 | byte;
  return static_cast<int>(number);
}

class job_auditor {
public:
  job_auditor(const store::snapshot& stored, bool has_holes, findings& found)
      : stored_(stored), has_holes_(has_holes), found_(found) {}

  void run() {
    each(kind::counters, "the queue's counters", &job_auditor::take_counters);
    each(kind::cluster, "clusters", &job_auditor::take_cluster);
    each(kind::stage, "submissions", &job_auditor::take_stage);
    each(kind::feed, "the event feed", &job_auditor::take_events);
    each(kind::history, "history", &job_auditor::take_past_job);
    each(kind::history_index, "history's index", &job_auditor::take_index_entry);
    check_indexes();
    each(kind::workflow, "workflows' journals", &job_auditor::take_journal_record);
    each(kind::job, "jobs", &job_auditor::take_job);
    each(kind::departure, "moves between servers", &job_auditor::take_departure);
    each(kind::owed_events, "", &job_auditor::take_owed);
    check_journals();
    name_lost_jobs();
    check_counters();
  }

private:
  struct past_entry {
    std::uint64_t number = 0;
    std::uint64_t serial = 0;
    int proc = 0;
    bool is_indexed = false;
  };
  struct journal_state {
    /// The keys of its records, as far as they are whole and in order.
    std::vector<std::string> keys;
    bool is_broken = false;
    bool has_job = false;
  };
  using taker = void (job_auditor::*)(std::string_view, std::string_view);

  /// A record for which `take` throws is dropped.
  void each(kind of, std::string_view subject, taker take) {
    int unusable = 0;
    stored_.scan(keys::first(of), keys::end(of), [&](std::string_view key, std::string_view record) {
      try {
        (this->*take)(key, record);
      } catch (const std::exception&) {
        ++unusable;
        drop(key);
      }
      return true;
    });
    if (unusable > 0) fault(fmt::format("{} record(s) of {} cannot be used", unusable, subject));
  }

  void drop(std::string_view key) { found_.repairs.erase(std::string(key)); }
  void drop_all(kind of) {
    queue::for_each_record(stored_, of, [this](std::string_view key, std::string_view) { drop(key); });
  }
  void fault(std::string text) { found_.faults.push_back(std::move(text)); }
  static void raise_to(std::uint64_t& counter, std::uint64_t least) { counter = std::max(counter, least); }

  void take_counters(std::string_view, std::string_view record) {
    counters_ = decode<queue::counters>(record);
  }

  void take_cluster(std::string_view key, std::string_view record) {
    const auto shared = queue::read_cluster(keys::leading_number(key), record);
    clusters_[shared->serial] =
        std::make_shared<const queue::cluster>(queue::cluster{shared->serial, shared->id, shared->owner});
    name_cluster(shared->serial, shared->id, shared->owner);
    least_.history_bytes += record.size();
    const bool had_all_its_jobs = !stored_.get(keys::shared_cluster(shared->id));
    if (!has_holes_ || !had_all_its_jobs || history_was_trimmed()) return;
    for (auto proc = shared->ad->integer(attr::total_submit_procs).value_or(0); proc > 0; --proc)
      census_.marks(shared->serial, static_cast<int>(proc - 1)) |= job_census::known;
  }

  void name_cluster(std::uint64_t serial, int id, const std::string& owner) {
    census_.cluster(serial).id = id;
    census_.cluster(serial).owner = owner;
  }

  // With its mark, recovery would erase a cluster's jobs.
  void take_stage(std::string_view key, std::string_view) {
    if (clusters_.contains(keys::leading_number(key))) throw std::runtime_error("its cluster is complete");
    staged_.insert(keys::leading_number(key));
  }

  void take_events(std::string_view, std::string_view record) {
    const auto block = queue::feed_block::read(record);
    if (block.empty()) throw std::runtime_error("it has no events");
    raise_to(least_.newest_seq, block.last_seq());
    for (feed_page page{.position = block.first_seq() - 1}; page.position < block.last_seq();
         page.events.clear()) {
      block.fill(page, 1000);
      for (const feed_event& event : page.events) take_event(event);
    }
  }

  void take_event(const feed_event& event) {
    if (event.serial == 0 || event.kind == event_kind::edited) return;  // Format 1 has no serials.
    name_cluster(event.serial, event.job.cluster, event.owner);
    std::uint8_t& marks = census_.marks(event.serial, event.job.proc);
    marks = job_census::known;
    if (event.kind == event_kind::terminated || event.kind == event_kind::removed) marks |= job_census::ended;
    if (event.kind == event_kind::moved_out) marks |= job_census::moved_away;
  }

  void take_past_job(std::string_view key, std::string_view record) {
    raise_to(least_.next_history, keys::leading_number(key) + 1);
    const queue::past_job past = queue::read_past_job(record);
    const auto proc = static_cast<int>(past.ad.integer(attr::proc_id).value());
    std::uint8_t& marks = census_.marks(past.serial, proc);
    marks |= job_census::known | job_census::ended;
    if (!clusters_.contains(past.serial)) throw std::runtime_error("its cluster is missing");
    marks |= job_census::in_history;
    past_.push_back({keys::leading_number(key), past.serial, proc});
    least_.history_bytes += record.size();
    ++found_.contents.past_jobs;
  }

  void take_index_entry(std::string_view key, std::string_view) {
    const auto entry = std::ranges::lower_bound(past_, keys::trailing_number(key), {}, &past_entry::number);
    if (entry == past_.end() || key != index_key(*entry)) throw std::runtime_error("its job is missing");
    entry->is_indexed = true;
  }

  std::string index_key(const past_entry& entry) const {
    return keys::history_index({clusters_.at(entry.serial)->id, entry.proc}, entry.number);
  }

  bool is_in_index(const past_entry& entry, const std::string& prefix) const {
    bool is_covered = false;
    stored_.scan(keys::extended(prefix, entry.number), keys::extended(prefix, UINT64_MAX),
                 [&](std::string_view key, std::string_view record) {
                   is_covered = keys::trailing_number(key) - decode<indexed_run>(record).count < entry.number;
                   return false;
                 });
    return is_covered;
  }

  bool is_indexed(const past_entry& entry) const try {
    const queue::cluster& of = *clusters_.at(entry.serial);
    const bool has_one_index = counters_ && !counters_->numbering;
    return entry.is_indexed && (has_one_index || (is_in_index(entry, keys::cluster_history(of.id)) &&
                                                  is_in_index(entry, keys::owner_history(of.owner))));
  } catch (const std::exception&) {
    return false;
  }

  void check_indexes() {
    const auto missing =
        std::ranges::count_if(past_, [this](const past_entry& entry) { return !is_indexed(entry); });
    if (missing > 0)
      fault(fmt::format("{} job(s) of history are missing from its indexes, which a salvage rebuilds",
                        missing));
    if (!has_holes_) return;
    drop_all(kind::cluster_history);
    drop_all(kind::owner_history);
    queue::history_indexer index;
    for (const past_entry& entry : past_) {
      if (!entry.is_indexed) found_.repairs.put(index_key(entry), {});
      index.add(entry.number, clusters_.at(entry.serial), found_.repairs);
    }
    index.flush(found_.repairs);
  }

  // What follows a hole in a journal rests on what was in it.
  void take_journal_record(std::string_view key, std::string_view record) {
    journal_state& journal = journals_[static_cast<int>(keys::leading_number(key))];
    if (std::exchange(journal.is_broken, true) || keys::trailing_number(key) != journal.keys.size())
      throw std::runtime_error("it follows a hole");
    journal.keys.empty() ? void(dag::decode_plan(record)) : void(decode<dag::fact>(record));
    journal.keys.emplace_back(key);
    journal.is_broken = false;
  }

  void take_job(std::string_view key, std::string_view record) {
    const std::uint64_t serial = keys::leading_number(key);
    if (staged_.contains(serial)) return;
    std::uint8_t& marks = census_.marks(serial, proc_in_job_key(key));
    marks |= job_census::known;
    if ((marks & job_census::in_history) != 0) throw std::runtime_error("it is in history too");
    if (!current_ || current_->serial != serial)
      current_ = queue::read_cluster(serial, stored_.get(keys::numbered(kind::cluster, serial)).value());
    const queue::job row = queue::read_job(current_, record);
    const bool is_over =
        row.status == queue::job_status::completed || row.status == queue::job_status::removed;
    if (has_holes_ &&
        ((marks & job_census::moved_away) != 0 || ((marks & job_census::ended) != 0 && !is_over)))
      throw std::runtime_error("it is older than its last event");
    if (current_->run_by == queue::runner::workflow &&
        (journals_.contains(current_->id) || (has_holes_ && row.engaged))) {
      journal_state& journal = journals_[current_->id];
      if (journal.keys.empty())
        throw std::runtime_error("its plan is lost, so it would run every node again");
      journal.has_job = true;
    }
    marks |= job_census::queued;
    queued_serials_[current_->id].insert(serial);
    ++found_.contents.jobs;
  }

  void take_departure(std::string_view key, std::string_view record) {
    raise_to(least_.next_move, keys::leading_number(key) + 1);
    auto leaving = decode<queue::departure>(record);
    const auto is_lost = [&](int proc) {
      return std::ranges::none_of(queued_serials_[leaving.cluster], [&](std::uint64_t serial) {
        return (census_.marks(serial, proc) & job_census::queued) != 0;
      });
    };
    if (std::erase_if(leaving.procs, is_lost) == 0) return;
    if (leaving.procs.empty()) throw std::runtime_error("its jobs are gone");
    fault(fmt::format("a move of cluster {} names jobs that are gone", leaving.cluster));
    found_.repairs.put(std::string(key), encode(leaving));
  }

  void take_owed(std::string_view key, std::string_view) {
    raise_to(least_.next_owed, keys::leading_number(key) + 1);
  }

  void check_journals() {
    for (const auto& [id, journal] : journals_) {
      if (!journal.has_job) {
        fault(fmt::format("workflow {} has lost its plan or its job, and does not go on; its nodes' jobs do",
                          id));
        for (const std::string& key : journal.keys) drop(key);
      } else if (journal.is_broken) {
        fault(fmt::format("workflow {} has lost the later part of its journal, and may run nodes again", id));
      }
    }
  }

  bool history_was_trimmed() const { return counters_ && counters_->oldest_history > 1; }

  void name_lost_jobs() {
    constexpr int whereabouts = job_census::queued | job_census::in_history | job_census::moved_away;
    const auto jobs_with = [&](int wanted) {
      return census_.list([=](std::uint8_t marks) {
        return (marks & (whereabouts | job_census::known | job_census::ended)) == wanted;
      });
    };
    for (const std::string& jobs : jobs_with(job_census::known))
      fault(fmt::format("job(s) {} are lost: they are in neither the queue nor history", jobs));
    if (!history_was_trimmed()) {
      for (const std::string& jobs : jobs_with(job_census::known | job_census::ended))
        fault(fmt::format("job(s) {} have ended, but are lost from history", jobs));
    }
    if (!has_holes_ || !counters_ || counters_->next_history < counters_->oldest_history) return;
    const auto expected = static_cast<std::int64_t>(counters_->next_history - counters_->oldest_history);
    if (expected > found_.contents.past_jobs)
      fault(fmt::format("history has {} of its {} jobs", found_.contents.past_jobs, expected));
  }

  void check_counters() {
    if (census_.clusters().empty() && !counters_) return;
    queue::counters fixed = counters_.value_or(queue::counters{.numbering = numbering::none});
    const std::string before = encode(fixed);
    std::int64_t highest = 0;
    for (const auto& [serial, tally] : census_.clusters()) {
      raise_to(fixed.next_serial, serial + 1);
      highest = std::max<std::int64_t>(highest, tally.id);
    }
    for (const auto counter : {&queue::counters::next_history, &queue::counters::next_owed,
                               &queue::counters::newest_seq, &queue::counters::next_move})
      raise_to(fixed.*counter, least_.*counter);
    if (!counters_ || encode(fixed) != before) fault("the queue's counters are lost or behind its records");
    if (!has_holes_) return;
    fixed.next_cluster = std::max(fixed.next_cluster, highest + 1);
    fixed.highest_cluster = std::max(fixed.highest_cluster, highest);
    // The feed tells of jobs that may be gone now, so its clients must start again from a snapshot.
    drop_all(kind::feed);
    fixed.feed_bytes = 0;
    ++fixed.newest_seq;
    fixed.history_bytes = least_.history_bytes;
    if (!past_.empty()) fixed.oldest_history = std::min(fixed.oldest_history, past_.front().number);
    found_.repairs.put(keys::first(kind::counters), encode(fixed));
  }

  const store::snapshot& stored_;
  bool has_holes_;
  findings& found_;
  job_census census_;
  std::optional<queue::counters> counters_;
  /// What the records show that the counters must have reached.
  queue::counters least_;
  /// Without their ads, which for all of history would not fit.
  std::map<std::uint64_t, std::shared_ptr<const queue::cluster>> clusters_;
  std::shared_ptr<const queue::cluster> current_;
  std::set<std::uint64_t> staged_;
  std::vector<past_entry> past_;
  std::map<int, journal_state> journals_;
  std::map<int, std::set<std::uint64_t>> queued_serials_;
};

}  // namespace

void audit_jobs(const store::snapshot& stored, bool has_holes, findings& found) {
  job_auditor(stored, has_holes, found).run();
}

}  // namespace troupe::actors::upkeep
