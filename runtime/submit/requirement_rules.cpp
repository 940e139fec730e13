#include <fmt/format.h>

#include <array>

#include "runtime/submit/container_request.hpp"
#include "runtime/submit/job_urls.hpp"
#include "runtime/submit/memory_request.hpp"
#include "runtime/submit/rules.hpp"
#include "runtime/system/text.hpp"

namespace troupe::submit {

namespace {

/// A conjunction that starts with what people wrote, and knows which of a machine's attributes they tested.
class clause_list {
public:
  explicit clause_list(job_draft& job) : job_(job) {}

  void add_written(const classad::expr& clause) {
    const classad::references mentioned = references_of(clause);
    tested_.insert(tested_.end(), mentioned.target.begin(), mentioned.target.end());
    tested_.insert(tested_.end(), mentioned.unscoped.begin(), mentioned.unscoped.end());
    clauses_.push_back(clause);
  }

  void add(const std::string& clause) { clauses_.push_back(job_.expression(clause)); }

  bool tests(const classad::name& attribute) const {
    return std::ranges::find(tested_, attribute) != tested_.end();
  }

  bool empty() const { return clauses_.empty(); }
  classad::expr joined() const { return all_of(clauses_); }

private:
  job_draft& job_;
  std::vector<classad::expr> clauses_;
  std::vector<classad::name> tested_;
};

/// The knob for the vanilla universe, if it applies and is set, or else the general one.
std::optional<command> site_expression(job_draft& job, std::string_view vanilla, std::string_view general) {
  auto given = job.job_universe() == universe::vanilla ? job.knob_as_command(vanilla) : std::nullopt;
  return given ? given : job.knob_as_command(general);
}

void add_platform(job_draft& job, clause_list& clauses) {
  const auto add_same = [&](std::string_view attribute, std::string_view knob) {
    clauses.add(fmt::format("(TARGET.{} == {})", attribute, to_string(classad::value(job.knob(knob)))));
  };
  if (job.job_universe() == universe::java) {
    clauses.add("TARGET.HasJava");
    return;
  }
  if (!clauses.tests("Arch")) add_same("Arch", "ARCH");
  constexpr std::array systems{"OpSys",          "OpSysAndVer", "OpSysLongName",
                               "OpSysShortName", "OpSysName",   "OpSysLegacy"};
  if (job.job_universe() == universe::vm) {
    clauses.add("TARGET.HasVM && TARGET.VM_Type == MY.JobVMType && TARGET.VM_AvailNum > 0");
  } else if (job.has("WantDocker")) {
    clauses.add("TARGET.HasDocker");
  } else if (job.has("WantContainer")) {
    clauses.add("TARGET.HasContainer");
    clauses.add(job.has("WantDockerImage") ? "TARGET.HasDockerURL"
                : job.has("WantSIF")       ? "TARGET.HasSIF"
                                           : "TARGET.HasSandboxImage");
  } else if (std::ranges::any_of(image_attributes(), [&](const classad::name& name) {
               const classad::expr* image = job.attributes().find(name);
               return image != nullptr && names_an_image(*image);
             })) {
    if (!clauses.tests("HasSingularity")) clauses.add("TARGET.HasSingularity");
  } else if (std::ranges::none_of(systems, [&](const char* name) { return clauses.tests(name); })) {
    add_same("OpSys", "OPSYS");
  }
}

/// Whether the job has this request, and it may be more than any slot has anyway.
bool requests_above(job_draft& job, const classad::name& request, double least) {
  const classad::expr* given = job.attributes().find(request);
  return given != nullptr && (given->literal() == nullptr || given->literal()->as_real().value_or(0) > least);
}

void add_standard_resources(job_draft& job, clause_list& clauses) {
  if (requests_above(job, "RequestDisk", 0)) {
    clauses.add("(TARGET.Disk >= RequestDisk)");
  } else if (!job.has("RequestDisk") && !clauses.tests("Disk")) {
    clauses.add("(TARGET.Disk >= DiskUsage)");
  }
  if (requests_above(job, "RequestMemory", 1)) clauses.add("(TARGET.Memory >= RequestMemory)");
  if (requests_above(job, "RequestCpus", 1) && !clauses.tests("Cpus"))
    clauses.add("(TARGET.Cpus >= RequestCpus)");
}

void add_other_resources(job_draft& job, clause_list& clauses) {
  constexpr std::string_view prefix = "Request";
  std::vector<classad::name> requests = job.attributes().names();
  std::erase_if(requests, [prefix](const classad::name& name) { return !istarts_with(name.text(), prefix); });
  // Equal requests must give equal requirements, which the negotiator then matches once.
  std::ranges::sort(requests, iless{}, &classad::name::text);
  for (const classad::name& request : requests) {
    const std::string resource = request.text().substr(prefix.size());
    if (resource.size() < 2 || resource.starts_with('_') || !classad::is_identifier(resource) ||
        iequals(resource, "Cpus") || iequals(resource, "Memory") || iequals(resource, "Disk") ||
        clauses.tests(resource) || !job.has(request)) {
      continue;
    }
    if (!iequals(resource, "GPUs") &&
        !job.given().configured.boolean("SUBMIT_GENERATE_CUSTOM_RESOURCE_REQUIREMENTS")) {
      continue;
    }
    const classad::value amount = job.value_of(request);
    if (!amount.text().empty()) {
      clauses.add(fmt::format("regexp(Request{0}, TARGET.{0})", resource));
    } else if (amount.is_undefined() ||
               (amount.type() != classad::value_type::boolean && amount.as_real().value_or(0) > 0)) {
      clauses.add(
          job.has("Require" + resource)
              ? fmt::format("(countMatches(MY.Require{0}, TARGET.Available{0}) >= Request{0})", resource)
              : fmt::format("(TARGET.{0} >= Request{0})", resource));
    }
  }
}

void add_file_access(job_draft& job, clause_list& clauses) {
  const std::string same_files = "(TARGET.FileSystemDomain == MY.FileSystemDomain)";
  const bool tests_domain = clauses.tests("FileSystemDomain");
  const std::string mode = to_upper(job.text_of("ShouldTransferFiles"));
  if (mode == "NO") {
    if (!tests_domain) clauses.add(same_files);
    // In another UID_DOMAIN the job would not have its owner's rights. The server sets User.
    clauses.add("((TARGET.UidDomain == splitUserName(MY.User)[1]) =!= false)");
  } else if (!clauses.tests("HasFileTransfer")) {
    clauses.add(mode == "YES" || tests_domain ? "(TARGET.HasFileTransfer)"
                                              : fmt::format("({} || (TARGET.HasFileTransfer))", same_files));
  }
  if (job.value_of("WantFTOnCheckpoint").is_true()) clauses.add("TARGET.HasSelfCheckpointTransfers");
  for (const std::string& scheme : split_list(job.text_of(url_schemes)))
    clauses.add(fmt::format("stringListIMember({}, TARGET.HasFileTransferPluginMethods)",
                            to_string(classad::value(scheme))));
}

/// Any other amount speaks for itself.
void mark_named_memory(job_draft& job) {
  const classad::expr* request = job.attributes().find("RequestMemory");
  if (request == nullptr || *request != built_in_memory_mib) return;
  const auto site_default = job.given().configured.definition_of("JOB_DEFAULT_REQUESTMEMORY");
  if (job.find({"request_memory", "RequestMemory", "MY.RequestMemory"}) ||
      (site_default && site_default->where.file != "<Default>"))
    job.set(memory_is_named, true);
}

}  // namespace

void set_rank(job_draft& job) {
  auto given = job.find({"rank", "preferences"});
  if (!given) given = site_expression(job, "DEFAULT_RANK_VANILLA", "DEFAULT_RANK");
  classad::expr rank = given ? job.expression(*given) : classad::expr(0.0);
  if (const auto appended = site_expression(job, "APPEND_RANK_VANILLA", "APPEND_RANK")) {
    rank = job.expression(*appended);
    if (given) rank = job.expression(fmt::format("({}) + ({})", given->text, appended->text));
  }
  job.set("Rank", std::move(rank));
}

void set_gpu_requirements(job_draft& job) {
  struct bound {
    const char* limit;
    const char* property;
    const char* comparison;
  };
  constexpr std::array<bound, 4> bounds{{{"GPUsMinCapability", "Capability", ">="},
                                         {"GPUsMaxCapability", "Capability", "<="},
                                         {"GPUsMinMemory", "GlobalMemoryMb", ">="},
                                         {"GPUsMinRuntime", "MaxSupportedVersion", ">="}}};
  if (!job.has("RequestGPUs")) return;
  clause_list clauses(job);
  if (const classad::expr* written = job.attributes().find("RequireGPUs")) clauses.add_written(*written);
  for (const auto& [limit, property, comparison] : bounds) {
    if (job.has(limit) && !clauses.tests(property)) {
      clauses.add(fmt::format("{} {} {}", property, comparison, limit));
    }
  }
  if (!clauses.empty()) job.set("RequireGPUs", clauses.joined());
}

void set_requirements(job_draft& job) {
  mark_named_memory(job);
  const auto given = job.find({"requirements"});
  if (job.find({"MY.Requirements"})) {
    if (given) job.warn(*given, "+Requirements takes its place");
    return;
  }
  clause_list clauses(job);
  if (given) {
    clauses.add_written(job.expression(*given));
    if (clauses.tests("Requirements")) {
      given->reject("this refers to itself. To add to earlier requirements, write $(requirements)");
    }
  }
  if (const auto appended = site_expression(job, "APPEND_REQ_VANILLA", "APPEND_REQUIREMENTS")) {
    clauses.add_written(job.expression(*appended));
  }
  const universe chosen = job.job_universe();
  if (chosen != universe::grid) {
    add_platform(job, clauses);
    add_standard_resources(job, clauses);
    add_other_resources(job, clauses);
    if (chosen != universe::local && chosen != universe::scheduler) add_file_access(job, clauses);
    if (job.has("CUDAVersion")) clauses.add("CUDAVersion <= TARGET.CUDAMaxSupportedVersion");
  }
  job.set("Requirements", clauses.joined());
}

}  // namespace troupe::submit
