#include "runtime/classad/table.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "runtime/classad/internal/columns.hpp"
#include "runtime/classad/internal/evaluator.hpp"

namespace troupe::classad {

namespace {

/// For this many rows, columns cost more than they save.
constexpr std::size_t few_rows = 3;
/// So that the values between two operators stay in the processor's cache.
constexpr std::size_t rows_at_once = 2048;
/// Answers are kept for a question that has come this often, up to a total of 32 MiB.
constexpr int sightings_before_keeping = 3;
constexpr std::size_t most_answers_kept = 2'000'000;
/// What a question takes beside its answers.
constexpr std::size_t answers_per_question = 32;
constexpr std::size_t sighting_places = 4096;

void keep_marked(std::vector<row_id>& rows, const std::vector<double>& truths) {
  if (truths.size() == 1) return rows.resize(truths[0] != 0 ? rows.size() : 0);
  std::size_t kept = 0;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    rows[kept] = rows[index];
    kept += truths[index] != 0 ? 1 : 0;
  }
  rows.resize(kept);
}

}  // namespace

class table::content {
public:
  content(std::vector<const ad*> rows, std::int64_t now)
      : kinds(rows.size()), source_(std::move(rows)), now_(now), versions_(kinds.size(), 1) {}

  void reread(row_id row, std::span<const name> changed) {
    ++versions_[row];
    for (const name& attribute : changed) source_.reread(row, attribute);
  }

  std::vector<double> plainly(const ad& probe, const question& asked, std::span<const row_id> rows,
                              reading wanted) const {
    std::vector<double> answers;
    answers.reserve(rows.size());
    for (const row_id row : rows) {
      const ad& my = asked.my == side::probe ? probe : source_.row(row);
      const ad& target = asked.my == side::probe ? source_.row(row) : probe;
      answers.push_back(read_as(wanted, asked.attribute ? my.evaluate(*asked.attribute, &target, now_)
                                                        : evaluate(asked.tree, my, &target, now_)));
    }
    return answers;
  }

  /// An answer for each row, or one for all. Empty if only `plainly` can tell.
  std::optional<std::vector<double>> by_columns(const ad& probe, const question& asked,
                                                std::span<const row_id> rows, reading wanted,
                                                std::int64_t& steps_left) {
    if (rows.size() <= few_rows || steps_left < 0) return std::nullopt;
    reach read = source_.reach_of(probe, {&asked, 1});
    if (read.opaque || read.cyclic) return std::nullopt;
    try {
      if (read.varying.empty()) return compute(probe, asked, rows.first(1), wanted, steps_left);
      std::vector<kept_answer>* kept = answers_kept_for(asked, wanted, std::move(read.of_probe));
      if (kept == nullptr) return compute(probe, asked, rows, wanted, steps_left);
      std::vector<double> answers(rows.size());
      std::vector<row_id> unknown;
      for (std::size_t index = 0; index < rows.size(); ++index) {
        const kept_answer& known = (*kept)[rows[index]];
        answers[index] = known.answer;
        if (known.version != versions_[rows[index]]) unknown.push_back(rows[index]);
      }
      const std::vector<double> found = compute(probe, asked, unknown, wanted, steps_left);
      for (std::size_t index = 0, next = 0; next < unknown.size(); ++index) {
        if (rows[index] != unknown[next]) continue;
        answers[index] = found[next++];
        (*kept)[rows[index]] = {answers[index], versions_[rows[index]]};
      }
      return answers;
    } catch (const limit_exceeded&) {
      steps_left = -1;
      return std::nullopt;
    }
  }

  bool distinguish(const ad& probe, std::span<const question> asked) {
    const reach read = source_.reach_of(probe, asked);
    if (read.opaque && kind_count < kinds.size()) {
      std::iota(kinds.begin(), kinds.end(), 0);
      kind_count = kinds.size();
    }
    for (const column* values : read.varying) {
      if (kind_count == kinds.size() || !distinguishing_.insert(values).second) continue;
      std::unordered_map<std::uint64_t, row_id> split;
      for (row_id row = 0; row < kinds.size(); ++row) {
        const std::uint64_t both = std::uint64_t{kinds[row]} << 32 | values->codes[row];
        kinds[row] = split.try_emplace(both, static_cast<row_id>(split.size())).first->second;
      }
      kind_count = split.size();
    }
    return read.opaque || !read.varying.empty();
  }

  std::vector<row_id> kinds;
  std::size_t kind_count = 1;

private:
  struct kept_answer {
    double answer = 0;
    std::uint64_t version = 0;
  };
  struct sighting {
    std::size_t hash = 0;
    int count = 0;
  };
  struct shared_question {
    question asked;
    reading wanted = reading::truth;
    std::vector<attribute> of_probe;
    /// By row.
    std::vector<kept_answer> answers;
  };

  std::vector<double> compute(const ad& probe, const question& asked, std::span<const row_id> rows,
                              reading wanted, std::int64_t& steps_left) {
    std::vector<double> answers;
    const std::int64_t allowed = steps_left;
    for (std::size_t first = 0; first < rows.size(); first += rows_at_once) {
      const auto part = rows.subspan(first, std::min(rows_at_once, rows.size() - first));
      std::int64_t left = allowed;
      std::vector<double> found = evaluate_columns(source_, probe, asked, part, now_, left).read(wanted);
      steps_left = std::min(steps_left, left);
      found.resize(part.size(), double{found[0]});
      if (part.size() == rows.size()) return found;
      answers.reserve(rows.size());
      answers.insert(answers.end(), found.begin(), found.end());
    }
    return answers;
  }

  /// Null while the question is rare.
  std::vector<kept_answer>* answers_kept_for(const question& asked, reading wanted,
                                             std::vector<attribute> of_probe) {
    if (answers_kept_ > most_answers_kept) {
      shared_.clear();
      answers_kept_ = 0;
    }
    std::size_t hash = mix_hash(asked.attribute ? asked.attribute->key() : hash_of(asked.tree),
                                2 * static_cast<std::size_t>(asked.my) + static_cast<std::size_t>(wanted));
    for (const attribute& each : of_probe)
      hash = mix_hash(mix_hash(hash, each.name.key()), hash_of(each.expr));
    const auto found = shared_.find(hash);
    if (found == shared_.end()) {
      sightings_.resize(sighting_places);
      sighting& last = sightings_[(hash >> 32) % sighting_places];
      last = {hash, last.hash == hash ? last.count + 1 : 1};
      if (last.count < sightings_before_keeping) return nullptr;
      answers_kept_ += kinds.size() + answers_per_question;
      shared_question& added =
          shared_[hash] = {asked, wanted, std::move(of_probe), std::vector<kept_answer>(kinds.size())};
      return &added.answers;
    }
    shared_question& known = found->second;
    const auto same = [](const attribute& a, const attribute& b) {
      return a.name == b.name && a.expr == b.expr;
    };
    const bool equal =
        known.asked == asked && known.wanted == wanted && std::ranges::equal(known.of_probe, of_probe, same);
    return equal ? &known.answers : nullptr;
  }

  columns source_;
  std::int64_t now_;
  /// By row. Each change counts it up.
  std::vector<std::uint64_t> versions_;
  std::unordered_set<const column*> distinguishing_;
  /// By a part of the hash. A question displaces the one before it.
  std::vector<sighting> sightings_;
  /// By hash.
  std::unordered_map<std::size_t, shared_question> shared_;
  std::size_t answers_kept_ = 0;
};

table::table(std::vector<const ad*> rows, std::int64_t now)
    : content_(std::make_unique<content>(std::move(rows), now)) {}

table::~table() = default;

void table::reread(row_id row, std::span<const name> changed) {
  content_->reread(row, changed);
}

void table::keep_true(const ad& probe, const question& asked, std::vector<row_id>& rows) {
  std::int64_t steps_left = max_evaluation_steps;
  bool settled = rows.size() > few_rows;
  const auto narrow = [&](const question& clause) {
    const auto truths = content_->by_columns(probe, clause, rows, reading::truth, steps_left);
    if (truths) keep_marked(rows, *truths);
    settled = settled && truths;
  };
  // Probes share more clauses than whole expressions, and each clause leaves fewer rows for the next.
  const expr* tree = !asked.attribute          ? &asked.tree
                     : asked.my == side::probe ? probe.find(*asked.attribute)
                                               : nullptr;
  if (settled && tree != nullptr) {
    for (const expr& clause : clauses_of(*tree)) narrow(question::of_expr(asked.my, clause));
  } else {
    narrow(asked);
  }
  if (!settled) keep_marked(rows, content_->plainly(probe, asked, rows, reading::truth));
}

std::vector<double> table::numbers(const ad& probe, const question& asked, std::span<const row_id> rows) {
  std::int64_t steps_left = max_evaluation_steps;
  auto answers = content_->by_columns(probe, asked, rows, reading::number, steps_left);
  if (!answers) return content_->plainly(probe, asked, rows, reading::number);
  answers->resize(rows.size(), double{answers->front()});
  return std::move(*answers);
}

bool table::distinguish(const ad& probe, std::span<const question> asked) {
  return content_->distinguish(probe, asked);
}

const std::vector<row_id>& table::kinds() const {
  return content_->kinds;
}

std::size_t table::kind_count() const {
  return content_->kind_count;
}

}  // namespace troupe::classad
