#include "actors/execute/job_ad_printer.hpp"

#include <algorithm>

#include "runtime/classad/forms.hpp"

namespace troupe::actors::execute {

std::string job_ad_printer::long_form(const classad::ad& job) {
  std::string text;
  if (!job.parent() || job.parent() != cluster_) {
    *this = {};
    cluster_ = job.parent();
    classad::append_long(text, job, classad::order::any);
    return text;
  }
  if (inherited_text_.empty() || !std::ranges::equal(job.own(), own_names_, {}, &classad::attribute::name)) {
    classad::ad inherited = cluster_->flattened();
    own_names_.clear();
    for (const classad::attribute& own : job) inherited.erase(own_names_.emplace_back(own.name));
    inherited_text_.clear();
    classad::append_long(inherited_text_, inherited, classad::order::any);
  }
  classad::ad own = job;
  own.set_parent(nullptr);
  constexpr std::size_t usual_line_bytes = 40;
  text.reserve(inherited_text_.size() + usual_line_bytes * own.size());
  text += inherited_text_;
  classad::append_long(text, own, classad::order::any);
  return text;
}

}  // namespace troupe::actors::execute
