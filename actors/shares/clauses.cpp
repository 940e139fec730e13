#include "actors/shares/clauses.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "actors/protocol/attributes.hpp"
#include "runtime/system/text.hpp"

namespace troupe::actors::shares {

namespace {

constexpr int deepest_alias = 4;

/// Each name is followed once, or names that repeat each other could multiply the clauses.
void append_clauses(std::vector<classad::expr>& out, const classad::expr& tree, const classad::ad& owner,
                    std::set<classad::name>& followed, int depth) {
  for (const classad::expr& clause : classad::clauses_of(tree)) {
    const classad::name* alias = classad::as_reference(clause);
    const classad::expr* meant = alias && depth < deepest_alias ? owner.find(*alias) : nullptr;
    if (meant && !meant->literal() && followed.insert(*alias).second) {
      append_clauses(out, *meant, owner, followed, depth + 1);
    } else {
      out.push_back(clause);
    }
  }
}

}  // namespace

std::vector<classad::expr> requirements_of(const classad::ad& owner) {
  std::vector<classad::expr> clauses;
  std::set<classad::name> followed;
  const classad::expr* whole = owner.find(attr::requirements);
  append_clauses(clauses, whole ? *whole : classad::expr(), owner, followed, 0);
  return clauses;
}

classad::closure read_by(const classad::expr& clause, classad::ad owner) {
  owner.set(attr::requirements, clause);
  classad::closure read = closure_of(owner, std::array{attr::requirements});
  std::ranges::sort(read.target, iless(),
                    [](const classad::name& each) -> std::string_view { return each.text(); });
  return read;
}

}  // namespace troupe::actors::shares
